// Package flat reads FlatBuffers that cannot be trusted. It puts bounds checks
// and a work limit around google/flatbuffers, which has neither, and can walk
// a buffer that has no schema.
package flat

import (
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	word        = flatbuffers.SizeUOffsetT
	maxProblems = 100
	maxMessage  = 400 // characters: a message can quote a name of any length
)

// Problem is something in a file that could not be read.
type Problem struct {
	Offset  int
	Message string
}

// A Reader reads one file. A read that fails notes a Problem and gives a zero
// value, so a decoder reads straight down and keeps whatever is sound.
type Reader struct {
	Problems []Problem

	data   []byte
	budget int
	labels map[int]label // by file offset; nil unless the file is to be walked
}

// label is what a decoder knew about the field or record that it read.
type label struct {
	name    string
	kind    Kind
	width   int // of a scalar, or of a vector's elements
	meaning string
}

// NewReader returns a Reader for data.
func NewReader(data []byte) *Reader {
	return &Reader{data: data, budget: workLimit(data)}
}

// NewLabellingReader returns a Reader that remembers the name and type of
// everything read through it, for Walk to show.
func NewLabellingReader(data []byte) *Reader {
	r := NewReader(data)
	r.labels = map[int]label{}
	return r
}

// workLimit bounds the bytes visited. Offsets can share a target, so without
// it a small file could stand for an enormous tree.
func workLimit(data []byte) int { return min(1<<20+16*len(data), 24<<20) }

// Report notes a problem at a file offset.
func (r *Reader) Report(offset int, format string, args ...any) {
	switch n := len(r.Problems); {
	case r.budget < 0 || n > maxProblems:
	case n == maxProblems:
		r.Problems = append(r.Problems, Problem{offset, "too many problems; the rest are not listed"})
	default:
		r.Problems = append(r.Problems, Problem{offset, fmt.Sprintf("%.*s", maxMessage, fmt.Sprintf(format, args...))})
	}
}

// Spend takes n from the work limit and reports whether reading may go on.
func (r *Reader) Spend(offset, n int) bool {
	if r.budget < 0 {
		return false
	}
	if r.budget -= n; r.budget < 0 {
		r.Problems = append(r.Problems, Problem{offset, "stopped: the file expands to more than the work limit allows"})
	}
	return r.budget >= 0
}

// Root returns the file's root table.
func (r *Reader) Root(name string) Table {
	return r.rootOf(Span{0, len(r.data)}, 0, name)
}

// EndsBeforeRoot reports whether the file starts as a FlatBuffer does, but ends
// before its root table or the vtable that the root shares with a later table.
func (r *Reader) EndsBeforeRoot() bool {
	const maxRootOffset, maxRootSize, maxVtableDistance = 64, 32, 1 << 24
	if len(r.data) < word {
		return false
	}
	root := r.uint(0, word)
	if root == 0 || root > maxRootOffset || root%word != 0 {
		return false
	}
	if len(r.data) < int(root)+maxRootSize {
		return true
	}
	vtable := int(root) - int(flatbuffers.GetSOffsetT(r.data[root:]))
	return vtable+maxRootSize > len(r.data) && vtable < maxVtableDistance
}

// Record returns the root table of the size-prefixed buffer that starts offset
// bytes into within.
func (r *Reader) Record(within Span, offset uint64, name string) Table {
	if offset > uint64(within.Len()) {
		r.Report(within.Start, "%s: record at +%#x lies outside its section of %d bytes", name, offset, within.Len())
		return Table{}
	}
	start := within.Start + int(offset)
	body, ok := r.vector(within, start, 1)
	if !ok {
		r.Report(start, "%s: record runs past the end of its section", name)
		return Table{}
	}
	t := r.rootOf(body, body.Start, name)
	if t.OK() {
		r.label(start, label{name: name, kind: KindRecord})
	}
	return t
}

func (r *Reader) rootOf(buf Span, pos int, name string) Table {
	target, ok := r.follow(buf, pos)
	if !ok {
		r.Report(pos, "%s: the root offset leads outside the buffer", name)
		return Table{}
	}
	return r.namedTable(buf, target, name)
}

func (r *Reader) namedTable(buf Span, pos int, name string) Table {
	t, fault := r.table(buf, pos)
	if fault != "" {
		r.Report(pos, "%s: want a table, but %s", name, fault)
	}
	t.name = name
	return t
}

func (r *Reader) label(pos int, l label) {
	if r.labels != nil {
		r.labels[pos] = l
	}
}

// Span is a half-open range of file offsets.
type Span struct{ Start, End int }

// Len returns the number of bytes in s.
func (s Span) Len() int { return s.End - s.Start }

func (s Span) holds(pos, n int) bool { return pos >= s.Start && n <= s.End-pos }

// uint reads an integer of 1, 2, 4 or 8 bytes that the caller has bounds-checked.
func (r *Reader) uint(pos, width int) uint64 {
	b := r.data[pos : pos+width]
	switch width {
	case 1:
		return uint64(flatbuffers.GetUint8(b))
	case 2:
		return uint64(flatbuffers.GetUint16(b))
	case 4:
		return uint64(flatbuffers.GetUint32(b))
	}
	return flatbuffers.GetUint64(b)
}

// follow returns where the offset stored at pos leads, if that is inside buf.
func (r *Reader) follow(buf Span, pos int) (int, bool) {
	if !buf.holds(pos, word) {
		return 0, false
	}
	delta := r.uint(pos, word)
	if delta < word || delta+word > uint64(buf.End-pos) {
		return 0, false
	}
	return pos + int(delta), true
}

// vector returns the elements of the vector at pos, if they are inside buf.
func (r *Reader) vector(buf Span, pos, width int) (Span, bool) {
	if !buf.holds(pos, word) {
		return Span{}, false
	}
	size := r.uint(pos, word) * uint64(width)
	if size > uint64(buf.End-pos-word) {
		return Span{}, false
	}
	return Span{pos + word, pos + word + int(size)}, true
}
