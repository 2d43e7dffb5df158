package typeenc

import (
	"cmp"
	"strings"
)

// Property is the decoded attribute string of a property.
type Property struct {
	Type      *Type
	Modifiers []string // as in source: "nonatomic", "copy", "getter=isReady"
	Ivar      string
	Dynamic   bool
	Optional  bool // in a protocol
}

// ParseProperty decodes attributes such as `T@"NSURL",R,N,V_url`. Even with an
// error, the result has whatever could be decoded.
func ParseProperty(attributes string) (Property, error) {
	p := newParser(attributes)
	property := Property{Type: &Type{}}
	// The type is parsed, not split off, since a C++ name has commas of its own.
	if p.accept('T') && p.peek() != ',' {
		if t := p.parseType(false); p.err == nil {
			property.Type = t
		}
	}
	var atomicity, ownership, access, getter, setter string
	for attribute := range strings.SplitSeq(p.text[p.pos:], ",") {
		if attribute == "" {
			continue
		}
		switch value := attribute[1:]; attribute[0] {
		case 'N':
			atomicity = "nonatomic"
		case 'C':
			ownership = "copy"
		case '&':
			ownership = cmp.Or(ownership, "retain")
		case 'W':
			ownership = "weak"
		case 'R':
			access = "readonly"
		case 'G':
			getter = "getter=" + value
		case 'S':
			setter = "setter=" + value
		case 'V':
			property.Ivar = value
		case 'D':
			property.Dynamic = true
		case '?':
			property.Optional = true
		}
	}
	for _, modifier := range []string{atomicity, access, ownership, getter, setter} {
		if modifier != "" {
			property.Modifiers = append(property.Modifiers, modifier)
		}
	}
	return property, p.err
}
