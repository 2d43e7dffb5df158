package mil

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/anetool/anetool/pkg/tensor"
)

// parseElement returns the stored bits of one number or boolean.
func parseElement(dtype tensor.DType, text string) (uint64, bool) {
	switch {
	case dtype.IsFloat():
		return parseFloat(dtype, text)
	case dtype.IsSigned():
		v, err := strconv.ParseInt(text, 10, dtype.Bits())
		return uint64(v), err == nil
	case dtype.IsInt():
		v, err := strconv.ParseUint(text, 10, dtype.Bits())
		return v, err == nil
	case dtype == tensor.Bool && text == "true":
		return 1, true
	}
	return 0, dtype == tensor.Bool && text == "false"
}

func parseFloat(dtype tensor.DType, text string) (uint64, bool) {
	width := 64
	if dtype == tensor.FP32 {
		width = 32 // by way of 64 bits it would round twice
	}
	if text == "-nan" {
		text = "nan"
	}
	v, err := strconv.ParseFloat(text, width)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, false
	}
	var stored [8]byte
	(&tensor.Tensor{DType: dtype, Data: stored[:]}).Set(0, v)
	return binary.LittleEndian.Uint64(stored[:]), true
}

// isDecimal reports whether a valid float is spelt in decimal digits.
func isDecimal(text string) bool {
	if text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	return !startsName(text[0]) && (len(text) < 2 || text[1]|0x20 != 'x')
}

// appendBits adds element i, of the given width, to a little-endian bit stream.
func appendBits(data []byte, i, width int, bits uint64) []byte {
	if width >= 8 {
		return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+width/8]
	}
	shift := i * width % 8
	if shift == 0 {
		data = append(data, 0)
	}
	bits = bits & (1<<width - 1) << shift
	data[len(data)-1] |= byte(bits)
	if shift+width > 8 {
		data = append(data, byte(bits>>8))
	}
	return data
}

// appendElement spells element i as coremlc does.
func appendElement(text []byte, t *tensor.Tensor, i int) []byte {
	switch {
	case t.DType.IsFloat():
		return appendHexFloat(text, t.At(i))
	case t.DType == tensor.Bool:
		return strconv.AppendBool(text, t.At(i) != 0)
	case t.DType == tensor.UInt64:
		return strconv.AppendUint(text, binary.LittleEndian.Uint64(t.Data[8*i:]), 10)
	case t.DType == tensor.Int64:
		return strconv.AppendInt(text, int64(binary.LittleEndian.Uint64(t.Data[8*i:])), 10)
	}
	return strconv.AppendInt(text, int64(t.At(i)), 10)
}

// appendHexFloat writes the shortest C99 hexadecimal form, such as 0x1.8p-3.
func appendHexFloat(text []byte, v float64) []byte {
	switch {
	case math.IsNaN(v):
		return append(text, "nan"...)
	case math.IsInf(v, 1):
		return append(text, "inf"...)
	case math.IsInf(v, -1):
		return append(text, "-inf"...)
	}
	text = strconv.AppendFloat(text, v, 'x', -1, 64)
	// Go pads the exponent to two digits; C does not.
	if n := len(text); text[n-4] == 'p' && text[n-2] == '0' {
		text = append(text[:n-2], text[n-1])
	}
	return text
}

// spellings hands out the numbers of a Literal's Written text in order.
type spellings struct{ scanner }

// next returns the author's spelling of element i, or "" if it no longer gives the stored value.
func (s *spellings) next(t *tensor.Tensor, i int) string {
	if s.src == "" || !t.DType.IsFloat() {
		return ""
	}
	for s.scan(); strings.IndexByte("[],", byte(s.tok)) >= 0; {
		s.scan()
	}
	size := t.DType.Bytes(1)
	var stored [8]byte
	copy(stored[:], t.Data[i*size:(i+1)*size])
	if bits, ok := parseFloat(t.DType, s.text()); !ok || bits != binary.LittleEndian.Uint64(stored[:]) {
		return ""
	}
	return s.text()
}
