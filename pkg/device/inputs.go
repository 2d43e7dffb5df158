package device

import (
	"fmt"
	"maps"
	"slices"

	"github.com/anetool/anetool/pkg/tensor"
)

// CheckInputs reports the first input that is missing, unknown, or of another
// type or shape than its port. A state may be left out.
func CheckInputs(ports []Port, inputs map[string]*tensor.Tensor) error {
	given := 0
	for _, port := range ports {
		t, listed := inputs[port.Name]
		if listed {
			given++
		}
		switch {
		case t == nil && port.State:
			continue
		case t == nil:
			return fmt.Errorf("input %s is missing: want %s %s", port.Name, port.DType, port.Shape)
		case t.DType != port.DType || !t.Shape.Matches(port.Shape):
			return fmt.Errorf("input %s is %s, want %s %s", port.Name, t, port.DType, port.Shape)
		}
		if err := t.Validate(); err != nil {
			return fmt.Errorf("input %s: %w", port.Name, err)
		}
	}
	if given == len(inputs) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Name == name }) {
			return fmt.Errorf("the function has no input named %q", name)
		}
	}
	return nil
}
