package e5

import (
	"errors"
	"fmt"

	"github.com/anetool/anetool/pkg/chip"
	"github.com/anetool/anetool/pkg/e5/internal/flat"
)

// MaxSize is the largest file that Parse and Walk accept. Programs hold no
// weights, and the largest that have been described are under 1 MiB.
const MaxSize = 16 << 20

// The errors of Parse and Walk wrap one of these.
var (
	ErrNotFlatBuffer = errors.New("not a FlatBuffer, so not an E5 program")
	ErrSchema        = errors.New("a FlatBuffer that does not fit the known E5 schema")
	ErrTruncated     = errors.New("the E5 program is cut off")
	ErrTooLarge      = errors.New("too large for an E5 program")
)

// The slot numbers in this package are REPORTED by skimmilk/MediaAnalysisExplorer,
// and most are VERIFIED against offsets that joshuaswarren/ane-linux-experiments
// recorded from original files. docs/e5.fbs grades each one.
const (
	magic                      = 0xe4e5
	knownMajor, knownMinor     = 0, 2
	maxHeaderSize              = 64
	descriptorSection          = "__sym_desc__"
	buildInfoSymbol            = "build_info"
	slotHeader, slotSections   = 0, 1
	slotSymbolTable, slotBytes = 2, 3
)

// Kinds of symbol. Others exist, for blocks, frames and aliases.
const (
	symbolFunction = iota
	symbolOperand
	symbolOperation
	symbolAttributes
)

type section struct {
	Section
	bytes flat.Span
	found bool // whether bytes is set
}

type symbol struct {
	name               string
	pos                int
	sound              bool
	kind, section      uint64
	offset, descriptor uint64
}

type decoder struct {
	*flat.Reader
	sections    []section
	descriptors *section
	symbols     []symbol
	operands    map[int64]*Operand
}

// Parse decodes an .e5 file. Damage that leaves part of it readable is no error:
// it is listed in Program.Problems. With ErrTruncated, Parse may also return
// the part that came before the cut.
func Parse(data []byte) (*Program, error) { return decode(flat.NewReader(data), len(data)) }

func decode(r *flat.Reader, size int) (*Program, error) {
	if size > MaxSize {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, MaxSize)
	}
	root := r.Root("program")
	if !root.OK() && r.EndsBeforeRoot() {
		return nil, fmt.Errorf("%w: it ends at offset %#x, before its root table is complete", ErrTruncated, size)
	} else if !root.OK() {
		return nil, ErrNotFlatBuffer
	}
	d := &decoder{Reader: r, operands: map[int64]*Operand{}}
	header := root.Table(slotHeader, "header")
	p := &Program{Header: d.header(header), BuildInfo: map[string]string{}}
	d.readSections(root)
	d.readSymbols(root)
	var err error
	if !header.OK() {
		err = cutOff(root, size)
	}
	if p.Header == nil && d.descriptors == nil && err == nil {
		return nil, fmt.Errorf("%w: it has no header with the magic number %#x", ErrSchema, magic)
	}
	if !root.Has(slotHeader) {
		d.Report(root.Pos(), "there is no header")
	}
	for _, s := range d.sections {
		p.Sections = append(p.Sections, s.Section)
	}
	d.readRecords(p)
	if len(p.Functions) == 0 && err == nil {
		d.Report(root.Pos(), "no function was found")
	}
	p.Problems = problems(r)
	return p, err
}

func problems(r *flat.Reader) []Problem {
	var list []Problem
	for _, p := range r.Problems {
		list = append(list, Problem(p))
	}
	return list
}

// cutOff recognises the start of a program. A builder writes backwards, so the
// root's parts lie in reverse order, with the header at the very end.
func cutOff(root flat.Table, size int) error {
	var previous uint64
	for slot := slotBytes; slot >= slotHeader; slot-- {
		target, ok := root.Reach(slot)
		if !ok || target <= previous || target%4 != 0 {
			return nil
		}
		previous = target
	}
	if previous+maxHeaderSize <= uint64(size) {
		return nil
	}
	return fmt.Errorf("%w: it ends at offset %#x, but its header should lie at %#x", ErrTruncated, size, previous)
}

