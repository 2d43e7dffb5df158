package mil_test

import (
	"flag"
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

var ignorePositions = cmp.Options{cmpopts.IgnoreTypes(mil.Pos{}), cmpopts.EquateEmpty()}

// TestMain seeds the property tests, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const commented = `// before
program(1.3)
{
    /* about
       main */
    func main<ios18>(fp16 x) { // takes x
            // own line
            tensor<fp16, [2]> y = add(x = (x), y = tensor<fp16, [2]>([1e-05, 0x1p+0])); // trailing
            // last
        } -> (y);
}
// after
`

const buffered = `program(1.3)
{
    func main<ios18>(tensor_buffer<fp16, shape=[1, 5], strides=[32, 1], interleave_factors=[1, 1]> x) {
            tensor<fp16, [1, 5]> y = tensor_buffer_to_tensor<ios17>(input = x);
        } -> (y);
}
`

func TestFormatKeepsFormattedText(t *testing.T) {
	for _, text := range [][]byte{grammar(t), []byte(commented), []byte(buffered)} {
		sameText(t, mil.Format(mustParse(t, text)), text)
	}
}

func TestFormatLaysOutLooseText(t *testing.T) {
	got := mil.Format(mustParse(t, []byte("program(1.0){func f<ios16>(){tensor<fp32,[]>y=g(/* \x1b */\na=tensor<fp32,[]>(0x1.800p1));}->(y);}")))
	sameText(t, got, []byte(`program(1.0)
{
    func f<ios16>() {
            tensor<fp32, []> y = g(a = tensor<fp32, []>(0x1.8p+1)); /* `+"\ufffd"+` */
        } -> (y);
}`))
}

func TestFormatDropsASpellingThatNoLongerHolds(t *testing.T) {
	l := literal(t, "tensor<fp16, [2]>([0.1, 0.2])")
	l.Inline().Set(1, 4)
	if got, want := l.String(), "tensor<fp16, [2]>([0.1, 0x1p+2])"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPrintThenParseGivesTheSameTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := generator{t}
		want := &mil.Program{Version: "1.3", Attrs: g.attrs()}
		for range g.upTo(2) {
			want.Functions = append(want.Functions, &mil.Function{Name: g.name(), Opset: "ios18", Attrs: g.attrs(), Block: *g.block(1)})
		}
		text := mil.Format(want)
		got, err := mil.Parse("m.mil", text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if diff := cmp.Diff(want, got, ignorePositions); diff != "" {
			t.Fatalf("%s in\n%s", diff, text)
		}
		if again := mil.Format(got); string(again) != string(text) {
			t.Fatalf("printed\n%s\nand then\n%s", text, again)
		}
	})
}

type generator struct{ *rapid.T }

func (g generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

func (g generator) name() string {
	return rapid.SampledFrom([]string{"x", "_1", "mul", "tensor", "fp16", "inf", "true", "a@b"}).Draw(g.T, "name")
}

func (g generator) block(depth int) *mil.Block {
	block := &mil.Block{Params: g.vars()}
	for range g.upTo(3) {
		op := &mil.Op{Outputs: g.vars(), Kind: g.name(), Attrs: g.attrs()}
		for range g.upTo(2) {
			op.Args = append(op.Args, g.arg())
		}
		for range g.upTo(depth) {
			op.Blocks = append(op.Blocks, g.block(depth-1))
		}
		block.Ops = append(block.Ops, op)
	}
	for range g.upTo(2) {
		block.Results = append(block.Results, mil.Operand{Name: g.name()})
	}
	return block
}

func (g generator) arg() mil.Arg {
	arg := mil.Arg{Name: g.name()}
	for range g.upTo(2) {
		operand := mil.Operand{Name: g.name()}
		if g.upTo(1) == 1 {
			operand = mil.Operand{Literal: g.literal(g.typ(1))}
		}
		arg.Values = append(arg.Values, operand)
	}
	arg.Grouped = len(arg.Values) != 1 || g.upTo(1) == 1
	return arg
}

func (g generator) vars() (vars []mil.Var) {
	for range g.upTo(2) {
		t := g.typ(2)
		if g.upTo(3) == 3 {
			t = mil.StateType(mil.TensorType(tensor.FP16, tensor.Unknown, 3))
		}
		vars = append(vars, mil.Var{Name: g.name(), Type: t})
	}
	return vars
}

func (g generator) attrs() (attrs mil.Attrs) {
	for range g.upTo(2) {
		attrs = append(attrs, mil.Attr{Name: g.name(), Value: g.literal(g.typ(2))})
	}
	return attrs
}

func (g generator) typ(depth int) mil.Type {
	if depth > 0 {
		switch g.upTo(6) {
		case 4:
			return mil.ListType(g.typ(depth-1), g.upTo(3)-1)
		case 5:
			return mil.Type{Kind: mil.KindDict, Elems: []mil.Type{g.typ(0), g.typ(depth - 1)}}
		case 6:
			return mil.Type{Kind: mil.KindTuple, Elems: []mil.Type{g.typ(depth - 1), g.typ(depth - 1)}[:g.upTo(2)]}
		}
	}
	t := mil.Type{DType: tensor.Bool + tensor.DType(g.upTo(int(tensor.UInt64-tensor.Bool))), Bare: g.upTo(1) == 1}
	for range g.upTo(3) {
		t.Shape = append(t.Shape, 3-g.upTo(3))
	}
	return t
}

func (g generator) literal(t mil.Type) *mil.Literal {
	l := &mil.Literal{Type: t}
	count, _ := t.Shape.Count()
	switch {
	case t.Kind != mil.KindTensor:
		repeats := map[mil.Kind]int{mil.KindList: max(t.Length, 0), mil.KindDict: g.upTo(2), mil.KindTuple: 1}[t.Kind]
		for i := range repeats * len(t.Elems) {
			l.Elems = append(l.Elems, g.literal(t.Elems[i%len(t.Elems)]))
		}
	case g.upTo(5) == 5:
		l.Blob = &mil.BlobRef{Path: rapid.String().Draw(g.T, "path"), Offset: rapid.Uint64().Draw(g.T, "offset"), Bare: t.Bare}
	case t.DType == tensor.String:
		for range count {
			l.Strings = append(l.Strings, string(rapid.SliceOfN(rapid.Byte(), 0, 6).Draw(g.T, "text")))
		}
	default:
		random := tensor.Tensor{DType: t.DType, Data: rapid.SliceOfN(rapid.Byte(), 8*count, 8*count).Draw(g.T, "bits")}
		l.Data = make([]byte, t.DType.Bytes(count))
		for i := range count {
			// Text has one NaN, and no bits to spare in a bool or after the last element.
			if v := random.At(i); !math.IsNaN(v) {
				l.Inline().Set(i, v)
			}
		}
	}
	return l
}
