// Package examples holds small models of our own. The test here writes those that have weights.
package examples

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/anetool/anetool/pkg/chip"
	"github.com/anetool/anetool/pkg/lint"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

var update = flag.Bool("update", false, "rewrite the example models")

type graph struct {
	*mil.FunctionBuilder
	t      *testing.T
	random *rand.Rand
}

func half(shape ...int) mil.Type { return mil.TensorType(tensor.FP16, shape...) }

// weight draws multiples of a power of two, which are the same on every processor.
func (g graph) weight(fanIn int, shape ...int) mil.Operand {
	w, err := tensor.New(tensor.FP16, shape)
	if err != nil {
		g.t.Fatal(err)
	}
	for i := range w.Len() {
		w.Set(i, math.Ldexp(float64(g.random.IntN(256)-128), -6-int(math.Log2(float64(fanIn))/2)))
	}
	return g.Weight(w)
}

func (g graph) conv(name string, x mil.Operand, channels, kernel int) mil.Operand {
	in, pad := g.TypeOf(x).Shape, kernel/2
	fanIn := in[1] * kernel * kernel
	return g.Op(name, "conv", half(in[0], channels, in[2], in[3]),
		mil.Bind("bias", g.weight(fanIn, channels)), mil.Bind("dilations", mil.Ints(1, 1)), mil.Bind("groups", mil.Int(1)),
		mil.Bind("pad", mil.Ints(pad, pad, pad, pad)), mil.Bind("pad_type", mil.String("custom")), mil.Bind("strides", mil.Ints(1, 1)),
		mil.Bind("weight", g.weight(fanIn, channels, in[1], kernel, kernel)), mil.Bind("x", x))
}

func (g graph) reshape(name string, x mil.Operand, shape ...int) mil.Operand {
	return g.Op(name, "reshape", half(shape...), mil.Bind("shape", mil.Ints(shape...)), mil.Bind("x", x))
}

func convRelu(g graph) {
	features := g.conv("features", g.Input("x", half(1, 16, 32, 32)), 32, 3)
	g.Return(g.conv("y", g.Op("active", "relu", g.TypeOf(features), mil.Bind("x", features)), 16, 1))
}

// attention keeps to the [1, C, 1, S] layout of apple/ml-ane-transformers: each projection is a 1×1 convolution.
func attention(g graph) {
	const channels, heads, length = 48, 3, 32
	x := g.Input("x", half(1, channels, 1, length))
	project := func(name string) mil.Operand {
		return g.reshape(name+"_heads", g.conv(name, x, channels, 1), 1, heads, channels/heads, length)
	}
	matmul := func(name string, result mil.Type, a, b mil.Operand, transposeA, transposeB bool) mil.Operand {
		return g.Op(name, "matmul", result, mil.Bind("transpose_x", mil.Bool(transposeA)),
			mil.Bind("transpose_y", mil.Bool(transposeB)), mil.Bind("x", a), mil.Bind("y", b))
	}
	q, k, v := project("q"), project("k"), project("v")
	square := half(1, heads, length, length)
	scaled := g.Op("scaled", "mul", square, mil.Bind("x", matmul("scores", square, q, k, true, false)),
		mil.Bind("y", mil.Scalar(tensor.FP16, 1/math.Sqrt(channels/heads))))
	weights := g.Op("weights", "softmax", square, mil.Bind("axis", mil.Int(-1)), mil.Bind("x", scaled))
	mixed := g.reshape("joined", matmul("mixed", g.TypeOf(v), v, weights, false, true), 1, channels, 1, length)
	g.Return(g.Op("y", "add", g.TypeOf(x), mil.Bind("x", x), mil.Bind("y", g.conv("projected", mixed, channels, 1))))
}

func TestExamplesAreCurrentAndFitTheOldestANE(t *testing.T) {
	m1, err := chip.Lookup("m1")
	if err != nil {
		t.Fatal(err)
	}
	for name, build := range map[string]func(graph){"conv_relu": convRelu, "attention": attention} {
		t.Run(name, func(t *testing.T) {
			builder := mil.NewBuilder("ios16")
			build(graph{builder.Function("main"), t, rand.New(rand.NewPCG(1, 2))})
			want, err := builder.Model()
			if err == nil && *update {
				if err = os.RemoveAll(name); err == nil {
					err = want.Save(name)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			got, err := mil.Open(name)
			if err != nil {
				t.Fatal(err)
			}
			defer got.Close()
			if !bytes.Equal(got.Text(), want.Text()) || !bytes.Equal(weights(t, got), weights(t, want)) {
				t.Error("the example is stale: run go test ./examples -update")
			}
			for _, finding := range lint.Check(got, lint.Options{Chip: m1}) {
				if finding.Severity >= lint.Warning {
					t.Errorf("%s: %s", finding.Pos, finding.Message)
				}
			}
		})
	}
}

func weights(t *testing.T, model *mil.Model) []byte {
	t.Helper()
	data, err := model.WeightFile(model.WeightFiles()[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}
