package mil

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/anetool/anetool/pkg/tensor"
)

func isTypeName(word string) bool {
	_, ok := tensor.ParseDType(word)
	return ok || word == "tensor_buffer" || slices.Contains(kindNames[:], word)
}

func (p *parser) typ() Type { return p.typeNamed(p.name("a type")) }

// typeNamed reads the rest of the type whose first word has been read.
func (p *parser) typeNamed(pos Pos, word string) Type {
	switch word {
	case "tensor":
		return p.tensorType()
	case "tensor_buffer":
		return p.bufferType()
	case "state":
		return p.container(KindState, 1)
	case "list":
		return p.container(KindList, 1)
	case "dict":
		return p.container(KindDict, 2)
	case "tuple":
		return p.container(KindTuple, 0)
	}
	if p.tok == '<' {
		p.fail(pos, "unknown type "+quote(word), "the types that take <...> are tensor, tensor_buffer, state, list, dict and tuple")
	}
	return Type{DType: p.dtypeNamed(pos, word), Bare: true}
}

// dtypeNamed reads on after an unknown name, so that the statement still declares its results.
func (p *parser) dtypeNamed(pos Pos, word string) tensor.DType {
	dtype, ok := tensor.ParseDType(word)
	if !ok && !p.failed() {
		p.report(pos, "unknown type "+quote(word), dtypeAdvice(word))
	}
	return dtype
}

func dtypeAdvice(word string) string {
	switch word {
	case "float16", "half", "f16":
		return "write fp16"
	case "float32", "float", "f32":
		return "write fp32"
	case "int", "i32":
		return "write int32"
	}
	return "element types are spelt fp16, fp32, int32, int8, uint8, bool, string and so on"
}

// tensorType remembers the spellings that it has read: a model repeats a few, and they are most of its tokens.
func (p *parser) tensorType() Type {
	const longest, most = 64, 1024
	ahead := p.src[p.start:min(p.start+longest, len(p.src))]
	spelling := ahead[:strings.IndexByte(ahead, '>')+1]
	if known, ok := p.tensorTypes[spelling]; ok && !p.failed() {
		p.end = p.start + len(spelling)
		p.scan()
		return Type{DType: known.DType, Shape: p.sizes.clone(&p.spent, known.Shape)}
	}
	earlier := len(p.errs)
	p.expect('<')
	t := Type{DType: p.dtypeNamed(p.name("an element type"))}
	p.expect(',')
	t.Shape = p.shape()
	p.expect('>')
	if !p.failed() && len(p.errs) == earlier && len(p.tensorTypes) < most && spelling != "" && !strings.ContainsAny(spelling, "/\n") {
		p.tensorTypes[spelling] = &Type{DType: t.DType, Shape: t.Shape}
	}
	return t
}

func (p *parser) bufferType() Type {
	field := func(name string) {
		p.expect(',')
		p.keyword(name)
		p.expect('=')
	}
	p.expect('<')
	t := Type{DType: p.dtypeNamed(p.name("an element type")), Buffer: p.buffers.one(&p.spent)}
	field("shape")
	t.Shape = p.shape()
	field("strides")
	t.Buffer.Strides = p.sizeList()
	field("interleave_factors")
	t.Buffer.Interleave = p.sizeList()
	p.expect('>')
	return t
}

func (p *parser) shape() tensor.Shape {
	pos := p.pos()
	shape := tensor.Shape(p.sizeList())
	if _, ok := shape.Count(); !ok && shape.IsFixed() {
		p.report(pos, "shape "+shape.String()+" is over the limit of 2^56 elements", "")
	}
	return shape
}

func (p *parser) sizeList() []int {
	p.expect('[')
	var sizes [maxRank]int
	rank := 0
	for ; p.more(rank, ']'); rank++ {
		if rank == maxRank {
			p.fail(p.pos(), fmt.Sprintf("the tensor is over the limit of %d axes", maxRank), "")
			break
		}
		sizes[rank] = p.size()
	}
	return p.sizes.clone(&p.spent, sizes[:rank])
}

func (p *parser) size() int {
	if p.accept('?') {
		return tensor.Unknown
	}
	size, err := strconv.Atoi(p.text())
	if p.tok != tokNumber || err != nil || size < 0 {
		p.unexpected(`a size or "?"`)
		return 0
	}
	p.next()
	return size
}

// container reads the member types of a kind that has a fixed number of them, or any number if that is 0.
func (p *parser) container(kind Kind, members int) Type {
	p.enter()
	defer p.leave()
	p.expect('<')
	mark := p.types.mark()
	for i := 0; members == 0 && p.more(i, '>'); i++ {
		p.types.push(&p.spent, p.typ())
	}
	for i := range members {
		if i > 0 {
			p.expect(',')
		}
		p.types.push(&p.spent, p.typ())
	}
	t := Type{Kind: kind, Elems: p.types.take(&p.spent, mark)}
	if kind == KindList {
		p.expect(',')
		t.Length = p.size()
	}
	if members > 0 {
		p.expect('>')
	}
	return t
}
