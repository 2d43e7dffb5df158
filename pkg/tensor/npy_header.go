package tensor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

type npyHeader struct {
	dtype                   DType
	shape                   Shape
	bigEndian, fortranOrder bool
	size                    int // bytes before the data
}

func readNPYHeader(r io.Reader) (*npyHeader, error) {
	h := &npyHeader{}
	read := func(n int) ([]byte, error) {
		part := make([]byte, n)
		got, err := io.ReadFull(r, part)
		h.size += got
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("cut off at byte %d, inside the .npy header", h.size)
		}
		return part, err
	}
	start, err := read(len(npyMagic) + 2)
	if err != nil {
		return nil, err
	}
	if string(start[:len(npyMagic)]) != npyMagic {
		return nil, fmt.Errorf("not a .npy file: it starts with %q, want %q", start[:len(npyMagic)], npyMagic)
	}
	lengthSize := 4
	switch version := start[len(npyMagic)]; version {
	case 1:
		lengthSize = 2
	case 2, 3:
	default:
		return nil, fmt.Errorf(".npy version %d is not known: want 1, 2 or 3", version)
	}
	lengthBytes, err := read(lengthSize)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(append(lengthBytes, 0, 0))
	if length > maxNPYHeader {
		return nil, fmt.Errorf("the .npy header claims %d bytes, over the limit of %d", length, maxNPYHeader)
	}
	dict, err := read(int(length))
	if err != nil {
		return nil, err
	}
	return h, h.parse(string(dict))
}

// parse reads the Python dictionary that describes the array.
func (h *npyHeader) parse(dict string) error {
	dict = strings.ReplaceAll(strings.Join(strings.Fields(dict), ""), `"`, `'`)
	after := func(key string) string {
		_, value, _ := strings.Cut(dict, "'"+key+"':")
		return value
	}
	if strings.HasPrefix(after("descr"), "[") {
		return errors.New("the array holds records: save one plain array of numbers")
	}
	descr, hasDescr := between(after("descr"), "'", "'")
	sizes, hasShape := between(after("shape"), "(", ")")
	h.fortranOrder = strings.HasPrefix(after("fortran_order"), "True")
	if !hasDescr || !hasShape || !h.fortranOrder && !strings.HasPrefix(after("fortran_order"), "False") {
		return fmt.Errorf("the .npy header %.80q lacks one of descr, fortran_order and shape", dict)
	}
	if err := h.parseType(descr); err != nil {
		return err
	}
	for field := range strings.FieldsFuncSeq(sizes, func(r rune) bool { return r == ',' }) {
		size, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || size < 0 || len(h.shape) == maxNPYRank {
			return fmt.Errorf("the .npy header has the shape (%.80s): want up to %d sizes", sizes, maxNPYRank)
		}
		h.shape = append(h.shape, size)
	}
	return nil
}

func (h *npyHeader) parseType(descr string) error {
	code := strings.TrimLeft(descr, "<>|=")
	h.bigEndian = strings.HasPrefix(descr, ">")
	if i := slices.Index(npyCodes[:], code); code != "" && i >= 0 {
		h.dtype = DType(i)
		return nil
	}
	if strings.HasPrefix(code, "O") {
		return errors.New("the array holds pickled Python objects: save one plain array of numbers")
	}
	return fmt.Errorf("the array has NumPy type %.20q: want float16, float32, float64, an integer type or bool", descr)
}

func between(text, open, end string) (string, bool) {
	text, opened := strings.CutPrefix(text, open)
	inner, _, ended := strings.Cut(text, end)
	return inner, opened && ended
}
