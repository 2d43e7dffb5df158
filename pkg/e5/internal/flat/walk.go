package flat

import (
	"fmt"
	"slices"
	"strconv"
)

const (
	maxDepth = 64
	maxNodes = 100_000

	identifierSize = 4
)

// Kind is what a Node holds.
type Kind string

// The kinds of Node.
const (
	KindScalar Kind = "scalar"
	KindStruct Kind = "struct" // inline bytes too long for a scalar
	KindString Kind = "string"
	KindTable  Kind = "table"
	KindTables Kind = "list"   // vector of tables or strings
	KindVector Kind = "vector" // vector of scalars or structs
	KindBytes  Kind = "bytes"  // byte vector that may hold other buffers
	KindRecord Kind = "record" // nested buffer
	KindShared Kind = "shared" // offset to something already listed
)

// Node is a field, a list element or the root of a buffer.
type Node struct {
	Path     string
	Name     string // last element of Path
	Depth    int
	Slot     int // -1 if the node is not a field
	Kind     Kind
	Inferred bool // Kind comes from the look of the bytes
	At       Span // the node's own bytes: a value or an offset
	Target   Span // what an offset leads to
	Width    int  // of a scalar, or of a vector's elements
	Count    int  // of elements, or of a table's slots
	Value    string
}

// Layout accounts for every byte of a file.
type Layout struct {
	Nodes     []Node
	Unreached []Span
	Padding   int // bytes in short runs of zeros between objects
}

type walker struct {
	*Reader
	nodes   []Node
	claimed []bool
	visited map[int]bool // where objects start
	doubts  []doubt
}

// Walk lists everything that the file's root leads to, depth first. What was
// read through r has its name and type; the rest is inferred. It returns false
// if the file does not start as a FlatBuffer does.
func (r *Reader) Walk() (Layout, bool) {
	r.budget = 2 * workLimit(r.data)
	root, ok := r.likelyRoot(Span{0, len(r.data)})
	if !ok {
		return Layout{}, false
	}
	w := &walker{Reader: r, claimed: make([]bool, len(r.data)), visited: map[int]bool{}}
	w.buffer(Node{Path: "root", Name: "root", Slot: -1, Kind: KindTable, At: Span{0, word}}, root)
	w.settleDoubts()
	return w.layout(), true
}

func (w *walker) layout() Layout {
	l := Layout{Nodes: w.nodes}
	for pos := 0; pos < len(w.data); pos++ {
		if w.claimed[pos] {
			continue
		}
		gap := Span{pos, w.nextClaimed(pos, len(w.data))}
		if gap.Len() <= maxPadding && w.zero(gap) {
			l.Padding += gap.Len()
		} else {
			l.Unreached = append(l.Unreached, gap)
		}
		pos = gap.End
	}
	return l
}

func (w *walker) claim(s Span) {
	if w.Spend(s.Start, s.Len()) {
		for i := s.Start; i < s.End; i++ {
			w.claimed[i] = true
		}
	}
}

func (w *walker) nextClaimed(pos, end int) int {
	if i := slices.Index(w.claimed[pos:end], true); i >= 0 {
		return pos + i
	}
	return end
}

// add lists a node and reports whether the walk may go below it.
func (w *walker) add(n Node) bool {
	if len(w.nodes) == maxNodes {
		w.Report(n.At.Start, "stopped after %d fields", maxNodes)
		w.budget = -1
	}
	if !w.Spend(n.At.Start, 1+len(n.Value)) {
		return false
	}
	w.nodes = append(w.nodes, n)
	if n.Depth == maxDepth {
		w.Report(n.At.Start, "not followed: nested more than %d deep", maxDepth)
	}
	return n.Depth < maxDepth
}

func child(parent Node, name string, at Span) Node {
	path := parent.Path + "." + name
	if name[0] == '[' {
		path = parent.Path + name
	}
	return Node{Path: path, Name: name, Depth: parent.Depth + 1, Slot: -1, At: at, Inferred: true}
}

// buffer walks a whole buffer. n.At ends with its root offset.
func (w *walker) buffer(n Node, root Table) {
	w.claim(n.At)
	id := Span{n.At.End, n.At.End + identifierSize}
	if w.table(n, root, nil); id.End <= min(root.body.Start, root.vtable.Start) && !w.claimed[id.Start] {
		w.identifier(n, id)
	}
}

func (w *walker) identifier(root Node, at Span) {
	b := w.data[at.Start:at.End]
	if slices.ContainsFunc(b, func(c byte) bool { return c < ' ' || c > '~' }) {
		return
	}
	n := child(root, "file_identifier", at)
	n.Kind, n.Target, n.Count, n.Value = KindString, at, len(b), string(b)
	w.claim(at)
	w.add(n)
}

// table walks t. Slots in scalars are known from t's siblings to hold no offset.
func (w *walker) table(n Node, t Table, scalars map[int]bool) {
	n.Target, n.Count = t.body, t.Slots()
	n.Value = fmt.Sprintf("(slots: %d, vtable: %#x-%#x)", t.Slots(), t.vtable.Start, t.vtable.End)
	w.visited[t.body.Start] = true
	w.claim(t.body)
	w.claim(t.vtable)
	if !w.add(n) {
		return
	}
	for _, f := range t.fields() {
		if f.Len() > 0 {
			w.field(n, t, f, scalars[f.slot])
		}
	}
}

