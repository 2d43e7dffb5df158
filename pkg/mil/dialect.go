package mil

import (
	"strconv"
	"strings"

	"github.com/anetool/anetool/pkg/tensor"
)

// The two dialects. coremlc writes 1.0 up to opset ios17, and 1.3 from ios18 (VERIFIED).
const (
	olderDialect = "1.0"
	newerDialect = "1.3"
)

// dialectFor takes an opset that it does not know to be a new one.
func dialectFor(opset string) string {
	if release, err := strconv.Atoi(strings.TrimPrefix(opset, "ios")); err == nil && release < 18 {
		return olderDialect
	}
	return newerDialect
}

// spelt returns a copy of t whose scalars are all bare, or none are.
func (t Type) spelt(bare bool) Type {
	t.Bare = bare && t.Kind == KindTensor && len(t.Shape) == 0
	elems := t.Elems
	t.Elems = nil
	for _, elem := range elems {
		t.Elems = append(t.Elems, elem.spelt(bare))
	}
	return t
}

func (l *Literal) spelt(bare bool) *Literal {
	out := *l
	out.Type = l.Type.spelt(bare)
	if l.Blob != nil {
		out.Blob = &BlobRef{l.Blob.Path, l.Blob.Offset, bare}
	}
	return &out
}

func dictType(key, value Type) Type { return Type{Kind: KindDict, Elems: []Type{key, value}} }

// stringDict makes a dict<string, string> of keys and values in turn.
func stringDict(entries ...string) *Literal {
	dict := &Literal{Type: dictType(TensorType(tensor.String), TensorType(tensor.String))}
	for _, entry := range entries {
		dict.Elems = append(dict.Elems, String(entry).Literal)
	}
	return dict
}
