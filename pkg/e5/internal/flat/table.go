package flat

import (
	"iter"
	"math/bits"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	slotSize     = flatbuffers.SizeVOffsetT
	vtableHeader = flatbuffers.VtableMetadataFields * slotSize
	maxSlots     = 1024
	tableCost    = 32 // charged to the work limit for what a decoder builds from a table
)

// Table is a table whose vtable and body are known to lie inside their buffer.
// The zero Table stands for one that is absent or damaged: all its fields are absent.
type Table struct {
	r            *Reader
	buf          Span
	body, vtable Span
	name         string
}

// table checks the table at pos, and says what is wrong with it if it is none.
func (r *Reader) table(buf Span, pos int) (t Table, fault string) {
	if !buf.holds(pos, word) {
		return Table{}, "it lies outside the buffer"
	}
	vtable := pos - int(flatbuffers.GetSOffsetT(r.data[pos:]))
	if !buf.holds(vtable, vtableHeader) {
		return Table{}, "its vtable lies outside the buffer"
	}
	vtableSize, size := int(r.uint(vtable, 2)), int(r.uint(vtable+2, 2))
	if vtableSize < vtableHeader || vtableSize%slotSize != 0 || vtableSize > vtableHeader+slotSize*maxSlots || size < word {
		return Table{}, "its vtable has impossible sizes"
	}
	if !buf.holds(vtable, vtableSize) || !buf.holds(pos, size) {
		return Table{}, "it runs past the end of the buffer"
	}
	if !r.Spend(pos, tableCost+vtableSize) {
		return Table{}, "the work limit is reached"
	}
	t = Table{r: r, buf: buf, body: Span{pos, pos + size}, vtable: Span{vtable, vtable + vtableSize}}
	for slots := t.slots(); len(slots) > 0; slots = slots[slotSize:] {
		if at := int(flatbuffers.GetVOffsetT(slots)); at != 0 && (at < word || at >= size) {
			return Table{}, "a field lies outside it"
		}
	}
	return t, ""
}

// OK reports whether the table is present and sound.
func (t Table) OK() bool { return t.r != nil }

// Pos returns the table's file offset.
func (t Table) Pos() int { return t.body.Start }

// Slots returns how many slots the table's vtable has.
func (t Table) Slots() int { return max(0, t.vtable.Len()-vtableHeader) / slotSize }

// Has reports whether a slot is stored.
func (t Table) Has(slot int) bool { return t.offset(slot) != 0 }

func (t *Table) slots() []byte { return t.r.data[t.vtable.Start+vtableHeader : t.vtable.End] }

// offset returns where a slot lies in the table's body, or 0 if it is not stored.
func (t *Table) offset(slot int) int {
	pos := t.vtable.Start + vtableHeader + slotSize*slot
	if pos >= t.vtable.End {
		return 0
	}
	return int(flatbuffers.GetVOffsetT(t.r.data[pos:]))
}

// field returns a stored slot's bytes, up to the next field or the table's end.
func (t *Table) field(slot int) Span {
	at, end := t.offset(slot), t.body.Len()
	for slots := t.slots(); len(slots) > 0; slots = slots[slotSize:] {
		if next := int(flatbuffers.GetVOffsetT(slots)); next > at {
			end = min(end, next)
		}
	}
	return Span{t.body.Start + at, t.body.Start + end}
}

// Uint reads an unsigned field of at most width bytes; an absent one is 0. It
// stops short of the next field, so a width guessed too large does no harm.
func (t Table) Uint(slot int, name string, width int) uint64 {
	if t.offset(slot) == 0 {
		return 0
	}
	f := t.field(slot)
	width = floorPowerOfTwo(min(width, f.Len()))
	t.r.label(f.Start, label{name: name, kind: KindScalar, width: width})
	return t.r.uint(f.Start, width)
}

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// Explain records what the value that Uint read from a slot means.
func (t Table) Explain(slot int, meaning string) {
	if t.OK() && t.r.labels != nil && t.Has(slot) {
		pos := t.field(slot).Start
		l := t.r.labels[pos]
		l.meaning = meaning
		t.r.labels[pos] = l
	}
}