func (w *walker) field(parent Node, t Table, f field, isScalar bool) {
	l, known := w.labels[f.Start]
	if !known {
		l.name = "slot" + strconv.Itoa(f.slot)
	}
	n := child(parent, l.name, Span{f.Start, f.Start + word})
	n.Slot, n.Inferred = f.slot, !known
	if l.kind == KindScalar {
		w.add(w.scalar(n, Span{f.Start, f.Start + l.width}, l.width, l.meaning))
		return
	}
	if target, ok := w.follow(t.buf, f.Start); ok && known && w.object(n, t.buf, target, l) {
		return
	}
	n.Inferred = true
	target, ok := t.likelyOffset(f)
	ok = ok && !isScalar
	if ok && w.object(n, t.buf, target, w.guess(t.buf, target)) {
		return
	}
	if w.add(w.scalar(n, f.Span, t.scalarWidth(f), "")) && ok {
		w.doubts = append(w.doubts, doubt{len(w.nodes) - 1, target, t.buf})
	}
}

// guess names the kinds of object that can be told from their own bytes.
func (w *walker) guess(buf Span, pos int) label {
	if w.claimed[pos] {
		return label{}
	}
	if _, ok := w.text(buf, pos); ok {
		return label{kind: KindString, width: 1}
	}
	if w.likelyOffsets(buf, pos) {
		return label{kind: KindTables, width: word}
	}
	if _, ok := w.likelyTable(buf, pos); ok {
		return label{kind: KindTable}
	}
	if elems, ok := w.vector(buf, pos, 1); ok {
		_, isRecord := w.likelyRecord(elems, elems.Start)
		if _, isBuffer := w.likelyRoot(elems); isBuffer || isRecord {
			return label{kind: KindBytes, width: 1}
		}
	}
	return label{}
}

// object walks what an offset leads to, and returns false if l does not fit it.
func (w *walker) object(n Node, buf Span, pos int, l label) bool {
	n.Kind = l.kind
	switch {
	case w.visited[pos]:
		w.add(w.shared(n, pos))
		return true
	case l.kind == KindTable:
		t, fault := w.Reader.table(buf, pos)
		if fault == "" {
			w.table(n, t, nil)
		}
		return fault == ""
	case l.width == 0:
		return false
	}
	elems, ok := w.vector(buf, pos, l.width)
	if !ok {
		return false
	}
	w.visited[pos] = true
	w.claim(Span{pos, elems.Start})
	n.Target, n.Width, n.Count = Span{pos, elems.End}, l.width, elems.Len()/l.width
	switch l.kind {
	case KindTables:
		w.list(n, buf, elems)
	case KindBytes:
		w.nested(n, elems)
	case KindString:
		n.Target.End, n.Value = min(elems.End+1, buf.End), string(w.data[elems.Start:elems.End])
		w.claim(n.Target)
		w.add(n)
	default:
		n.Value = w.formatElements(elems, l.width)
		w.claim(elems)
		w.add(n)
	}
	return true
}

// list walks a vector of tables or strings.
func (w *walker) list(n Node, buf, elems Span) {
	n.Value = fmt.Sprintf("(length: %d)", n.Count)
	if w.claim(elems); !w.add(n) {
		return
	}
	scalars := w.scalarSlots(buf, elems)
	for pos := elems.Start; pos < elems.End && w.budget >= 0; pos += word {
		item := child(n, fmt.Sprintf("[%d]", (pos-elems.Start)/word), Span{pos, pos + word})
		item.Kind, item.Inferred = KindTable, n.Inferred
		if target, ok := w.follow(buf, pos); !ok || !w.item(item, buf, target, scalars) {
			w.add(w.scalar(item, item.At, word, "leads to no table"))
		}
	}
}

func (w *walker) item(n Node, buf Span, pos int, scalars map[int]bool) bool {
	if _, isText := w.text(buf, pos); w.visited[pos] || n.Inferred && (isText || w.emptyString(buf, pos)) {
		return w.object(n, buf, pos, label{kind: KindString, width: 1})
	}
	t, fault := w.Reader.table(buf, pos)
	if fault == "" {
		w.table(n, t, scalars)
	}
	return fault == ""
}

// scalarSlots finds the slots that cannot be an offset in one of a list's
// tables. They share a type, so those slots are an offset in none of them.
func (w *walker) scalarSlots(buf, elems Span) map[int]bool {
	scalars := map[int]bool{}
	for pos := elems.Start; pos < elems.End && w.budget >= 0; pos += word {
		target, ok := w.follow(buf, pos)
		if !ok {
			continue
		}
		t, _ := w.likelyTable(buf, target)
		for _, f := range t.fields() {
			if _, ok := t.likelyOffset(f); !ok {
				scalars[f.slot] = true
			}
		}
	}
	return scalars
}

// nested walks a byte vector that holds size-prefixed records or one buffer.
// Bytes that are neither stay unreached.
func (w *walker) nested(n Node, elems Span) {
	n.Value = fmt.Sprintf("(length: %d)", n.Count)
	if !w.add(n) {
		return
	}
	if _, isRecord := w.likelyRecord(elems, elems.Start); !isRecord {
		if root, ok := w.likelyRoot(elems); ok {
			record := child(n, "buffer", Span{elems.Start, elems.Start + word})
			record.Kind = KindRecord
			w.buffer(record, root)
			return
		}
	}
	for pos := elems.Start; pos < elems.End && w.Spend(pos, 1); {
		root, ok := w.likelyRecord(elems, pos)
		if !ok {
			pos += word
			continue
		}
		record := child(n, fmt.Sprintf("[+%#x]", pos-elems.Start), Span{pos, pos + 2*word})
		l, known := w.labels[pos]
		record.Kind, record.Inferred = KindRecord, !known
		first := len(w.nodes)
		if w.buffer(record, root); known && first < len(w.nodes) {
			w.nodes[first].Value = l.name + " " + w.nodes[first].Value
		}
		pos = root.buf.End
	}
}
