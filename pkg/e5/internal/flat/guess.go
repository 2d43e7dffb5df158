package flat

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A FlatBuffer stores no types. The tests in this file tell what bytes may be
// from the rules that every builder keeps: offsets lead forwards to aligned
// places, padding is zero, strings end in NUL and objects do not overlap.

// maxPadding is the most that aligning to 8 bytes can add.
const maxPadding = 7

// text returns the characters of the string at pos, if one plausibly lies there.
func (r *Reader) text(buf Span, pos int) (Span, bool) {
	s, ok := r.vector(buf, pos, 1)
	if !ok || s.Len() == 0 || !buf.holds(s.End, 1) || r.data[s.End] != 0 || !r.Spend(pos, s.Len()) {
		return Span{}, false
	}
	b := r.data[s.Start:s.End]
	if !utf8.Valid(b) || bytes.ContainsFunc(b, isBinary) {
		return Span{}, false
	}
	return s, true
}

func isBinary(c rune) bool { return unicode.IsControl(c) && c != '\t' && c != '\n' && c != '\r' }

// likelyTable is stricter than table, for places where nothing says that a table lies.
func (r *Reader) likelyTable(buf Span, pos int) (Table, bool) {
	t, fault := r.table(buf, pos)
	if fault != "" || (pos-buf.Start)%word != 0 || (pos-t.vtable.Start)%2 != 0 {
		return Table{}, false
	}
	if t.vtable.Start < t.body.End && t.body.Start < t.vtable.End {
		return Table{}, false
	}
	fields := t.fields()
	if len(fields) == 0 && t.body.Len() > word+maxPadding {
		return Table{}, false
	}
	return t, !slices.ContainsFunc(fields, func(f field) bool { return f.Len() == 0 })
}

// field is a stored slot and the bytes up to the next one.
type field struct {
	slot int
	Span
}

// fields returns the stored fields in slot order.
func (t Table) fields() []field {
	var fields []field
	for slot := range t.Slots() {
		if at := t.offset(slot); at != 0 {
			fields = append(fields, field{slot, Span{t.body.Start + at, t.body.End}})
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return a.Start - b.Start })
	for i := 1; i < len(fields); i++ {
		fields[i-1].End = fields[i].Start
	}
	slices.SortFunc(fields, func(a, b field) int { return a.slot - b.slot })
	return fields
}

// likelyOffset returns where a field leads, if it can be an offset.
func (t Table) likelyOffset(f field) (int, bool) {
	if f.Len() < word || f.Len() > word+maxPadding || !t.r.zero(Span{f.Start + word, f.End}) {
		return 0, false
	}
	target, ok := t.r.follow(t.buf, f.Start)
	if !ok || target < t.body.End || (f.Start-t.buf.Start)%word != 0 || (target-t.buf.Start)%word != 0 {
		return 0, false
	}
	if _, ok := t.r.vector(t.buf, target, 1); ok {
		return target, true
	}
	_, ok = t.r.likelyTable(t.buf, target)
	return target, ok
}

// likelyOffsets reports whether the vector at pos holds offsets to tables or strings.
func (r *Reader) likelyOffsets(buf Span, pos int) bool {
	elems, ok := r.vector(buf, pos, word)
	if !ok {
		return false
	}
	found := false
	for at := elems.Start; at < elems.End; at += word {
		target, ok := r.follow(buf, at)
		if !ok || target < elems.End || !r.Spend(at, word) {
			return false
		}
		if r.emptyString(buf, target) {
			continue
		}
		if _, ok := r.text(buf, target); !ok {
			if _, ok := r.likelyTable(buf, target); !ok {
				return false
			}
		}
		found = true
	}
	return found
}

func (r *Reader) emptyString(buf Span, pos int) bool {
	return buf.holds(pos, word+1) && r.zero(Span{pos, pos + word + 1})
}

// likelyRoot returns the root table of buf, if buf is a FlatBuffer.
func (r *Reader) likelyRoot(buf Span) (Table, bool) {
	target, ok := r.follow(buf, buf.Start)
	if !ok {
		return Table{}, false
	}
	return r.likelyTable(buf, target)
}

// likelyRecord returns the root table of the size-prefixed buffer at pos.
func (r *Reader) likelyRecord(within Span, pos int) (Table, bool) {
	body, ok := r.vector(within, pos, 1)
	if !ok {
		return Table{}, false
	}
	return r.likelyRoot(body)
}

// elementWidth returns the size of each of count elements that, with padding,
// fill room. Zero means that no size does.
func (r *Reader) elementWidth(room Span, count int) int {
	widths := []int{1, 2, 4, 8, room.Len() / count &^ 3, room.Len() / count}
	if count == 1 {
		slices.Reverse(widths[:4]) // every width gives the same value
	}
	for _, width := range widths {
		padding := Span{room.Start + count*width, room.End}
		if width > 0 && padding.Len() >= 0 && padding.Len() <= maxPadding && r.zero(padding) {
			return width
		}
	}
	return 0
}

// scalarWidth returns the size of the scalar in a field, or 0 for a struct.
func (t Table) scalarWidth(f field) int {
	width := floorPowerOfTwo(min(f.Len(), 8))
	for width > 1 && (f.Start-t.buf.Start)%min(width, word) != 0 {
		width /= 2
	}
	if f.Len()-width > maxPadding || !t.r.zero(Span{f.Start + width, f.End}) {
		return 0
	}
	return width
}

func (r *Reader) zero(s Span) bool {
	return !slices.ContainsFunc(r.data[s.Start:s.End], func(b byte) bool { return b != 0 })
}
