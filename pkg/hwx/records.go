package hwx

import (
	"math/bits"
	"slices"

	"github.com/anetool/anetool/pkg/chip"
	"github.com/anetool/anetool/pkg/hwx/internal/regmap"
)

const (
	maxTaskWords = 0x7ff
	noSlot       = -1
)

// write is one value for a register or a header word.
type write struct {
	address, value uint32
	// slot is the buffer that value is an offset into, or noSlot.
	slot int8
}

// registers is a task's writes in the order of regmap.Compare. Writes to one
// register stay in stream order.
type registers []write

func fixedHeaderWords(arch chip.Arch) int {
	switch arch {
	case chip.H13:
		return 10
	case chip.H14, chip.H15:
		return 8
	}
	return 9
}

// headerWords predicts whether a header has its optional last word. The flag
// TDE announces it (REPORTED by freedomtan/coreml_to_ane_hwx). On H13
// joshuaswarren/mil-hwx-compiler REPORTS it, as a small number, where the two
// low bits of word 9 are set.
func headerWords(arch chip.Arch, task record) int {
	n := fixedHeaderWords(arch)
	last := task.u32(4 * (n - 1))
	extended := last&2 != 0
	if arch == chip.H13 {
		extended = task.u32(24)>>24&1 == 1 || last&3 == 3 && task.u32(4*n) <= 0xffff
	}
	if extended {
		return n + 1
	}
	return n
}

// decode returns the task's writes, reusing buffer. bad is the offset in the
// task of a record that does not fit, or 0.
func (t *Task) decode(buffer registers) (regs registers, bad int) {
	r := record{bytes: t.bytes}
	header := headerWords(t.arch, r)
	regs, bad = decodeRecords(buffer[:0], t.arch, r, header)
	if bad != 0 {
		// No file that we hold has the optional word, so let the records decide.
		other := 2*fixedHeaderWords(t.arch) + 1 - header
		if retry, stillBad := decodeRecords(nil, t.arch, r, other); stillBad == 0 && namesBlocks(t.arch, retry) {
			regs, bad = retry, 0
		}
	}
	slices.SortStableFunc(regs, func(a, b write) int { return regmap.Compare(a.address, b.address) })
	return regs, bad
}

func namesBlocks(arch chip.Arch, regs registers) bool {
	names := layoutOf(arch).names
	return !slices.ContainsFunc(regs, func(w write) bool { return names.BlockOf(w.address) == "" })
}

func decodeRecords(regs registers, arch chip.Arch, task record, header int) (_ registers, bad int) {
	words := len(task.bytes) / 4
	for i := range min(header, words) {
		regs = append(regs, write{regmap.HeaderBase + 4*uint32(i), task.u32(4 * i), noSlot})
	}
	for i := header; i < words; {
		address, targets, slot := recordTargets(arch, task.u32(4*i))
		if address%4 != 0 || i+bits.OnesCount64(targets) >= words {
			return regs, 4 * i
		}
		for i++; targets != 0; i, targets = i+1, targets&(targets-1) {
			regs = append(regs, write{address + 4*uint32(bits.TrailingZeros64(targets)), task.u32(4 * i), slot})
		}
	}
	return regs, 0
}

// recordTargets decodes a record's first word. A value follows for the register
// i words after address, for each set bit i of targets.
//
// The forms are VERIFIED: H13's on files from tinygrad/tinygrad, the others on
// the records of joshuaswarren/mil-hwx-compiler.
func recordTargets(arch chip.Arch, word uint32) (address uint32, targets uint64, slot int8) {
	run := func(countMinusOne uint32) uint64 { return 2<<countMinusOne - 1 }
	if arch == chip.H13 {
		return word & 0x3ffffff, run(word >> 26), noSlot
	}
	address = word & 0x7fff * 4
	switch {
	case word>>31 == 1: // masked
		return address, uint64(word>>15&0xffff)<<1 | 1, noSlot
	case word>>29&1 == 1: // relative to a buffer
		return address, run(word >> 15 & 0x3f), int8(word >> 23 & 0x3f)
	}
	return address, run(word >> 15 & 0x3f), noSlot
}

// last returns the write that a register keeps.
func (r registers) last(ref regmap.Ref) (write, bool) {
	// A plain loop: this runs dozens of times for each task.
	low, high, key := 0, len(r), ref.Address^regmap.HeaderBase
	for low < high {
		if middle := (low + high) / 2; r[middle].address^regmap.HeaderBase <= key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if !ref.Exists() || low == 0 || r[low-1].address != ref.Address {
		return write{slot: noSlot}, false
	}
	return r[low-1], true
}

// or returns a field's value, or the given default if the task does not write it.
func (r registers) or(ref regmap.Ref, absent uint32) uint32 {
	if w, ok := r.last(ref); ok {
		return ref.Field.Of(w.value)
	}
	return absent
}

// get is for the fields whose default is zero.
func (r registers) get(ref regmap.Ref) int { return int(r.or(ref, 0)) }

// enabled reports whether the lowest bit of a field or register is set.
func (r registers) enabled(ref regmap.Ref) bool { return r.get(ref)&1 == 1 }

// offsetBy returns the reference n registers further on.
func offsetBy(ref regmap.Ref, n int) regmap.Ref {
	ref.Address += 4 * uint32(n)
	return ref
}
