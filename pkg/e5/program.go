// Package e5 decodes E5 programs: the .e5 files that Core ML's compiler writes
// to say which parts of a model run on the Neural Engine, the CPU and the GPU.
//
// Apple publishes no schema. This one is put together from public evidence and
// has not met an original file, so the decoder refuses no chip, version, opcode
// or type, and returns what it could read along with its problems. [Walk] shows
// any FlatBuffer without a schema.
package e5

import (
	"fmt"
	"slices"
)

// Program is a decoded .e5 file.
type Program struct {
	Header    *Header // nil if it could not be read
	BuildInfo map[string]string
	Sections  []Section
	Functions []Function
	Problems  []Problem
}

// Source returns the path that the compiler was given, or "" if the file does not say.
func (p *Program) Source() string { return p.BuildInfo["input-file-path"] }

// Header holds the format version and the chip that a program was compiled for.
type Header struct {
	Major, Minor int
	Platform     uint64 // see chip.ByPlatform; 0 if the file names none
}

// Section is a named range of bytes, stored in the file or supplied at run time.
type Section struct {
	Name   string
	Size   uint64
	Stored bool
}

// Problem is a part of a file that could not be read, or was not expected.
type Problem struct {
	Offset  int
	Message string
}

func (p Problem) String() string { return fmt.Sprintf("offset %#x: %s", p.Offset, p.Message) }

// Function is an entry point. InOuts are both read and written, as states are.
type Function struct {
	Name                    string
	Inputs, Outputs, InOuts []*Operand
	Operations              []Operation // in the order in which they are stored to run
}

// Operation is one step of a function: usually a whole part of the model.
type Operation struct {
	Name                    string
	Kind                    string // Apple's name, such as "AneInference"; "Unknown" if it has none
	Opcode                  uint32
	Inputs, Outputs, InOuts []*Operand
	// File is the companion that holds the operation's code, relative to the
	// folder of the .e5 file. It is untrusted: check it before opening it.
	File  string
	Entry string // the procedure in File
}

// Backend is the processor that runs an operation. The empty value is unknown.
type Backend string

// The known back ends.
const (
	ANE Backend = "ane"
	CPU Backend = "cpu"
	GPU Backend = "gpu"
)

// Backend returns the processor that runs the operation.
func (o Operation) Backend() Backend { return kindNamed(o.Kind).backend }

// Converts reports whether the operation only changes the type of its operands.
func (o Operation) Converts() bool { return kindNamed(o.Kind).converts }

// OperandKind tells tensors from images. The empty value is unknown.
type OperandKind string

// The known kinds of operand.
const (
	Tensor  OperandKind = "tensor"
	Surface OperandKind = "surface"
)

// Operand is a value that operations read or write. Every use of one operand
// is the same pointer. Only a Tensor has Type, Shape, Strides and Size.
type Operand struct {
	Name    string
	Kind    OperandKind
	Section string // where it is stored at run time
	Offset  uint64 // in Section
	Type    *ElementType
	Shape   []int64
	Strides []int64 // in bytes
	Size    uint64  // in bytes; 0 if the file does not say
}

// Segment is a stretch of a function that runs on one back end: one inference
// operation with the conversions next to it, or conversions alone.
type Segment struct {
	Backend    Backend
	Operations []int // indexes into Function.Operations
}

// Segments returns the function's segments in order. Barriers belong to none.
func (f Function) Segments() []Segment {
	var segments []Segment
	computes := false // whether the last segment has more than conversions
	for i, op := range f.Operations {
		if op.Kind == kindBarrier {
			continue
		}
		last := len(segments) - 1
		if last < 0 || segments[last].Backend != op.Backend() || computes && !op.Converts() {
			segments, last, computes = append(segments, Segment{Backend: op.Backend()}), last+1, false
		}
		segments[last].Operations = append(segments[last].Operations, i)
		computes = computes || !op.Converts()
	}
	return segments
}

// Backends returns the known back ends that the program uses, in order of first use.
func (p *Program) Backends() []Backend {
	var used []Backend
	for _, f := range p.Functions {
		for _, op := range f.Operations {
			if b := op.Backend(); b != "" && !slices.Contains(used, b) {
				used = append(used, b)
			}
		}
	}
	return used
}
