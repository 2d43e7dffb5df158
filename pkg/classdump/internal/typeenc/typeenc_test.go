package typeenc

import (
	"slices"
	"strings"
	"testing"
)

var declarations = map[string]string{
	"i": "int x", "Q": "unsigned long long x", "B": "BOOL x", "#": "Class x", ":": "SEL x", " ": "_Float16 x",
	"*": "char *x", "r*": "const char *x", "r^v": "const void *x", "r^*": "const char **x", "^^@": "id **x",
	"@": "id x", `@"NSURL"`: "NSURL *x", `@"<A><B>"`: "id<A, B> x", `@"NSArray<A>"`: "NSArray<A> *x", `@""`: "id x",
	"@?": "id /* block */ x", "@?<v@?>": "void (^x)(void)", `@?<@"A"@?i@?<v@?B>>`: "A *(^x)(int, void (^)(BOOL))",
	"^?": "void (*x)()", "[2^?]": "void (*x[2])()", "^[4i]": "int (*x)[4]", "[2[3^f]]": "float *x[2][3]",
	"b3": "unsigned int x : 3", "b40": "unsigned long long x : 40", "b64I5": "unsigned int x : 5",
	"Ai": "_Atomic(int) x", "jd": "_Complex double x", "?": "UnknownType x", "": "UnknownType x", "[4]": "UnknownType x[4]",
	"{CGPoint=dd}": "struct CGPoint x", "^{__IOSurface=}": "struct __IOSurface *x", "^{Node}": "struct Node *x",
	"(?=ib1b2)":                       "union { int x0; unsigned int x1 : 1; unsigned int x2 : 2; } x",
	`{?="a"@"b"@"NSURL""c"@"NSData"}`: "struct { id a; NSURL *b; NSData *c; } x",
	`{?="v""n"i}`:                     "struct { UnknownType v; int n; } x",
	"{function<void (int)>=[3Q]}":     "struct function<void (int)> x",
	"(U<f (*)(int)>=i)":               "union U<f (*)(int)> x",
}

func TestDeclare(t *testing.T) {
	for encoding, want := range declarations {
		parsed, err := Parse(encoding)
		if got := (Printer{}).Declare(parsed, "x"); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", encoding, got, err, want)
		}
	}
}

func TestConstDoesNotLeakIntoSharedTypes(t *testing.T) {
	signature, err := ParseMethod("v@:r^i^ir**r^@@")
	want := "(void):(const int *)arg1 :(int *)arg2 :(const char *)arg3 :(char *)arg4 :(const id *)arg5 :(id)arg6"
	if got := (Printer{}).Method("", "::::::", signature); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBadEncodingsAreUnknown(t *testing.T) {
	for _, encoding := range []string{
		"z", "ii", "[i]", "[4i", "{A=i", "{A=3}", "{A<=i}", `@"A`, "@?<v", "@?<v@?3>", "b", "[99999999999999999999i]",
		strings.Repeat("^", maxDepth) + "i", "{A=" + strings.Repeat("i", maxLength) + "}",
	} {
		if parsed, err := Parse(encoding); err == nil || parsed.Kind != Unknown {
			t.Errorf("%.40s: got %v, %v", encoding, parsed, err)
		}
	}
}

func TestCutOffEncodingsAreErrors(t *testing.T) {
	const encoding = `{A="b"[4(?="c"@"D""e"@?<v@?i>)]}`
	for size := 1; size < len(encoding); size++ {
		if parsed, err := Parse(encoding[:size]); err == nil {
			t.Errorf("%s: got %v", encoding[:size], parsed)
		}
	}
}

func TestMethod(t *testing.T) {
	for _, c := range []struct{ selector, encoding, want, bare string }{
		{"count", "Q16@0:8", "(unsigned long long)count", "Q@:"},
		{"a:b:", "Vv32@0:8n@16N^[2i]24", "(oneway void)a:(in id)arg1 b:(inout int (*)[2])arg2", "Vv@:n@N^[2i]"},
		{"::", "v@:O@R@", "(void):(bycopy id)arg1 :(byref id)arg2", "v@:O@R@"},
		{"position", "16@0:8", "(UnknownType)position", "@:"},
		{"move:by:", "v36@0:816i32", "(void)move:(UnknownType)arg1 by:(UnknownType)arg2", "v@:i"},
		{"broken:", "v8@0:}", "(UnknownType)broken:(UnknownType)arg1", "v8@0:}"},
	} {
		signature, _ := ParseMethod(c.encoding)
		if got := (Printer{}).Method("", c.selector, signature); got != c.want || signature.Bare != c.bare {
			t.Errorf("%s: got %q and %q, want %q and %q", c.encoding, got, signature.Bare, c.want, c.bare)
		}
	}
}

func TestProperty(t *testing.T) {
	for attributes, want := range map[string][]string{
		`T@"NSURL",R,C,N,V_url`:   {"NSURL *", "_url", "nonatomic", "readonly", "copy"},
		"TB,GisOn,SturnOn:":       {"BOOL", "", "getter=isOn", "setter=turnOn:"},
		"T@,W":                    {"id", "", "weak"},
		"T@,&,?":                  {"id", "", "retain"},
		"T{pair<int, Rank>=ii},N": {"struct pair<int, Rank>", "", "nonatomic"},
		"T,N,V_vector":            {"UnknownType", "_vector", "nonatomic"},
	} {
		p, err := ParseProperty(attributes)
		if got := append([]string{p.Type.String(), p.Ivar}, p.Modifiers...); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", attributes, got, err, want)
		}
	}
}

func FuzzEncoding(f *testing.F) {
	for encoding := range declarations {
		f.Add(encoding)
	}
	f.Add("B44@0:8@16r^{A=i}24")
	f.Add(`T@"A",R,GisA`)
	f.Fuzz(func(t *testing.T, encoding string) {
		parsed, _ := Parse(encoding)
		signature, _ := ParseMethod(encoding)
		property, _ := ParseProperty(encoding)
		for _, text := range []string{parsed.String(), Printer{}.Method("", "a:", signature), property.Type.String()} {
			if text == "" || len(text) > 64*(len(encoding)+1) {
				t.Errorf("%d bytes of C from %d of encoding", len(text), len(encoding))
			}
		}
	})
}
