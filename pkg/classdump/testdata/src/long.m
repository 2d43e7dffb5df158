// An ivar whose type encoding is over 4 KiB, an ivar after it, and a second class.

#define TEN(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7) f(p##8) f(p##9)
#define FIELD(name) int name;
#define ROW(p) TEN(FIELD, p)
#define TENS(p) ROW(p##0) ROW(p##1) ROW(p##2) ROW(p##3) ROW(p##4) ROW(p##5) ROW(p##6) ROW(p##7) ROW(p##8) ROW(p##9)

struct Wide {
  TENS(firstGroupOfFields) TENS(secondGroupOfFields)
};
struct Last {
  short only;
};

__attribute__((objc_root_class))
@interface Bystander
@end
@implementation Bystander
- (void)stand {}
@end

__attribute__((objc_root_class))
@interface Holder {
  struct Wide _wide;
  struct Last _last;
}
@end
@implementation Holder
@end
