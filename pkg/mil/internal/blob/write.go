package blob

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/anetool/anetool/pkg/tensor"
)

// Writer lays out a weight file. It refers to the tensors' data and does not copy it.
type Writer struct {
	tensors []*tensor.Tensor
	end     uint64
}

// Add appends t, which must be valid and of a type that a file Holds, and returns its record's offset.
func (w *Writer) Add(t *tensor.Tensor) uint64 {
	offset := aligned(w.Size())
	w.tensors = append(w.tensors, t)
	w.end = offset + Unit + uint64(len(t.Data))
	return offset
}

// Len is the number of tensors.
func (w *Writer) Len() int { return len(w.tensors) }

// Size is the size of the file, which ends at its last byte of data.
func (w *Writer) Size() uint64 { return max(w.end, Unit) }

// Write writes the file to out.
func (w *Writer) Write(out io.Writer) error {
	le := binary.LittleEndian
	var header [Unit]byte
	le.PutUint32(header[:], uint32(len(w.tensors)))
	le.PutUint32(header[4:], version)
	if _, err := out.Write(header[:]); err != nil {
		return err
	}
	end := uint64(Unit)
	for _, t := range w.tensors {
		offset := aligned(end)
		padded := make([]byte, offset-end+Unit)
		record := padded[offset-end:]
		le.PutUint32(record, sentinel)
		le.PutUint32(record[4:], uint32(slices.Index(dtypes[:], t.DType)))
		le.PutUint64(record[8:], uint64(len(t.Data)))
		le.PutUint64(record[16:], offset+Unit)
		le.PutUint64(record[24:], uint64(8*len(t.Data)-t.Len()*t.DType.Bits())) // unused bits of the last byte
		for _, part := range [][]byte{padded, t.Data} {
			if _, err := out.Write(part); err != nil {
				return err
			}
		}
		end = offset + Unit + uint64(len(t.Data))
	}
	return nil
}

func aligned(offset uint64) uint64 { return (offset + Unit - 1) &^ (Unit - 1) }
