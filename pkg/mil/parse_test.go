package mil_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

func grammar(tb testing.TB) []byte { return readFile(tb, "testdata/grammar.mil") }

func literal(tb testing.TB, text string) *mil.Literal {
	tb.Helper()
	return mustParse(tb, []byte(program("f()[val = "+text+"];"))).Functions[0].Ops[0].Attrs.Get("val")
}

func TestLiteralValues(t *testing.T) {
	for text, want := range map[string]string{
		"fp16(1)":                               "\x00\x3c",
		"fp16(0x1p-24)":                         "\x01\x00",
		"fp16(-0x0p+0)":                         "\x00\x80",
		"fp16(1.250000e-01)":                    "\x00\x30",
		"fp16(0x1.1000000000000p-20)":           "\x11\x00",
		"fp16(65520)":                           "\x00\x7c",
		"fp16(-inf)":                            "\x00\xfc",
		"fp32(1.00000005960464477539062500001)": "\x01\x00\x80\x3f", // rounds down by way of float64
		"tensor<bool, [2]>([true, false])":      "\x01\x00",
		"tensor<int32, [1]>(-1)":                "\xff\xff\xff\xff",
		"tensor<int8, [2, 1, 1]>([1, -2])":      "\x01\xfe",
		"tensor<int4, [3]>([-8, 7, -1])":        "\x78\x0f",
		"tensor<uint3, [4]>([1, 7, 5, 2])":      "\x79\x05",
		"tensor<uint6, [2]>([63, 5])":           "\x7f\x01",
		"uint64(18446744073709551615)":          strings.Repeat("\xff", 8),
	} {
		if got := literal(t, text).Inline().Data; string(got) != want {
			t.Errorf("%s = % x, want % x", text, got, want)
		}
	}
	if v := literal(t, "fp32(nan)").Inline().At(0); !math.IsNaN(v) {
		t.Errorf("nan = %v", v)
	}
	if got, _ := literal(t, `string("a\"\\\n\x1b\q")`).Text(); got != "a\"\\\n\x1b\\q" {
		t.Errorf("string = %q", got)
	}
}

func TestPositions(t *testing.T) {
	op := mustParse(t, []byte(program("  fp16 y = add(x = x,\n\ty = fp16(1))[name = string(\"y\")];"))).Functions[0].Ops[0]
	got := fmt.Sprint(op.Pos, op.Outputs[0].Pos, op.KindPos, op.Args[0].Pos, op.Args[0].Values[0].Pos, op.Args[1].Values[0].Literal.Pos, op.Attrs[0].Pos)
	if want := "3:3 3:8 3:12 3:16 3:20 4:6 4:15"; got != want {
		t.Errorf("positions = %s, want %s", got, want)
	}
}

func TestRepeatedTypesKeepTheirOwnShapesAndLines(t *testing.T) {
	const wrapped = "tensor<fp16,\n[2]> a = f();"
	ops := mustParse(t, []byte(program(wrapped, wrapped, pairType+" b = f();", pairType+" c = f();"))).Functions[0].Ops
	ops[2].Outputs[0].Type.Shape[0] = 9
	if c := ops[3].Outputs[0]; c.Pos.String() != "8:19" || c.Type.String() != pairType {
		t.Errorf("c is a %s at %s", c.Type, c.Pos)
	}
}

func TestDialectsGiveTheSameOps(t *testing.T) {
	const template = `program(%s) { func main<%s>(tensor<fp16, [1, 2, 1, 1]> x) {
		%[3]s p = const()[val = %[3]s("valid")];
		tensor<fp16, [1, 2, 1, 1]> y = conv(pad_type = p, x = x); } -> (y); }`
	older := mustParse(t, fmt.Appendf(nil, template, "1.0", "ios16", "tensor<string, []>"))
	newer := mustParse(t, fmt.Appendf(nil, template, "1.3", "ios18", "string"))
	if diff := cmp.Diff(older.Functions[0].Ops, newer.Functions[0].Ops, ignorePositions); diff != "" {
		t.Error(diff)
	}
	if !bytes.Contains(mil.Format(older), []byte(`tensor<string, []>("valid")`)) || !bytes.Contains(mil.Format(newer), []byte(`= string("valid")`)) {
		t.Error("Format changed a dialect")
	}
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	clean := string(grammar(t))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "    ", "\t"), string(wide)} {
		sameText(t, mil.Format(mustParse(t, []byte(text))), []byte(clean))
	}
}