// Reach returns the file offset that a slot leads to, even one past the end.
func (t Table) Reach(slot int) (uint64, bool) {
	if !t.Has(slot) || t.field(slot).Len() < word {
		return 0, false
	}
	pos := t.field(slot).Start
	return uint64(pos) + t.r.uint(pos, word), true
}

// target follows the offset in a slot, and returns the slot's position too.
func (t *Table) target(slot int, name string) (pos, target int, ok bool) {
	if t.offset(slot) == 0 {
		return 0, 0, false
	}
	f := t.field(slot)
	if target, ok = t.r.follow(t.buf, f.Start); !ok || f.Len() < word {
		t.r.Report(f.Start, "%s: %s: the offset leads outside the buffer", t.name, name)
		return 0, 0, false
	}
	return f.Start, target, true
}

// Table reads a field that is a table.
func (t Table) Table(slot int, name string) Table {
	pos, target, ok := t.target(slot, name)
	if !ok {
		return Table{}
	}
	child := t.r.namedTable(t.buf, target, name)
	if child.OK() {
		t.r.label(pos, label{name: name, kind: KindTable})
	}
	return child
}

func (t *Table) vector(slot int, l label) (Span, bool) {
	pos, target, ok := t.target(slot, l.name)
	if !ok {
		return Span{}, false
	}
	elems, ok := t.r.vector(t.buf, target, l.width)
	if !ok {
		t.r.Report(target, "%s: %s: a length of %d runs past the end of the buffer", t.name, l.name, t.r.uint(target, word))
		return Span{}, false
	}
	if l.kind != KindBytes && !t.r.Spend(target, elems.Len()) {
		return Span{}, false
	}
	t.r.label(pos, l)
	return elems, true
}

// Bytes returns where the contents of a byte vector lie.
func (t Table) Bytes(slot int, name string) (Span, bool) {
	return t.vector(slot, label{name: name, kind: KindBytes, width: 1})
}

// String reads a string field; an absent one is "".
func (t Table) String(slot int, name string) string {
	s, ok := t.vector(slot, label{name: name, kind: KindString, width: 1})
	if !ok {
		return ""
	}
	return string(t.r.data[s.Start:s.End])
}

// Text returns the string in a slot of unknown type, if it looks like one.
func (t Table) Text(slot int) (string, bool) {
	if t.offset(slot) == 0 {
		return "", false
	}
	target, ok := t.r.follow(t.buf, t.body.Start+t.offset(slot))
	if !ok {
		return "", false
	}
	s, ok := t.r.text(t.buf, target)
	return string(t.r.data[s.Start:s.End]), ok
}

// Int64s reads a vector of 64-bit integers; an absent one is nil.
func (t Table) Int64s(slot int, name string) []int64 {
	elems, ok := t.vector(slot, label{name: name, kind: KindVector, width: 8})
	if !ok {
		return nil
	}
	values := make([]int64, elems.Len()/8)
	for i := range values {
		values[i] = flatbuffers.GetInt64(t.r.data[elems.Start+8*i:])
	}
	return values
}

// Tables reads a vector of tables. A damaged one is given as the zero Table,
// so that the others keep their index.
func (t Table) Tables(slot int, name string) iter.Seq[Table] {
	return func(yield func(Table) bool) {
		elems, _ := t.vector(slot, label{name: name, kind: KindTables, width: word})
		for pos := elems.Start; pos < elems.End && t.r.Spend(pos, 4*tableCost); pos += word {
			var child Table
			if target, ok := t.r.follow(t.buf, pos); ok {
				child = t.r.namedTable(t.buf, target, name)
			} else {
				t.r.Report(pos, "%s[%d]: the offset leads outside the buffer", name, (pos-elems.Start)/word)
			}
			if !yield(child) {
				return
			}
		}
	}
}