func (d *decoder) header(t flat.Table) *Header {
	if !t.OK() {
		return nil
	}
	if got := t.Uint(0, "magic", 2); got != magic {
		d.Report(t.Pos(), "header: magic number is %#x, want %#x", got, magic)
		return nil
	}
	h := &Header{Major: int(t.Uint(1, "major", 2)), Minor: int(t.Uint(2, "minor", 2)), Platform: t.Uint(3, "platform", 8)}
	if h.Major != knownMajor || h.Minor != knownMinor {
		d.Report(t.Pos(), "header: unknown format version %d.%d, read as %d.%d", h.Major, h.Minor, knownMajor, knownMinor)
	}
	if c, ok := chip.ByPlatform(h.Platform); ok {
		t.Explain(3, c.Name)
	} else if h.Platform != 0 {
		d.Report(t.Pos(), "header: unknown platform %#x", h.Platform)
	}
	return h
}

func (d *decoder) readSections(root flat.Table) {
	const usualSections = 8
	payloads := make([]section, 0, usualSections)
	d.sections = make([]section, 0, usualSections)
	for t := range root.Tables(slotBytes, "data") {
		bytes, found := t.Bytes(0, "bytes")
		payloads = append(payloads, section{bytes: bytes, found: found})
	}
	for t := range root.Tables(slotSections, "sections") {
		var s section
		s.Name, s.Size, s.Stored = t.String(0, "name"), t.Uint(3, "size", 8), t.Uint(5, "has_data", 1) != 0
		t.Uint(1, "kind", 4) // read only to name them for Walk
		t.Uint(2, "permissions", 8)
		switch index := t.Uint(4, "data_index", 4); {
		case !s.Stored:
		case index >= uint64(len(payloads)):
			d.Report(t.Pos(), "section %q: data index is %d, but there are %d", s.Name, index, len(payloads))
		default:
			s.bytes, s.found = payloads[index].bytes, payloads[index].found
			if s.found && uint64(s.bytes.Len()) != s.Size {
				d.Report(t.Pos(), "section %q: size is %d, but %d bytes are stored", s.Name, s.Size, s.bytes.Len())
			}
		}
		if d.sections = append(d.sections, s); s.Name == descriptorSection {
			d.descriptors = new(s)
		}
	}
}

func (d *decoder) readSymbols(root flat.Table) {
	const usualSymbols = 8 // of a program with one operation
	d.symbols = make([]symbol, 0, usualSymbols)
	kindNames := []string{"Function", "Operand", "Kernel", "OpAttrs"}
	for t := range root.Table(slotSymbolTable, "symtab").Tables(0, "symbols") {
		s := symbol{
			name: t.String(0, "name"), pos: t.Pos(), sound: t.OK(),
			kind: t.Uint(1, "kind", 4), section: t.Uint(2, "section", 4),
			offset: t.Uint(4, "offset", 8), descriptor: t.Uint(5, "descriptor", 8),
		}
		t.Uint(3, "flags", 8) // read only to name it for Walk
		if s.kind < uint64(len(kindNames)) {
			t.Explain(1, kindNames[s.kind])
		}
		if in := d.sectionOf(s); in != nil {
			t.Explain(2, in.Name)
		}
		d.symbols = append(d.symbols, s)
	}
}

func (d *decoder) sectionOf(s symbol) *section {
	if s.section >= uint64(len(d.sections)) {
		return nil
	}
	return &d.sections[s.section]
}

// record opens the record at offset in a section, on behalf of symbol s.
func (d *decoder) record(s symbol, in *section, offset uint64) flat.Table {
	if !d.Spend(s.pos, len(s.name)) {
		return flat.Table{}
	}
	if in == nil || !in.found {
		d.Report(s.pos, "%s: the section that holds its record is not in the file", s.name)
		return flat.Table{}
	}
	return d.Record(in.bytes, offset, s.name)
}
