package hwx

import (
	"strconv"
	"strings"

	"github.com/anetool/anetool/pkg/tensor"
)

// Symbols are Mach-O's nlist_64 (VERIFIED on files from tinygrad/tinygrad and allbilly/ane).
const (
	symbolBytes   = 16
	symbolDefined = 0x0f
	symbolType    = 0x80 // a stab such as "float16:t5=r1;2;0"
)

func (d *decoder) symbols(c record) {
	if !d.has(c, "symbol table", 24) {
		return
	}
	count := uint64(c.u32(12))
	if d.symbolCount += count; d.symbolCount > maxSymbols {
		d.problem(c.offset, "more than %d symbols", maxSymbols)
		return
	}
	table, wholeTable := d.all().slice(uint64(c.u32(8)), count*symbolBytes)
	names, wholeNames := d.all().slice(uint64(c.u32(16)), uint64(c.u32(20)))
	if !wholeTable || !wholeNames {
		d.problem(c.offset, "the symbol table runs past the end of the file")
		return
	}
	for at := 0; at < len(table.bytes); at += symbolBytes {
		switch table.bytes[at+4] {
		case symbolDefined:
			d.Symbols = append(d.Symbols, Symbol{names.text(table.u32(at), maxNameBytes), Hex(table.u64(at + 8))})
		case symbolType:
			d.addType(names.text(table.u32(at), 64))
		}
	}
}

// addType takes only a stab's name and number: the ranges after them are irregular.
func (d *decoder) addType(stab string) {
	name, rest, _ := strings.Cut(stab, ":t")
	digits, _, _ := strings.Cut(rest, "=")
	if number, err := strconv.ParseUint(digits, 10, 32); err == nil {
		d.typeNames[uint32(number)] = name
	}
}

// elementType names a type number by the file's own catalogue. Without one it
// knows only the numbers that every compiler version shares.
func (d *decoder) elementType(number uint32) (string, *tensor.DType) {
	name, ok := d.typeNames[number]
	if shared := [...]string{"int8", "uint8", "int16", "float16", "float"}; !ok && number-2 < uint32(len(shared)) {
		name = shared[number-2]
	} else if !ok {
		name = "type " + strconv.FormatUint(uint64(number), 10)
	}
	spelling := name
	switch name {
	case "float16":
		spelling = "fp16"
	case "float":
		spelling = "fp32"
	case "e4m3":
		spelling = tensor.FP8E4M3FN.String()
	}
	if dtype, ok := tensor.ParseDType(spelling); ok {
		return name, &dtype
	}
	return name, nil
}
