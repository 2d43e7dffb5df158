package mil_test

import (
	"bytes"
	"testing"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

func TestBuilderPlacesConstexprParametersByOpset(t *testing.T) {
	for opset, want := range map[string]string{
		"ios17": `constexpr_cast()[name = tensor<string, []>("y"), scale = tensor<fp16, []>(0x1p-1)];`,
		"ios18": `constexpr_cast(scale = fp16(0x1p-1))[name = string("y")];`,
	} {
		b := mil.NewBuilder(opset)
		fn := b.Function("main")
		fn.Return(fn.Op("y", "constexpr_cast", mil.TensorType(tensor.FP32), mil.Bind("scale", mil.Scalar(tensor.FP16, 0.5))))
		m, err := b.Model()
		must(t, err)
		if !bytes.Contains(m.Text(), []byte(want)) {
			t.Errorf("%s lacks %s", m.Text(), want)
		}
	}
}

func TestBuilderWritesConformingWeights(t *testing.T) {
	b := mil.NewBuilder("ios18")
	fn := b.Function("main")
	triples := &tensor.Tensor{DType: tensor.UInt3, Shape: tensor.Shape{4}, Data: []byte{0x79, 0x05}}
	pair := &tensor.Tensor{DType: tensor.FP16, Shape: tensor.Shape{2}, Data: []byte(oneAndMinus)}
	fn.Return(fn.Const("a", fn.Weight(triples)), fn.Const("b", fn.Weight(pair)))
	m, err := b.Model()
	must(t, err)
	got, err := m.WeightFile(usualPath)
	must(t, err)
	want := []byte(weightFile(12, 2, 128, "\x79\x05"+string(make([]byte, 62))) + weightFile(1, 4, 256, oneAndMinus)[64:])
	want[0], want[64+24] = 2, 4 // two records; four unused bits
	if !bytes.Equal(got, want) || m.CheckWeights() != nil {
		t.Errorf("file = % x\nproblems = %v", got, m.CheckWeights())
	}
}

func TestBuilderMistakes(t *testing.T) {
	scalar := mil.TensorType(tensor.FP16)
	for want, build := range map[string]func(*mil.FunctionBuilder){
		`name "x" is invalid or in use`: func(f *mil.FunctionBuilder) { f.Return(f.Input("x", scalar), f.Input("x", scalar)) },
		`name "a b" is invalid`:         func(f *mil.FunctionBuilder) { f.Return(f.Input("a b", scalar)) },
		`name "state" is invalid`:       func(f *mil.FunctionBuilder) { f.Return(f.Input("state", scalar)) },
		`"z" is not defined`:            func(f *mil.FunctionBuilder) { f.Op("", "relu", scalar, mil.Bind("x", mil.Operand{Name: "z"})) },
		"has 0 bytes, want 2":           func(f *mil.FunctionBuilder) { f.Return(f.Weight(&tensor.Tensor{DType: tensor.FP16})) },
		"not a literal":                 func(f *mil.FunctionBuilder) { f.Const("c", f.Input("x", scalar)) },
		"returns nothing":               func(*mil.FunctionBuilder) {},
	} {
		b := mil.NewBuilder("")
		build(b.Function("main"))
		_, err := b.Model()
		wantError(t, err, want)
	}
}
