// Package train trains a network with one hidden layer on a Device. The forward
// and backward passes are MIL programs that take the weights as inputs, so
// that each compiles once; the optimiser runs in Go.
package train

import (
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/probe/internal/graph"
	"github.com/anetool/anetool/pkg/tensor"
)

// features are the two coordinates of a sample, and a 1 that carries the bias.
const features = 3

// Network is y = w2 · tanh(w1 · x), on a batch with one sample in each column.
type Network struct {
	Hidden, Batch int
}

func matrix(rows, columns int) mil.Type { return graph.Half(1, 1, rows, columns) }

// Forward returns the program (w1, w2, x) -> (h, y).
func (n Network) Forward() (*mil.Model, error) {
	builder := mil.NewBuilder("")
	f := builder.Function("main")
	w1, w2 := f.Input("w1", matrix(n.Hidden, features)), f.Input("w2", matrix(1, n.Hidden))
	x := f.Input("x", matrix(features, n.Batch))
	hidden := matrix(n.Hidden, n.Batch)

	h := f.Op("h", "tanh", hidden, mil.Bind("x", graph.MatMul(f, "z", hidden, w1, false, x, false)))
	f.Return(h, graph.MatMul(f, "y", matrix(1, n.Batch), w2, false, h, false))
	return builder.Model()
}

// Backward returns the program (dy, h, w2, x) -> (dw1, dw2), which sums over the batch.
func (n Network) Backward() (*mil.Model, error) {
	builder := mil.NewBuilder("")
	f := builder.Function("main")
	hidden := matrix(n.Hidden, n.Batch)
	dy, h := f.Input("dy", matrix(1, n.Batch)), f.Input("h", hidden)
	w2, x := f.Input("w2", matrix(1, n.Hidden)), f.Input("x", matrix(features, n.Batch))

	dh := graph.MatMul(f, "dh", hidden, w2, true, dy, false)
	squared := f.Op("h_squared", "mul", hidden, mil.Bind("x", h), mil.Bind("y", h))
	slope := f.Op("slope", "sub", hidden, mil.Bind("x", mil.Scalar(tensor.FP16, 1)), mil.Bind("y", squared))
	dz := f.Op("dz", "mul", hidden, mil.Bind("x", dh), mil.Bind("y", slope))
	f.Return(
		graph.MatMul(f, "dw1", matrix(n.Hidden, features), dz, false, x, true),
		graph.MatMul(f, "dw2", matrix(1, n.Hidden), dy, false, h, true),
	)
	return builder.Model()
}
