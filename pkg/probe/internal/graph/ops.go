package graph

import (
	"fmt"
	"math/rand/v2"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

// OpCase is a small graph that tries one op, or one side of a limit.
type OpCase struct {
	Name string
	// Quick marks the cases of a short run.
	Quick bool

	shape    []int // of the input; nil for the usual one
	positive bool  // the op needs inputs above zero
	opset    string
	apply    func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand
}

const caseChannels, caseHeight, caseWidth = 16, 4, 32

// Build returns the case's graph. Inputs are multiples of 1/64, which every
// device holds exactly, so that ops such as floor have one right answer.
func (c OpCase) Build() (*Graph, error) {
	shape := c.shape
	if shape == nil {
		shape = []int{1, caseChannels, caseHeight, caseWidth}
	}
	random := rand.New(rand.NewPCG(1, 1))
	input := Filled(func(int) float64 {
		if c.positive {
			return float64(16+random.IntN(112)) / 64
		}
		return float64(random.IntN(256)-128) / 64
	}, shape...)

	builder := mil.NewBuilder(c.opset)
	f := builder.Function("main")
	x := f.Input("x", Half(shape...))
	if c.shape == nil {
		x = copied(f, x)
	}
	f.Return(c.apply(f, x))
	model, err := builder.Model()
	// The ANE reads functions such as sigmoid from tables, which are REPORTED to
	// be off by up to 0.006 (sbryngelson/ane-guide, chapter 3).
	const tolerance = 0.03
	return &Graph{Model: model, Inputs: map[string]*tensor.Tensor{"x": input}, Tolerance: tolerance}, err
}

// copied passes x through a convolution that changes nothing. A program of
// elementwise ops alone is REPORTED to fail to load (electricapp/ane-bridge-rs).
func copied(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
	channels := f.TypeOf(x).Shape[1]
	identity := zeros(tensor.FP16, channels, channels, 1, 1)
	for i := range channels {
		identity.Set(i*channels+i, 1)
	}
	return conv(f, "copy", f.TypeOf(x), x, f.Const("identity_weight", f.Weight(identity)))
}

// OpCases returns every case. The first is a plain convolution, which any working device accepts.
func OpCases() []OpCase {
	cases := []OpCase{quick(convCase("conv", caseChannels, caseHeight, caseWidth, 1, 1))}
	cases = append(cases, elementwiseCases()...)
	cases = append(cases, shapeCases()...)
	return append(cases, limitCases()...)
}

func quick(c OpCase) OpCase {
	c.Quick = true
	return c
}

func positive(c OpCase) OpCase {
	c.positive = true
	return c
}

func half(name string, v float64) mil.Arg { return mil.Bind(name, mil.Scalar(tensor.FP16, v)) }

// reshaping is a case of one op, with x as its argument "x", whose result has the given shape.
func reshaping(kind string, shape []int, args ...mil.Arg) OpCase {
	return OpCase{Name: kind, apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
		return f.Op("y", kind, Half(shape...), append([]mil.Arg{mil.Bind("x", x)}, args...)...)
	}}
}

func elementwise(kind string, args ...mil.Arg) OpCase {
	return reshaping(kind, []int{1, caseChannels, caseHeight, caseWidth}, args...)
}

func elementwiseCases() []OpCase {
	const epsilon = 1.0 / 1024
	cases := []OpCase{
		quick(elementwise("relu")), quick(elementwise("sin")), quick(elementwise("gelu", mil.Bind("mode", mil.String("EXACT")))),
		elementwise("leaky_relu", half("alpha", 0.125)), elementwise("elu", half("alpha", 1)),
		elementwise("clip", half("alpha", -1), half("beta", 1)), quick(elementwise("softmax", mil.Bind("axis", mil.Int(1)))),
		elementwise("layer_norm", mil.Bind("axes", mil.Ints(1)), half("epsilon", epsilon)),
		positive(elementwise("sqrt")), positive(elementwise("pow", half("y", 1.5))), positive(elementwise("mod", half("y", 0.75))),
	}
	for _, kind := range []string{"abs", "square", "floor", "sign", "exp", "erf", "sigmoid", "tanh", "silu", "softplus", "cos", "atan", "sinh"} {
		cases = append(cases, elementwise(kind))
	}
	for _, kind := range []string{"log", "rsqrt", "inverse"} {
		cases = append(cases, positive(elementwise(kind, half("epsilon", epsilon))))
	}
	for _, kind := range []string{"add", "sub", "mul", "real_div", "maximum"} {
		cases = append(cases, elementwise(kind, half("y", 0.75)))
	}
	return append(cases, selectCase("select", false), selectCase("logical_and", true))
}

// selectCase keeps the values over -1 or, with both, those between -1 and 1.
func selectCase(name string, both bool) OpCase {
	return OpCase{Name: name, apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
		mask := mil.TensorType(tensor.Bool, f.TypeOf(x).Shape...)
		keep := f.Op("", "greater", mask, mil.Bind("x", x), half("y", -1))
		if both {
			keep = f.Op("", "logical_and", mask, mil.Bind("x", keep), mil.Bind("y", f.Op("", "less", mask, mil.Bind("x", x), half("y", 1))))
		}
		return f.Op("y", "select", f.TypeOf(x), mil.Bind("cond", keep), mil.Bind("a", x), half("b", 0))
	}}
}

