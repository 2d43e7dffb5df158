package image

import (
	"encoding/binary"
	"errors"
	"io"
)

var le = binary.LittleEndian

var errTooMuch = errors.New("the image's tables are too large, or refer to each other without end")

// minCharge makes many small reads count as well as a few large ones.
const minCharge = 64

// reader stands between go-macho and the bytes. It stops go-macho once that
// has read its allowance, and can show it a list header that is not there.
type reader struct {
	source    io.ReaderAt
	allowance int64

	// go-macho gives up a whole list for one bad entry, so each entry is shown
	// to it as a list of one: header replaces the 8 bytes before the entry.
	header   []byte
	headerAt int64
}

func (r *reader) ReadAt(p []byte, off int64) (int, error) {
	if r.allowance -= int64(max(len(p), minCharge)); r.allowance < 0 {
		return 0, errTooMuch
	}
	if off == r.headerAt && len(p) == listHeaderSize && r.header != nil {
		n := copy(p, r.header)
		r.header = nil
		return n, nil
	}
	return r.source.ReadAt(p, off)
}

// addressReader is go-macho's view of a shared cache, where an offset is an address.
type addressReader struct{ *io.SectionReader }

func (r addressReader) SeekToAddr(addr uint64) error {
	_, err := r.Seek(int64(addr), io.SeekStart)
	return err
}

func (r addressReader) ReadAtAddr(p []byte, addr uint64) (int, error) {
	return r.ReadAt(p, int64(addr))
}
