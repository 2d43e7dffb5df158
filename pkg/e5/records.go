package e5

import (
	"strings"

	"github.com/anetool/anetool/pkg/e5/internal/flat"
)

// useCost is charged to the work limit for each use of an operand or operation,
// besides its name and shape: whoever prints a program repeats them all.
const useCost = 128

// Tags of the union in an operand's descriptor.
const (
	tagTensor  = 1
	tagSurface = 2
)

func (d *decoder) readRecords(p *Program) {
	for _, s := range d.symbols {
		switch {
		case !s.sound:
		case s.name == buildInfoSymbol && s.kind != symbolOperand:
			for pair := range d.record(s, d.sectionOf(s), s.offset).Tables(0, "entries") {
				if pair.OK() {
					p.BuildInfo[pair.String(0, "key")] = pair.String(1, "value")
				}
			}
		case s.kind == symbolFunction && !liesInParent(s.name):
			p.Functions = append(p.Functions, d.function(s))
		}
	}
}

// liesInParent recognises the symbols of frames and blocks, which have no
// record of their own and whose kind is not known.
func liesInParent(name string) bool {
	return strings.HasSuffix(name, "__arg_frame") || strings.HasSuffix(strings.TrimRight(name, "0123456789"), "__block_")
}

// symbolAt returns the symbol that a field of t refers to.
func (d *decoder) symbolAt(t flat.Table, field string, id int64) (symbol, bool) {
	if id < 0 || id >= int64(len(d.symbols)) {
		d.Report(t.Pos(), "%s: refers to symbol %d, but there are %d", field, id, len(d.symbols))
		return symbol{}, false
	}
	return d.symbols[id], d.symbols[id].sound
}

func (d *decoder) function(s symbol) Function {
	t := d.record(s, d.sectionOf(s), s.offset)
	f := Function{
		Name:   s.name,
		Inputs: d.operandList(t, 0, "inputs"), Outputs: d.operandList(t, 1, "outputs"), InOuts: d.operandList(t, 4, "inouts"),
	}
	for block := range t.Tables(2, "blocks") {
		block.Int64s(1, "inputs") // read only to name them for Walk
		block.Int64s(2, "outputs")
		block.Int64s(3, "inouts")
		for _, id := range block.Int64s(0, "operations") {
			if op, ok := d.symbolAt(block, "operations", id); ok && d.Spend(op.pos, 2*useCost) {
				f.Operations = append(f.Operations, d.operation(op))
			}
		}
	}
	return f
}

func (d *decoder) operation(s symbol) Operation {
	var t flat.Table
	if s.kind == symbolOperation {
		t = d.record(s, d.sectionOf(s), s.offset)
	} else if d.Spend(s.pos, len(s.name)) {
		d.Report(s.pos, "%s: is run as an operation, but its symbol kind is %d", s.name, s.kind)
	}
	opcode := uint32(t.Uint(0, "opcode", 4))
	kind := d.kindOf(s, opcode)
	t.Explain(0, kind.name)
	frame := t.Table(1, "frame")
	op := Operation{
		Name: s.name, Kind: kind.name, Opcode: opcode,
		Inputs: d.operandList(frame, 1, "inputs"), Outputs: d.operandList(frame, 2, "outputs"), InOuts: d.operandList(frame, 3, "inouts"),
	}
	if !frame.OK() {
		return op
	}
	if a, ok := d.symbolAt(frame, "attrs", int64(frame.Uint(0, "attrs", 8))); ok && a.kind == symbolAttributes {
		op.File, op.Entry = companion(d.record(a, d.sectionOf(a), a.offset), kind)
	}
	return op
}

// kindOf trusts an operation's name over its opcode, as the evidence for the
// names is stronger and covers every kind.
func (d *decoder) kindOf(s symbol, opcode uint32) opKind {
	numbered, hasNumber := kindNumbered(opcode)
	named, hasName := kindInName(s.name)
	switch {
	case !hasName && !hasNumber:
		d.Report(s.pos, "%s: unknown opcode %d", s.name, opcode)
	case !hasName:
	case hasNumber && numbered.backend != named.backend:
		d.Report(s.pos, "%s: opcode %d is known as %s; going by the name", s.name, opcode, numbered.name)
	}
	if hasName {
		return named
	}
	return numbered
}

// companion reads the file and entry from an operation's attributes. Where
// their slots are unknown, or hold something else, it takes the first string
// that looks like a path.
func companion(attrs flat.Table, kind opKind) (file, entry string) {
	if slot := kind.pathSlot; slot >= 0 {
		if _, ok := attrs.Text(slot); ok {
			if slot > 0 {
				attrs.Uint(0, "source_kind", 1) // read only to name it for Walk
			}
			return attrs.String(slot, "path"), attrs.String(slot+1, "entry")
		}
	}
	for slot := range attrs.Slots() {
		if s, ok := attrs.Text(slot); ok && strings.Contains(s, "/") && !strings.ContainsAny(s, " \n") {
			return s, ""
		}
	}
	return "", ""
}

func (d *decoder) operandList(t flat.Table, slot int, field string) []*Operand {
	var list []*Operand
	for _, id := range t.Int64s(slot, field) {
		s, ok := d.symbolAt(t, field, id)
		if !ok {
			continue
		}
		o := d.operands[id]
		if o == nil {
			o = d.operand(s)
			d.operands[id] = o
		}
		if !d.Spend(t.Pos(), useCost+len(o.Name)+len(o.Section)+8*(len(o.Shape)+len(o.Strides))) {
			break
		}
		list = append(list, o)
	}
	return list
}

func (d *decoder) operand(s symbol) *Operand {
	o := &Operand{Name: s.name, Offset: s.offset}
	if in := d.sectionOf(s); in != nil {
		o.Section = in.Name
	}
	if s.kind != symbolOperand {
		d.Report(s.pos, "%s: is used as an operand, but its symbol kind is %d: perhaps an alias", s.name, s.kind)
		return o
	}
	record := d.record(s, d.descriptors, s.descriptor)
	tag, desc := record.Uint(0, "value_type", 1), record.Table(1, "value")
	switch {
	case !record.OK():
	case tag == tagSurface:
		record.Explain(0, "SurfaceDesc")
		o.Kind = Surface
	case tag == tagTensor:
		record.Explain(0, "TensorDesc")
		d.tensor(o, desc)
	default:
		d.Report(record.Pos(), "%s: unknown kind of operand %d", s.name, tag)
	}
	return o
}

func (d *decoder) tensor(o *Operand, t flat.Table) {
	o.Kind = Tensor
	o.Shape, o.Strides, o.Size = t.Int64s(1, "shape"), t.Int64s(2, "strides"), t.Uint(3, "size", 8)
	if len(o.Strides) != len(o.Shape) && len(o.Strides) > 0 {
		d.Report(t.Pos(), "%s: has %d dimensions but %d strides", o.Name, len(o.Shape), len(o.Strides))
	}
	// Zeros are not stored, so an empty table is a type too: uint8.
	if dtype := t.Table(0, "dtype"); dtype.OK() {
		o.Type = &ElementType{uint8(dtype.Uint(0, "component", 1)), uint32(dtype.Uint(1, "pack", 4))}
		if o.Type.Name() == "" {
			d.Report(dtype.Pos(), "%s: unknown element type: component %d, pack %d", o.Name, o.Type.Component, o.Type.Pack)
		}
	}
}
