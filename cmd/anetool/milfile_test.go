package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

var milFileCommands = scriptCommands{"savemodel": saveModelCommand, "shownpz": showNPZCommand}

func TestMILFileScripts(t *testing.T) { runScripts(t, "milfile", milFileCommands) }

func TestMILFileCorpusScripts(t *testing.T) { runCorpusScripts(t, "milfile-corpus", milFileCommands) }

// saveModelCommand is "savemodel DIR": a model with one plain and one quantised weight, as a package if DIR is named so.
func saveModelCommand(ts *testscript.TestScript, _ bool, args []string) {
	of := func(dtype tensor.DType, shape tensor.Shape, values ...float64) *tensor.Tensor {
		t, err := tensor.Of(dtype, shape, values)
		ts.Check(err)
		return t
	}
	b := mil.NewBuilder("ios16")
	fn := b.Function("main")
	x := fn.Input("x", mil.TensorType(tensor.FP16, 1, 2))
	w := fn.Op("w", "constexpr_affine_dequantize", mil.TensorType(tensor.FP16, 2, 2),
		mil.Bind("quantized_data", fn.Weight(of(tensor.Int8, tensor.Shape{2, 2}, 3, -5, 7, 1))), mil.Bind("axis", mil.Int(0)),
		mil.Bind("scale", mil.Scalar(tensor.FP16, 0.5)), mil.Bind("zero_point", mil.Scalar(tensor.Int8, 1)))
	bias := fn.Const("bias", fn.Weight(of(tensor.FP16, tensor.Shape{2}, 0.25, -8)))
	fn.Return(fn.Op("y", "linear", fn.TypeOf(x), mil.Bind("x", x), mil.Bind("weight", w), mil.Bind("bias", bias)))
	model, err := b.Model()
	ts.Check(err)
	if strings.HasSuffix(args[0], ".mlpackage") {
		ts.Check(model.SavePackage(ts.MkAbs(args[0])))
	} else {
		ts.Check(model.Save(ts.MkAbs(args[0])))
	}
}

// showNPZCommand is "shownpz FILE": one line for each array, with its first values.
func showNPZCommand(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.ReadFile(ts.MkAbs(args[0]))
	ts.Check(err)
	archive, err := tensor.OpenNPZ(strings.NewReader(string(data)), int64(len(data)))
	ts.Check(err)
	for _, name := range archive.Names() {
		t, err := archive.Read(name)
		ts.Check(err)
		_, err = fmt.Fprintln(ts.Stdout(), name, t, t.Float32s()[:min(t.Len(), 8)])
		ts.Check(err)
	}
}
