package mil

import (
	"slices"
	"strconv"

	"github.com/anetool/anetool/pkg/tensor"
)

// Kind is the sort of a Type.
type Kind uint8

// The kinds of type. A scalar is a tensor with no axes.
const (
	KindTensor Kind = iota
	KindState
	KindList
	KindDict
	KindTuple
)

var kindNames = [...]string{"tensor", "state", "list", "dict", "tuple"}

// Type is the type of a variable or a literal.
type Type struct {
	Kind Kind
	// DType and Shape describe a tensor; they are zero for other kinds.
	DType tensor.DType
	// Bare spells a scalar as fp16, as dialect 1.3 does, and not as
	// tensor<fp16, []>. The two are the same type.
	Bare  bool
	Shape tensor.Shape
	// Elems is what a state or a list holds, a dict's key and value, or a tuple's members.
	Elems []Type
	// Length is a list's length, or tensor.Unknown.
	Length int
	// Buffer is set if a tensor is declared as a tensor_buffer.
	Buffer *Buffer
}

// Buffer is the memory layout of a tensor_buffer, with which programs written for
// the ANE itself describe their surfaces. Core ML's converters do not write it.
type Buffer struct {
	Strides    []int // in elements
	Interleave []int
}

// TensorType returns the type of a tensor, or of a scalar if shape is empty.
func TensorType(dtype tensor.DType, shape ...int) Type {
	return Type{DType: dtype, Shape: shape}
}

// StateType returns the type of a state that holds elem.
func StateType(elem Type) Type { return Type{Kind: KindState, Elems: []Type{elem}} }

// ListType returns the type of a list of elem. The length may be tensor.Unknown.
func ListType(elem Type, length int) Type {
	return Type{Kind: KindList, Elems: []Type{elem}, Length: length}
}

// Elem returns what a state or a list holds, and any other type unchanged.
func (t Type) Elem() Type {
	if (t.Kind == KindState || t.Kind == KindList) && len(t.Elems) == 1 {
		return t.Elems[0]
	}
	return t
}

// Equal reports whether the types are the same, however they are spelt or laid out in memory.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.DType == other.DType && t.Length == other.Length &&
		t.Shape.Equal(other.Shape) && slices.EqualFunc(t.Elems, other.Elems, Type.Equal)
}

// String spells the type as MIL does.
func (t Type) String() string { return string(t.appendTo(nil)) }

func (t Type) appendTo(text []byte) []byte {
	if t.Kind == KindTensor && t.Bare && len(t.Shape) == 0 {
		return append(text, t.DType.String()...)
	}
	if t.Buffer != nil {
		text = append(append(text, "tensor_buffer<"...), t.DType.String()...)
		text = appendSizes(append(text, ", shape="...), t.Shape)
		text = appendSizes(append(text, ", strides="...), t.Buffer.Strides)
		return append(appendSizes(append(text, ", interleave_factors="...), t.Buffer.Interleave), '>')
	}
	text = append(append(text, kindNames[t.Kind]...), '<')
	if t.Kind == KindTensor {
		text = append(append(text, t.DType.String()...), ", "...)
		return append(appendSizes(text, t.Shape), '>')
	}
	for i, elem := range t.Elems {
		text = elem.appendTo(appendComma(text, i))
	}
	if t.Kind == KindList {
		text = appendSize(append(text, ", "...), t.Length)
	}
	return append(text, '>')
}

func appendSizes(text []byte, sizes []int) []byte {
	text = append(text, '[')
	for i, size := range sizes {
		text = appendSize(appendComma(text, i), size)
	}
	return append(text, ']')
}

func appendSize(text []byte, size int) []byte {
	if size < 0 {
		return append(text, '?')
	}
	return strconv.AppendInt(text, int64(size), 10)
}

// appendComma separates item i of a list from the one before it.
func appendComma(text []byte, i int) []byte {
	if i > 0 {
		return append(text, ", "...)
	}
	return text
}
