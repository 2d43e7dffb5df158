package tensor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Unknown is the size of an axis that is not fixed: MIL's "?".
const Unknown = -1

// maxCount keeps a count, multiplied by any element width in bits, inside an int.
const maxCount = 1 << 56

// Shape is the size of each axis. A scalar has none.
type Shape []int

// ParseShape reads a shape written as 1x3x8x8, 1,3,8,8 or [1, 3, 8, 8].
func ParseShape(text string) (Shape, error) {
	inner := strings.Trim(strings.TrimSpace(text), "[]()")
	inner = strings.NewReplacer("x", ",", "X", ",", "×", ",").Replace(inner)
	var shape Shape
	for field := range strings.SplitSeq(inner, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || size < 0 {
			return nil, fmt.Errorf("%q is not a shape: want sizes joined by x, such as 1x3x8x8", text)
		}
		shape = append(shape, size)
	}
	return shape, nil
}

// Count returns the number of elements. It reports false if an axis is
// Unknown or the product is too large to be the size of anything.
func (s Shape) Count() (int, bool) {
	if !s.IsFixed() {
		return 0, false
	}
	if slices.Contains(s, 0) {
		return 0, true
	}
	count := 1
	for _, size := range s {
		if size > maxCount/count {
			return 0, false
		}
		count *= size
	}
	return count, true
}

// IsFixed reports whether every axis has a known size.
func (s Shape) IsFixed() bool {
	return !slices.ContainsFunc(s, func(size int) bool { return size < 0 })
}

// Equal reports whether the shapes are the same, Unknown axes included.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// Matches reports whether the shapes could be the same: an Unknown axis matches any size.
func (s Shape) Matches(other Shape) bool {
	return slices.EqualFunc(s, other, func(a, b int) bool { return a == b || a < 0 || b < 0 })
}

// String spells the shape as MIL does: [1, ?, 8].
func (s Shape) String() string { return s.join("?", ", ") }

// MarshalJSON writes Unknown axes as null.
func (s Shape) MarshalJSON() ([]byte, error) { return []byte(s.join("null", ",")), nil }

// UnmarshalJSON reads null axes as Unknown.
func (s *Shape) UnmarshalJSON(data []byte) error {
	var sizes []*int
	if err := json.Unmarshal(data, &sizes); err != nil {
		return err
	}
	*s = nil
	for _, size := range sizes {
		if size == nil {
			size = new(Unknown)
		}
		*s = append(*s, *size)
	}
	return nil
}

func (s Shape) join(unknown, separator string) string {
	sizes := make([]string, len(s))
	for i, size := range s {
		sizes[i] = unknown
		if size >= 0 {
			sizes[i] = strconv.Itoa(size)
		}
	}
	return "[" + strings.Join(sizes, separator) + "]"
}
