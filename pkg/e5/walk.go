package e5

import (
	"errors"

	"github.com/anetool/anetool/pkg/e5/internal/flat"
)

// Layout says what each byte of a FlatBuffer is.
type Layout struct {
	Fields    []Field // depth first
	Unreached []Gap
	Padding   int // bytes in short runs of zeros between objects
	Problems  []Problem
}

// Range is a half-open range of file offsets.
type Range struct{ Start, End int }

// Field is a table's field, a list's item or the root of a buffer.
type Field struct {
	Path  string // such as "root.sections[0].name"; unnamed fields are "slot3"
	Name  string // the last element of Path
	Depth int
	Slot  int // -1 for anything but a table's field
	// Kind is "scalar", "struct", "string", "table", "list" (of tables or
	// strings), "vector" (of scalars or structs), "bytes" (that may hold records),
	// "record" (a nested buffer) or "shared" (an offset to something listed elsewhere).
	Kind     string
	Inferred bool  // Kind and Width come from the look of the bytes, not from the schema
	At       Range // the field's own bytes: a value or an offset
	Target   Range // what an offset leads to; empty for a value
	Width    int   // bytes in a scalar or in each element; 0 if that does not apply
	Value    string
}

// Gap is a run of bytes that nothing leads to.
type Gap struct {
	Range
	Hex string // its first bytes
}

// Walk lays out any FlatBuffer, with the buffers nested in it. Fields of an E5
// program have their names and types where those are known. FlatBuffers store
// no types, so all others are inferred, and a small number can pass for an offset.
func Walk(data []byte) (*Layout, error) {
	r := flat.NewLabellingReader(data)
	switch _, err := decode(r, len(data)); {
	case errors.Is(err, ErrTooLarge):
		return nil, err
	case errors.Is(err, ErrSchema):
		r = flat.NewReader(data) // forget the names: they belong to another format
	}
	walked, ok := r.Walk()
	if !ok {
		return nil, ErrNotFlatBuffer
	}
	l := &Layout{Fields: make([]Field, len(walked.Nodes)), Padding: walked.Padding, Problems: problems(r)}
	for i, n := range walked.Nodes {
		l.Fields[i] = Field{
			Path: n.Path, Name: n.Name, Depth: n.Depth, Slot: n.Slot, Kind: string(n.Kind), Inferred: n.Inferred,
			At: Range(n.At), Target: Range(n.Target), Width: n.Width, Value: n.Value,
		}
	}
	for _, s := range walked.Unreached {
		l.Unreached = append(l.Unreached, Gap{Range(s), r.Hex(s)})
	}
	return l, nil
}
