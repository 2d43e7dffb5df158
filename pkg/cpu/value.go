package cpu

import (
	"fmt"

	"github.com/anetool/anetool/internal/milop"
	"github.com/anetool/anetool/pkg/cpu/internal/array"
	"github.com/anetool/anetool/pkg/tensor"
)

// value is what a variable holds at run time. One field is set, or none for a
// string or another constant that only the checker reads.
type value struct {
	array *array.Array
	list  *list
	state *state
}

// state is the one thing that an op can change.
type state struct{ content *array.Array }

// set takes over a holder of a.
func (s *state) set(a *array.Array) {
	s.content.Release()
	s.content = a
}

func (v value) hold() value {
	if v.array != nil {
		v.array.Hold()
	}
	return v
}

func (v value) release() {
	if v.array != nil {
		v.array.Release()
	}
}

func release(values []value) {
	for _, v := range values {
		v.release()
	}
}

// fits refuses a tensor whose shape, known only now, is not the one that its variable declares.
// Later ops were planned for the declared shape.
func (v value) fits(declared *milop.Value) error {
	if t := runtimeType(declared); v.array != nil && !v.array.Shape.Matches(t.Shape) {
		return fmt.Errorf("%s is declared with shape %s, but has shape %s", declared.Name, t.Shape, v.array.Shape)
	}
	return nil
}

// runtimeType is a variable's type, except that classify gives tensors in place of a label and a dict.
func runtimeType(v *milop.Value) milop.Type {
	switch {
	case v.Node == nil || v.Node.Op.Kind != "classify" || !v.Node.Valid:
		return v.Type
	case v == v.Node.Results[0]:
		return milop.Type{DType: tensor.Int32}
	}
	return v.Node.Arg("probabilities").Type
}