func TestSyntaxErrors(t *testing.T) {
	for statement, want := range map[string]string{
		`fp16 y = relu(x = x)`:                                 `3:21: missing ";"`,
		`y = relu(x = x);`:                                     `3:1: "y" has no type`,
		`fp16 y = relu(x);`:                                    `3:15: argument "x" has no parameter name`,
		`fp16 y = relu(x = x;`:                                 `3:20: found ";", want "," or ")"`,
		`fp16 y = add(x = x, y = 1.0);`:                        `3:25: the value has no type`,
		`float16 y = relu(x = x);`:                             `3:1: unknown type "float16"`,
		`Tensor<fp16, [1]> y = relu(x = x);`:                   `3:1: unknown type "Tensor"`,
		`tensor<fp16, [-1]> y = relu(x = x);`:                  `3:15: found "-1", want a size or "?"`,
		`f(a = half(1));`:                                      `3:7: unknown type "half"`,
		`f(a = int8(128));`:                                    `3:12: found "128", want a value of type int8`,
		`f(a = fp16(1.5f));`:                                   `3:12: found "1.5f", want a value of type fp16`,
		`f(a = bool(True));`:                                   `3:12: found "True", want a value of type bool`,
		`f(a = string("open));`:                                `3:14: found a string with no closing quote, want a value of type string`,
		`f(a = string(“x”));`:                                  `3:14: found the character "\u201c", want a value of type string`,
		`f(a = tensor<int32, [2]>([1, 2, 3]));`:                `3:7: the value has shape [3], want [2]`,
		`f(a = tensor<int32, [2, 2]>([[1, 2], [3]]));`:         `3:38: this row has 1 items, and the one before it 2`,
		`f(a = tensor<int32, [2]>([1, [2]]));`:                 `3:30: found "[", want a value of type int32`,
		`f(a = tuple<bool, bool>((true)));`:                    `3:7: the tuple has 1 items, want 2`,
		`f(a = fp16(BLOBFILE(offset = uint64(64))));`:          `3:12: BLOBFILE wants a string path and a uint64 offset`,
		`f()[a = dict<string, string>({{"k" "v"}})];`:          `3:36: found "\"v\"", want ","`,
		`tensor<fp16, [4294967296, 4294967296]> y = f(x = x);`: `3:14: shape [4294967296, 4294967296] is over the limit of 2^56 elements`,
	} {
		parsed, err := mil.Parse("m.mil", []byte(program(statement, "fp16 after = relu(x = x);")))
		if err == nil || err.Error() != "m.mil:"+want {
			t.Errorf("%s\n got %v\nwant m.mil:%s", statement, err, want)
		}
		if ops := parsed.Functions[0].Ops; len(ops) == 0 || ops[len(ops)-1].Kind != "relu" || ops[len(ops)-1].Broken {
			t.Errorf("%s: the next statement was lost", statement)
		}
	}
}

