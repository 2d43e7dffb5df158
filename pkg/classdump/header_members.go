package classdump

import (
	"bytes"
	"slices"
	"strings"

	"github.com/anetool/anetool/pkg/classdump/internal/typeenc"
)

// memberWriter writes the members of one class, category or protocol.
type memberWriter struct {
	*headers
	required, optional *bytes.Buffer
	// written is needed because a class lists a property again for each protocol that declares it.
	written map[memberKey]bool
	// accessed has the type of the property behind each getter and setter. A
	// method's own encoding says only "id", which clang takes as a mismatch.
	accessed map[memberKey]*typeenc.Type
}

// finish writes the members after the opening line in b, and ends the declaration.
func (h *headers) finish(b *bytes.Buffer, m Members, isProtocol bool) []byte {
	b.WriteByte('\n')
	if m.Partial {
		b.WriteString("// Some members could not be read.\n")
	}
	count := len(m.Properties) + len(m.ClassMethods) + len(m.InstanceMethods)
	w := memberWriter{h, b, b, make(map[memberKey]bool, count), make(map[memberKey]*typeenc.Type, 2*len(m.Properties))}
	if isProtocol {
		w.optional = &bytes.Buffer{}
	}
	for _, property := range m.Properties {
		w.property(property)
	}
	for _, method := range m.ClassMethods {
		w.method("+ ", ClassMethodMember, method)
	}
	for _, method := range m.InstanceMethods {
		w.method("- ", InstanceMethodMember, method)
	}
	if isProtocol && w.optional.Len() > 0 {
		b.WriteString("@optional\n")
		b.Write(w.optional.Bytes())
	}
	b.WriteString("@end\n")
	return b.Bytes()
}

func (w memberWriter) write(key memberKey, optional bool, declaration string) {
	out := w.required
	if optional {
		out = w.optional
	}
	w.written[key] = true
	out.WriteString(declaration)
	out.WriteString(";\n")
}

func (w memberWriter) property(property Property) {
	key := memberKey{property.kind(), property.Name}
	if w.written[key] {
		return
	}
	decoded, name := property.decode(), identifier(property.Name)
	accessors := map[string]string{"getter": name, "setter": "set" + strings.ToUpper(name[:1]) + name[1:] + ":"}
	for i, modifier := range decoded.Modifiers {
		if role, selector, ok := strings.Cut(modifier, "="); ok {
			accessors[role] = selectorName(selector)
			decoded.Modifiers[i] = role + "=" + accessors[role]
		}
	}
	if decoded.Type.Kind == typeenc.Unknown { // only an object can be copied, retained or weak
		decoded.Modifiers = slices.DeleteFunc(decoded.Modifiers, func(modifier string) bool {
			return modifier == "copy" || modifier == "retain" || modifier == "weak"
		})
	}
	kind := InstanceMethodMember
	if property.OfClass {
		kind = ClassMethodMember
	}
	for _, selector := range accessors {
		w.accessed[memberKey{kind, selector}] = decoded.Type
	}
	w.types.note(decoded.Type)
	w.write(key, property.Optional, declareProperty(w.types.printer, name, decoded))
}

func (w memberWriter) method(sign string, kind MemberKind, method Method) {
	key := memberKey{kind, method.Selector}
	if w.written[key] {
		return
	}
	signature := w.decoder.signature(method)
	if t := w.accessed[key]; t != nil && t.IsObject() {
		switch {
		case len(signature.Params) == 0 && signature.Result.IsObject():
			signature.Result = t
		case len(signature.Params) == 1 && signature.Params[0].IsObject():
			signature.Params = []*typeenc.Type{t}
		}
	}
	w.types.note(signature.Result)
	for _, param := range signature.Params {
		w.types.note(param)
	}
	selector := selectorName(method.Selector)
	if strings.HasPrefix(method.Selector, ".") { // the compiler's own, such as .cxx_destruct
		sign, selector = "// "+sign, "."+selector[1:]
	}
	w.write(key, method.Optional, w.types.printer.Method(sign, selector, signature))
}