func shapeCases() []OpCase {
	const c, h, w = caseChannels, caseHeight, caseWidth
	reduce := func(kind string, axis int) OpCase {
		shape := []int{1, c, h, w}
		shape[axis] = 1
		return reshaping(kind, shape, mil.Bind("axes", mil.Ints(axis)), mil.Bind("keep_dims", mil.Bool(true)))
	}
	pool := func(kind string, more ...mil.Arg) OpCase {
		return reshaping(kind, []int{1, c, h / 2, w / 2}, append(more,
			mil.Bind("kernel_sizes", mil.Ints(2, 2)), mil.Bind("strides", mil.Ints(2, 2)), mil.Bind("ceil_mode", mil.Bool(false)),
			mil.Bind("pad_type", mil.String("valid")), mil.Bind("pad", mil.Ints(0, 0, 0, 0)))...)
	}
	pad := func(mode string) OpCase {
		padded := reshaping("pad", []int{1, c, h + 2, w + 2},
			mil.Bind("pad", mil.Ints(1, 1, 1, 1)), mil.Bind("mode", mil.String(mode)), half("constant_val", 0))
		padded.Name += "-" + mode
		return padded
	}
	return []OpCase{
		reduce("reduce_sum", 1), reduce("reduce_mean", 3), reduce("reduce_max", 1), quick(reduce("reduce_prod", 2)),
		pool("max_pool"), pool("avg_pool", mil.Bind("exclude_padding_from_average", mil.Bool(false))), pad("constant"), pad("reflect"),
		reshaping("reshape", []int{1, c, 1, h * w}, mil.Bind("shape", mil.Ints(1, c, 1, h*w))),
		reshaping("transpose", []int{1, w, h, c}, mil.Bind("perm", mil.Ints(0, 3, 2, 1))),
		reshaping("tile", []int{1, c, 2 * h, w}, mil.Bind("reps", mil.Ints(1, 1, 2, 1))),
		reshaping("slice_by_size", []int{1, c / 2, h, w}, mil.Bind("begin", mil.Ints(0, 4, 0, 0)), mil.Bind("size", mil.Ints(1, c/2, h, w))),
		reshaping("gather", []int{1, 3, h, w}, mil.Bind("indices", mil.Ints(5, 0, 9)), mil.Bind("axis", mil.Int(1))),
		reshaping("upsample_nearest_neighbor", []int{1, c, 2 * h, 2 * w},
			mil.Bind("scale_factor_height", mil.Int(2)), mil.Bind("scale_factor_width", mil.Int(2))),
		quick(OpCase{Name: "concat", apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
			return f.Op("y", "concat", Half(1, 2*c, h, w), mil.Bind("values", x, f.Op("", "relu", f.TypeOf(x), mil.Bind("x", x))),
				mil.Bind("axis", mil.Int(1)), mil.Bind("interleave", mil.Bool(false)))
		}}),
		quick(OpCase{Name: "matmul", apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
			return MatMul(f, "y", Half(1, c, h, h), x, false, x, true)
		}}),
		{Name: "scaled_dot_product_attention", opset: "ios18", apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
			return f.Op("y", "scaled_dot_product_attention", f.TypeOf(x), mil.Bind("query", x), mil.Bind("key", x), mil.Bind("value", x))
		}},
	}
}

// limitCases stand on both sides of the limits that sbryngelson/ane-guide
// REPORTS (chapters 12 and 17), some of which differ between chips.
func limitCases() []OpCase {
	var cases []OpCase
	for _, width := range []int{16384, 16385, 65536, 65537} {
		cases = append(cases, convCase(fmt.Sprintf("width-%d", width), 2, 1, width, 1, 1))
	}
	for _, channels := range []int{65536, 65537} {
		cases = append(cases, widenCase(channels))
	}
	for _, width := range []int{13, 15, 16} {
		c := convCase(fmt.Sprintf("kernel-width-%d", width), 4, 1, 64, 1, width)
		c.Quick = width != 15
		cases = append(cases, c)
	}
	for _, height := range []int{29, 30} {
		cases = append(cases, convCase(fmt.Sprintf("kernel-height-%d", height), 4, 40, 32, height, 1))
	}
	return cases
}

func convCase(name string, channels, height, width, kernelHeight, kernelWidth int) OpCase {
	return OpCase{Name: name, shape: []int{1, channels, height, width}, apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
		weight := uniform(rand.New(rand.NewPCG(1, 2)), weightBound(channels*kernelHeight*kernelWidth), channels, channels, kernelHeight, kernelWidth)
		return conv(f, "y", Half(1, channels, height-kernelHeight+1, width-kernelWidth+1), x, f.Const("w", f.Weight(weight)))
	}}
}

func widenCase(channels int) OpCase {
	const in, width = 8, 4
	return OpCase{Name: fmt.Sprintf("channels-%d", channels), shape: []int{1, in, 1, width}, apply: func(f *mil.FunctionBuilder, x mil.Operand) mil.Operand {
		weight := uniform(rand.New(rand.NewPCG(1, 2)), weightBound(in), channels, in, 1, 1)
		return conv(f, "y", Half(1, channels, 1, width), x, f.Const("w", f.Weight(weight)))
	}}
}