func TestRecoveryReportsEachErrorOnce(t *testing.T) {
	parsed, err := mil.Parse("m.mil", []byte(`program(1.3) {
func broken<ios18>(x) { } -> (x);
func main<ios18>(fp16 x) {
  fp16 a = relu(x = );
  fp16 b = cond(pred = 1) () { fp16 c = relu(x = a); } -> (c) () { } -> (a);
  fp16 d = cond(pred = a) () { fp16 e = relu(x = a; } -> (e);
  float f = relu(x = a);
} -> (d);
}`))
	list, _ := errors.AsType[mil.ErrorList](err)
	var got []string
	for _, e := range list {
		got = append(got, e.Pos.String())
	}
	for op := range parsed.Functions[1].AllOps() {
		got = append(got, fmt.Sprint(op.Outputs[0].Name, " ", op.Broken))
	}
	want := []string{"2:20", "2:21", "4:21", "5:24", "6:51", "7:3", "a true", "b true", "d false", "e true", "f true"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	text := bytes.TrimSpace(grammar(t))
	for n := range text {
		if parsed, err := mil.Parse("m.mil", text[:n]); err == nil || parsed == nil {
			t.Fatalf("the first %d bytes gave %v, %v", n, parsed, err)
		}
	}
}

func TestLimits(t *testing.T) {
	const many = 100_000
	for want, text := range map[string]string{
		"nesting is over the limit of 64 levels": program(strings.Repeat("f() () {", many)),
		"over the limit of 64":                   program(strings.Repeat("list<", many)),
		"limit of 64 levels":                     program("f(a = " + strings.Repeat("fp16(BLOBFILE(path = ", many)),
		"nesting is over the limit of 32 axes":   program("f(a = int32(" + strings.Repeat("[", many)),
		"tensor is over the limit of 32 axes":    program("tensor<fp16, [" + strings.Repeat("1, ", many)),
		"(and 100 more errors)":                  program(strings.Repeat("?;", many)),
		"limit of 256 MiB once parsed":           program("f(" + strings.Repeat("a = b,", 20*many)),
		"limit of 2097152 operands":              program(strings.Repeat("f(a = ("+strings.Repeat("a,", 999)+"a));", 2100)),
		"limit of 524288 statements":             program(strings.Repeat("f();", 6*many)),
		"limit of 4096 functions":                "program(1.3) {" + strings.Repeat("func f<ios18>() {} -> ();", 4097),
		"past the limit of 1048576":              strings.Repeat("//\n", 1<<20+1),
	} {
		_, err := mil.Parse("m.mil", []byte(text))
		wantError(t, err, want)
	}
}

func TestFlexibleShapes(t *testing.T) {
	functions := mustParse(t, grammar(t)).Functions
	ranged, err := functions[0].FlexibleShapes()
	must(t, err)
	enumerated, err := functions[1].FlexibleShapes()
	must(t, err)
	x, n := ranged["x"], enumerated["n"]
	want := []mil.Flexible{
		{Default: tensor.Shape{2, 4}, Ranges: []mil.Range{{1, tensor.Unknown}, {4, 4}}},
		{Default: tensor.Shape{3}, Enumerated: []tensor.Shape{{3}, {5}}},
	}
	if diff := cmp.Diff(want, []mil.Flexible{x, n}); diff != "" {
		t.Error(diff)
	}
	if !x.Allows(tensor.Shape{900, 4}) || x.Allows(tensor.Shape{0, 4}) || x.Allows(tensor.Shape{1}) || !n.Allows(tensor.Shape{5}) || n.Allows(tensor.Shape{4}) {
		t.Error("Allows is wrong")
	}
	functions[0].Attrs[0].Value = literal(t, "int32(1)")
	_, err = functions[0].FlexibleShapes()
	wantError(t, err, "has a int32 where it wants a tuple")
}

func FuzzParse(f *testing.F) {
	f.Add(grammar(f))
	f.Add([]byte(commented))
	f.Add([]byte(buffered))
	f.Fuzz(func(t *testing.T, text []byte) {
		parsed, err := mil.Parse("m.mil", text)
		for _, fn := range parsed.Functions {
			_, _ = fn.FlexibleShapes() // it must only not panic
		}
		mil.NewModel(parsed, nil).CheckWeights()
		if printed := mil.Format(parsed); err == nil {
			sameText(t, mil.Format(mustParse(t, printed)), printed)
		}
	})
}

// BenchmarkParse reads a chain of convolutions, written as coremlc writes one.
func BenchmarkParse(b *testing.B) {
	for _, layers := range []int{500, 5000} {
		builder := mil.NewBuilder("")
		fn := builder.Function("main")
		x := fn.Input("x", mil.TensorType(tensor.FP16, 1, 4, 1, 64))
		weight := &tensor.Tensor{DType: tensor.FP16, Shape: tensor.Shape{4, 4, 1, 1}, Data: make([]byte, 32)}
		for i := range layers {
			x = fn.Op(fmt.Sprintf("hidden_%d_cast_fp16", i), "conv", fn.TypeOf(x), mil.Bind("x", x), mil.Bind("weight", fn.Weight(weight)),
				mil.Bind("strides", mil.Ints(1, 1)), mil.Bind("pad_type", mil.String("valid")), mil.Bind("groups", mil.Int(1)))
		}
		fn.Return(x)
		model, err := builder.Model()
		must(b, err)
		text := model.Text()
		b.Run(fmt.Sprint(layers, "layers"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustParse(b, text)
			}
		})
	}
}
