package cpu_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

type tensors = map[string]*tensor.Tensor

// roundingModes names both kinds of arithmetic.
var roundingModes = map[string]cpu.Options{"rounded": {}, "unrounded": {SkipRounding: true}}

func parse(tb testing.TB, text string) *mil.Model {
	tb.Helper()
	model, err := mil.Read(strings.NewReader(text), "model.mil", tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return model
}

// function wraps statements, which start on line 2, in a program.
func function(params, statements, results string) string {
	return fmt.Sprintf("program(1.3) { func main<ios18>(%s) {\n%s\n} -> (%s); }", params, strings.TrimSpace(statements), results)
}

// compile fixes flexible shapes at those of the inputs.
func compile(tb testing.TB, model *mil.Model, options cpu.Options, inputs tensors) (device.Program, error) {
	tb.Helper()
	shapes := map[string]tensor.Shape{}
	for name, t := range inputs {
		shapes[name] = t.Shape
	}
	return cpu.New(options).Compile(tb.Context(), model, device.CompileOptions{Shapes: shapes})
}

// try runs a model twice, so that the second evaluation works in reused memory.
func try(tb testing.TB, model *mil.Model, options cpu.Options, inputs tensors) (*device.Result, error) {
	tb.Helper()
	program, err := compile(tb, model, options, inputs)
	if err != nil {
		return nil, err
	}
	return program.Run(tb.Context(), inputs, device.RunOptions{Repeat: 2})
}

func run(tb testing.TB, model *mil.Model, options cpu.Options, inputs tensors) *device.Result {
	tb.Helper()
	result, err := try(tb, model, options, inputs)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func of(tb testing.TB, dtype tensor.DType, shape tensor.Shape, values ...float64) *tensor.Tensor {
	tb.Helper()
	t, err := tensor.Of(dtype, shape, values)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func vector(tb testing.TB, dtype tensor.DType, values ...float64) *tensor.Tensor {
	tb.Helper()
	return of(tb, dtype, tensor.Shape{len(values)}, values...)
}

func named(tb testing.TB, list []tensor.Named, name string) *tensor.Tensor {
	tb.Helper()
	i := slices.IndexFunc(list, func(t tensor.Named) bool { return t.Name == name })
	if i < 0 {
		tb.Fatalf("no tensor is named %s", name)
	}
	return list[i].Tensor
}

// expectClose fails unless each element is within atol + rtol·|want|, and returns the mean error.
func expectClose(tb testing.TB, name string, got, want *tensor.Tensor, atol, rtol float64) (meanError float64) {
	tb.Helper()
	if !got.Shape.Equal(want.Shape) {
		tb.Fatalf("%s is %s, want %s", name, got, want)
	}
	for i := range want.Len() {
		g, w := got.At(i), want.At(i)
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		if math.IsInf(w, 0) || !(math.Abs(g-w) <= atol+rtol*math.Abs(w)) {
			tb.Fatalf("%s[%d] is %v, want %v within %g + %g of it", name, i, g, w, atol, rtol)
		}
		meanError += math.Abs(g-w) / float64(want.Len())
	}
	return meanError
}

func expectValues(tb testing.TB, list []tensor.Named, name string, want ...float64) {
	tb.Helper()
	got := named(tb, list, name)
	expectClose(tb, name, got, of(tb, tensor.FP64, got.Shape, want...), 0, 0)
}

// opCase is a model's inputs with the outputs that another implementation gave.
type opCase struct {
	Atol     float64               `json:"atol"`
	Rtol     float64               `json:"rtol"`
	Inputs   map[string]jsonTensor `json:"inputs"`
	Expected map[string]jsonTensor `json:"expected"`
}

func (c *opCase) check(t *testing.T, model *mil.Model) {
	t.Helper()
	inputs := tensors{}
	for name, input := range c.Inputs {
		inputs[name] = input.tensor(t, input.DType)
	}
	for mode, options := range roundingModes {
		outputs := run(t, model, options, inputs).Outputs
		for name, want := range c.Expected {
			got := named(t, outputs, name)
			if got.DType != want.DType {
				t.Errorf("%s %s is %s, want %s", mode, name, got.DType, want.DType)
			}
			expectClose(t, mode+" "+name, got, want.tensor(t, tensor.FP64), c.Atol, c.Rtol)
		}
	}
}

type jsonTensor struct {
	DType tensor.DType      `json:"dtype"`
	Shape tensor.Shape      `json:"shape"`
	Data  []json.RawMessage `json:"data"`
}

func (j jsonTensor) tensor(tb testing.TB, dtype tensor.DType) *tensor.Tensor {
	tb.Helper()
	values := make([]float64, len(j.Data))
	for i, raw := range j.Data {
		var err error
		text := strings.NewReplacer(`"`, "", "true", "1", "false", "0").Replace(string(raw))
		if values[i], err = strconv.ParseFloat(text, 64); err != nil {
			tb.Fatal(err)
		}
	}
	return of(tb, dtype, j.Shape, values...)
}
