package classdump

import (
	"cmp"
	"strings"

	"github.com/anetool/anetool/pkg/classdump/internal/typeenc"
)

// decoder decodes type encodings. One that cannot be decoded stays raw, with an
// unknown type: compilers write such encodings into sound files.
type decoder struct {
	signatures map[string]typeenc.Signature // a library has few different ones
}

func (d *decoder) signature(m Method) typeenc.Signature {
	encoding := cmp.Or(m.ExtendedEncoding, valueOr(m.Encoding, ""))
	signature, ok := d.signatures[encoding]
	if !ok {
		signature, _ = typeenc.ParseMethod(encoding)
		if d.signatures == nil {
			d.signatures = map[string]typeenc.Signature{}
		}
		d.signatures[encoding] = signature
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
		p := &m.Properties[i]
		decoded := p.decode()
		p.Type, p.Attributes = typeName(decoded.Type), decoded.Modifiers
		p.Ivar, p.Dynamic, p.Optional = decoded.Ivar, decoded.Dynamic, decoded.Optional
		p.Declaration = declareProperty(typeenc.Printer{}, p.Name, decoded)
	}
}

func (d *decoder) method(sign string, m *Method) {
	signature := d.signature(*m)
	m.ReturnType = typeName(signature.Result)
	m.ArgumentTypes = make([]*string, len(signature.Params))
	for i, param := range signature.Params {
		m.ArgumentTypes[i] = typeName(param)
	}
	m.Signature = sign + typeenc.Printer{}.Method(m.Selector, signature)
}

func (v *Ivar) describe() {
	t := v.decode()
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
