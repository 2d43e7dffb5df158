// A library with one of each thing that a class dump must show. It needs no SDK.
// With -DNEXT it is the same library one release later.

typedef _Bool BOOL;

__attribute__((objc_root_class))
@interface NSObject {
  Class isa;
}
@end
@class NSString, NSError;

struct Extent {
  unsigned width, height;
};
struct Region {
  struct Extent extent;
  struct Region *next;
  union {
    float scale;
    int shift;
  } factor;
};
struct Opaque;
typedef struct {
  double low, high;
} Span;
typedef float Vector __attribute__((vector_size(16)));

@protocol Named
@property(readonly, copy) NSString *name;
@end

@protocol Loading <Named>
- (BOOL)load:(NSString *)path reply:(void (^)(BOOL, NSError *))reply;
@optional
- (oneway void)cancel;
+ (id<Named>)preferred;
@end

@interface _ANEClient : NSObject <Loading> {
  struct Region _region;
  char _label[16];
  unsigned _busy : 1, _mode : 3;
  int (*_callback)(int);
  _Atomic(int) _users;
#ifdef NEXT
  unsigned long long _handle;
  id _queue;
#else
  unsigned _handle;
  id _connection;
#endif
}
@property(nonatomic, getter=isReady) BOOL ready;
@property(class, readonly) unsigned limit;
@end

@implementation _ANEClient
@dynamic name;
+ (id)sharedConnection { return 0; }
+ (unsigned)limit { return 1; }
- (BOOL)load:(NSString *)path reply:(void (^)(BOOL, NSError *))reply { return 1; }
- (Span)spanOf:(const struct Region *)region in:(struct Opaque *)context { return (Span){0, 1}; }
- (void)copyName:(const char *)name to:(out id *)result rows:(int (*)[4])rows {}
- (void)scaleBy:(Vector)factor count:(int)count {}
#ifdef NEXT
- (BOOL)loadModel:(id)model options:(id)options qos:(double)qos error:(id *)error { return 1; }
- (void)prepare {}
#else
- (BOOL)loadModel:(id)model options:(id)options qos:(unsigned)qos error:(id *)error { return 1; }
- (BOOL)unloadModel:(id)model options:(id)options qos:(unsigned)qos error:(id *)error { return 1; }
#endif
@end

// Its name sorts before its superclass's.
@interface Child : _ANEClient
@end
@implementation Child
- (void)run:(void (^)(int))block {}
@end

__attribute__((objc_root_class, visibility("hidden")))
@interface HiddenRoot
@end
@implementation HiddenRoot
- (Class)kind:(SEL)selector { return 0; }
@end

#ifdef NEXT
@interface _ANEWeight : NSObject
@end
@implementation _ANEWeight
@end
#else
@interface _ANERequest : NSObject
@end
@implementation _ANERequest
@end
#endif

@interface NSObject (Extras)
@property(class, readonly) int extraCount;
@end
@implementation NSObject (Extras)
- (void)extra {}
+ (int)extraCount { return 1; }
@end

int ANECValidateConvLayer(void) { return 0; }
int ANECValidateBroadcastLayer(void) { return 0; }
int ANECValidateNetwork(void) { return 0; }
int ANECConvLayerDescInitialize(void) { return 0; }
int ANECLayerNormLayerDescInitialize(void) { return 0; }
