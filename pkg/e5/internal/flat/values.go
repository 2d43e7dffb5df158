package flat

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxShownElements = 64
	maxShownBytes    = 64
	// maxSkippedDoubts bounds how many look-alike offsets may point into one vector.
	maxSkippedDoubts = 8
)

// doubt is a field listed as a scalar that may lead to a vector of scalars.
// Such a vector has no mark of its own and its element size is not stored, so
// it is settled last, from the room that everything else leaves.
type doubt struct {
	node   int
	target int
	buf    Span
}

func (w *walker) settleDoubts() {
	slices.SortStableFunc(w.doubts, func(a, b doubt) int { return a.target - b.target })
	for i, d := range w.doubts {
		n := &w.nodes[d.node]
		if w.visited[d.target] {
			*n = w.shared(*n, d.target)
			continue
		}
		elems, width, ok := w.fitVector(d, w.doubts[i+1:min(i+1+maxSkippedDoubts, len(w.doubts))])
		if !ok {
			continue
		}
		n.Kind, n.At.End, n.Target = KindVector, n.At.Start+word, Span{d.target, elems.End}
		n.Width, n.Count, n.Value = width, elems.Len()/max(width, 1), w.formatElements(elems, width)
		w.visited[d.target] = true
		w.claim(n.Target)
	}
}

// fitVector finds an element size with which the vector ends where another object starts.
func (w *walker) fitVector(d doubt, later []doubt) (elems Span, width int, ok bool) {
	limit := w.nextClaimed(d.target, d.buf.End)
	start := d.target + word
	if limit < start || !w.Spend(d.target, limit-d.target) {
		return Span{}, 0, false
	}
	count := int(w.uint(d.target, word))
	if count == 0 {
		return Span{start, start}, 0, true
	}
	var ends []int
	for _, next := range later {
		if next.target > start && next.target < limit {
			ends = append(ends, next.target)
		}
	}
	for _, end := range append(ends, limit) {
		if width := w.elementWidth(Span{start, end}, count); width > 0 {
			return Span{start, start + count*width}, width, true
		}
	}
	return Span{}, 0, false
}

// scalar makes n the value stored in at; a width of 0 makes it a struct.
func (w *walker) scalar(n Node, at Span, width int, meaning string) Node {
	if width == 0 {
		n.Kind, n.At, n.Value = KindStruct, at, w.Hex(at)
		return n
	}
	n.Kind, n.At, n.Width = KindScalar, Span{at.Start, at.Start + width}, width
	v := w.uint(at.Start, width)
	n.Value = strconv.FormatUint(v, 10)
	if v > 9 {
		n.Value += fmt.Sprintf(" (%#x)", v)
	}
	if meaning != "" {
		n.Value += " = " + meaning
	}
	return n
}

func (w *walker) shared(n Node, target int) Node {
	n.Kind, n.At.End, n.Target, n.Width = KindShared, n.At.Start+word, Span{target, target + word}, 0
	n.Value = fmt.Sprintf("%d, which as an offset leads to the object at %#x", w.uint(n.At.Start, word), target)
	return n
}

func (w *walker) formatElements(elems Span, width int) string {
	var parts []string
	for pos := elems.Start; pos < elems.End; pos += width {
		if len(parts) == maxShownElements || width > 8 && pos-elems.Start >= maxShownBytes {
			parts = append(parts, "...")
			break
		}
		if width <= 8 && width == floorPowerOfTwo(width) {
			parts = append(parts, strconv.FormatUint(w.uint(pos, width), 10))
		} else {
			parts = append(parts, w.Hex(Span{pos, pos + width}))
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Hex returns the first bytes of s as hex digits.
func (r *Reader) Hex(s Span) string {
	if s.Len() > maxShownBytes {
		return hex.EncodeToString(r.data[s.Start:s.Start+maxShownBytes]) + "..."
	}
	return hex.EncodeToString(r.data[s.Start:s.End])
}
