package image

import "bytes"

// cursor reads the byte streams of __LINKEDIT. Past the end it gives zeros and sets failed.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data, c.failed = nil, true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

// uleb reads a LEB128 number. Unlike binary.Uvarint it takes the ten-byte form
// of a negative signed one.
func (c *cursor) uleb() (value uint64) {
	for shift := 0; shift < 70; shift += 7 {
		b := c.byte()
		if value |= uint64(b&0x7f) << shift; b < 0x80 {
			return value
		}
	}
	c.data, c.failed = nil, true
	return 0
}

func (c *cursor) string() []byte {
	text, rest, found := bytes.Cut(c.data, []byte{0})
	c.data, c.failed = rest, c.failed || !found
	return text
}
