package dyldcache

import (
	"errors"
	"fmt"
	"math/bits"
)

// slideInfo says where the pointers of a mapping are. Those of one page form a
// chain: each holds, in its spare bits, the distance to the next.
type slideInfo struct {
	file      *file
	version   uint32
	pageSize  uint64
	pageCount uint64
	starts    uint64 // file offset of one 16-bit entry for each page
	valueAdd  uint64

	// Version 2 only.
	extras, extraCount uint64 // further chains, for pages that need several
	deltaMask          uint64
}

const (
	noChain = 0xffff // versions 3 and 5

	v2NoChain   = 0x4000
	v2UseExtras = 0x8000 // in starts
	v2LastExtra = 0x8000 // in extras
	v2ValueMask = 0x3fff
	v2Unit      = 4
)

func (f *file) slideInfo(offset uint64) (*slideInfo, error) {
	header, err := f.read("slide info", offset, 24)
	if err != nil {
		return nil, err
	}
	field := func(at int) uint64 { return uint64(le.Uint32(header[at:])) }
	s := &slideInfo{file: f, version: le.Uint32(header), pageSize: field(4)}
	switch s.version {
	case 2:
		values, err := f.read("slide info", offset+24, 16)
		if err != nil {
			return nil, err
		}
		s.starts, s.pageCount = offset+field(8), field(12)
		s.extras, s.extraCount = offset+field(16), field(20)
		s.deltaMask, s.valueAdd = le.Uint64(values), le.Uint64(values[8:])
		if s.deltaMask == 0 || s.deltaMask%v2Unit != 0 {
			return nil, fmt.Errorf("slide info has the bad mask %#x", s.deltaMask)
		}
	case 3, 5:
		s.starts, s.pageCount, s.valueAdd = offset+24, field(8), le.Uint64(header[16:])
	default:
		return nil, fmt.Errorf("slide info has version %d; versions 2, 3 and 5 are known", s.version)
	}
	if s.pageSize != 4<<10 && s.pageSize != 16<<10 {
		return nil, fmt.Errorf("slide info has the bad page size %d", s.pageSize)
	}
	if s.starts+2*s.pageCount > f.size || s.extras+2*s.extraCount > f.size {
		return nil, errors.New("slide info is cut off or damaged: its tables end beyond the file")
	}
	return s, nil
}

// rebase replaces each pointer of the page with its plain address.
func (s *slideInfo) rebase(page []byte, index uint64) error {
	if index >= s.pageCount {
		return nil
	}
	start, err := s.entry(s.starts, index)
	switch {
	case err != nil:
		return err
	case s.version != 2:
		if start != noChain {
			s.rebaseChain(page, start)
		}
	case start&v2UseExtras != 0:
		return s.rebaseExtras(page, start&v2ValueMask)
	case start != v2NoChain:
		s.rebaseChain(page, start*v2Unit)
	}
	return nil
}

func (s *slideInfo) rebaseExtras(page []byte, first uint64) error {
	for i := first; i < min(s.extraCount, first+s.pageSize/8); i++ {
		extra, err := s.entry(s.extras, i)
		if err != nil {
			return err
		}
		s.rebaseChain(page, extra&v2ValueMask*v2Unit)
		if extra&v2LastExtra != 0 {
			return nil
		}
	}
	return errors.New("slide info has a list of chains with no end")
}

func (s *slideInfo) entry(table, index uint64) (uint64, error) {
	b, err := s.file.read("slide info", table+2*index, 2)
	if err != nil {
		return 0, err
	}
	return uint64(le.Uint16(b)), nil
}

func (s *slideInfo) rebaseChain(page []byte, at uint64) {
	for at+8 <= uint64(len(page)) {
		target, next := s.decode(le.Uint64(page[at:]))
		le.PutUint64(page[at:], target)
		if next == 0 || next > s.pageSize {
			return
		}
		at += next
	}
}

// decode splits a stored pointer into its target and the bytes to the next one.
func (s *slideInfo) decode(raw uint64) (target, next uint64) {
	switch s.version {
	case 2:
		if target = raw &^ s.deltaMask; target != 0 {
			target += s.valueAdd
		}
		return target, raw & s.deltaMask >> bits.TrailingZeros64(s.deltaMask) * v2Unit
	case 3:
		next = raw >> 51 & 0x7ff * 8
		if authenticated := raw>>63 != 0; authenticated {
			return s.valueAdd + raw&(1<<32-1), next
		}
		return raw & (1<<43 - 1), next
	default:
		return s.valueAdd + raw&(1<<34-1), raw >> 52 & 0x7ff * 8
	}
}
