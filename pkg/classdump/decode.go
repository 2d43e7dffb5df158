package classdump

import (
	"cmp"
	"strings"

	"github.com/anetool/anetool/pkg/classdump/internal/typeenc"
)

// maxTypes bounds the types, nested ones included, in a dump: one byte of an
// encoding, or one colon of a selector, can take a hundred once decoded.
const maxTypes = 1_000_000

// decoder decodes type encodings. One that cannot be decoded stays raw, with an
// unknown type: compilers write such encodings into sound files.
type decoder struct {
	signatures map[string]typeenc.Signature // a library has few different ones
	types      int
}

func (d *decoder) count(t *typeenc.Type) { t.Walk(func(*typeenc.Type) { d.types++ }) }

func (d *decoder) spent() bool { return d.types > maxTypes }

func (d *decoder) signature(m Method) typeenc.Signature {
	encoding := cmp.Or(m.ExtendedEncoding, valueOr(m.Encoding, ""))
	signature, ok := d.signatures[encoding]
	if !ok {
		signature, _ = typeenc.ParseMethod(encoding)
		if d.signatures == nil {
			d.signatures = map[string]typeenc.Signature{}
		}
		d.signatures[encoding] = signature
		for _, param := range signature.Params { // they are kept even if they fit no selector
			d.count(param)
		}
	}
	return signature.For(m.Selector)
}

func (d *decoder) members(m *Members) {
	for i := range m.InstanceMethods {
		d.method("- ", &m.InstanceMethods[i])
	}
	for i := range m.ClassMethods {
		d.method("+ ", &m.ClassMethods[i])
	}
	for i := range m.Properties {
		d.property(&m.Properties[i])
	}
}

func (d *decoder) property(p *Property) {
	if d.spent() {
		return
	}
	decoded := p.decode()
	d.count(decoded.Type)
	p.Type, p.Attributes = typeName(decoded.Type), decoded.Modifiers
	p.Ivar, p.Dynamic, p.Optional = decoded.Ivar, decoded.Dynamic, decoded.Optional
	p.Declaration = declareProperty(typeenc.Printer{}, p.Name, decoded)
}

func (d *decoder) method(sign string, m *Method) {
	if d.types += strings.Count(m.Selector, ":"); d.spent() {
		return
	}
	signature := d.signature(*m)
	m.ReturnType = typeName(signature.Result)
	m.ArgumentTypes = make([]*string, len(signature.Params))
	d.count(signature.Result)
	for i, param := range signature.Params {
		d.count(param)
		m.ArgumentTypes[i] = typeName(param)
	}
	m.Signature = typeenc.Printer{}.Method(sign, m.Selector, signature)
}

func (d *decoder) ivar(v *Ivar) {
	if d.spent() {
		return
	}
	t := v.decode()
	d.count(t)
	v.Type, v.Declaration = typeName(t), typeenc.Printer{}.Declare(t, v.Name)
}

func (v *Ivar) decode() *typeenc.Type {
	t, _ := typeenc.Parse(valueOr(v.Encoding, ""))
	return t
}

func (p Property) decode() typeenc.Property {
	decoded, _ := typeenc.ParseProperty(valueOr(p.Encoding, ""))
	if p.OfClass {
		decoded.Modifiers = append([]string{"class"}, decoded.Modifiers...)
	}
	return decoded
}

func declareProperty(printer typeenc.Printer, name string, p typeenc.Property) string {
	modifiers := ""
	if len(p.Modifiers) > 0 {
		modifiers = "(" + strings.Join(p.Modifiers, ", ") + ") "
	}
	return "@property " + modifiers + printer.Declare(p.Type, name)
}

func typeName(t *typeenc.Type) *string {
	if t.Kind == typeenc.Unknown {
		return nil
	}
	return new(t.Passing + t.String())
}
