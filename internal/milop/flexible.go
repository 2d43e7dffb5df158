package milop

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

// maxEnumerated is Core ML's limit on the shapes of one input
// (Apple's Core ML Tools guide, "Flexible Input Shapes"; REPORTED).
const maxEnumerated = 128

// Scenario is one choice of shapes for the flexible inputs of a function.
type Scenario struct {
	// Name completes "at ...": "the default shape".
	Name   string
	Shapes map[string]tensor.Shape
}

// String gives the name and the shapes.
func (s Scenario) String() string {
	var inputs []string
	for name, shape := range s.Shapes {
		inputs = append(inputs, name+" "+shape.String())
	}
	slices.Sort(inputs)
	const shown = 3
	if len(inputs) > shown {
		inputs = append(inputs[:shown], "...")
	}
	return fmt.Sprintf("%s (%s)", s.Name, strings.Join(inputs, ", "))
}

// DefaultShapes returns the shapes at which Core ML first builds a function.
func DefaultShapes(flexible map[string]mil.Flexible) map[string]tensor.Shape {
	shapes := map[string]tensor.Shape{}
	for name, f := range flexible {
		if f.Default != nil {
			shapes[name] = f.Default
		}
	}
	return shapes
}

// Scenarios returns the shapes worth checking, without repeats: the default,
// the lower and upper bounds of ranges, and each enumerated shape.
func Scenarios(flexible map[string]mil.Flexible) []Scenario {
	var scenarios []Scenario
	add := func(name string, pick func(mil.Flexible) tensor.Shape) {
		shapes := DefaultShapes(flexible)
		for input, f := range flexible {
			if shape := pick(f); shape != nil {
				shapes[input] = shape
			}
		}
		same := func(s Scenario) bool { return maps.EqualFunc(s.Shapes, shapes, tensor.Shape.Equal) }
		if len(shapes) > 0 && !slices.ContainsFunc(scenarios, same) {
			scenarios = append(scenarios, Scenario{Name: name, Shapes: shapes})
		}
	}
	add("the default shape", func(f mil.Flexible) tensor.Shape { return f.Default })
	add("the lower bound", func(f mil.Flexible) tensor.Shape { return mapSlice(f.Ranges, func(r mil.Range) int { return r.Min }) })
	add("the upper bound", func(f mil.Flexible) tensor.Shape { return mapSlice(f.Ranges, func(r mil.Range) int { return r.Max }) })
	enumerated := 0
	for _, f := range flexible {
		enumerated = max(enumerated, len(f.Enumerated))
	}
	for i := range min(enumerated, maxEnumerated) {
		add("an enumerated shape", func(f mil.Flexible) tensor.Shape {
			if i < len(f.Enumerated) {
				return f.Enumerated[i]
			}
			return nil
		})
	}
	return scenarios
}
