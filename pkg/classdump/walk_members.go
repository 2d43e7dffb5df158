package classdump

import (
	"fmt"
	"iter"

	"github.com/anetool/anetool/pkg/classdump/internal/image"
)

// usualListLength caps what is allocated on the word of a list's count.
const usualListLength = 128

// owner reads the lists of one class, category or protocol.
type owner struct {
	*walker
	title   string
	members *Members
}

// lose records that a member, or a list of them, could not be read.
func (o owner) lose(what string, err error) {
	o.members.Partial = true
	o.report(o.title+": "+what, err)
}

func (o owner) pointer(slot uint64) uint64 {
	pointer, err := o.image.PointerAt(slot)
	if err != nil {
		o.lose("record", err)
	}
	return pointer.Addr
}

// entries yields the sound entries of a list with their indexes, and reports the others.
func (o owner) entries(kind string, list image.List, read func(image.List, int) (image.Member, error)) iter.Seq2[int, image.Member] {
	return func(yield func(int, image.Member) bool) {
		for i := 0; i < list.Count && !o.spent(); i++ {
			member, err := read(list, i)
			if err != nil {
				o.lose(fmt.Sprintf("%s %d", kind, i), err)
				continue
			}
			o.budget -= recordCharge + len(member.Name) + len(member.Type)
			if member.TypeErr != nil {
				o.report(o.title+": "+kind+" "+member.Name, member.TypeErr)
			}
			if !yield(i, member) {
				return
			}
		}
	}
}

// methods reads a method list. A protocol has one array of extended encodings
// for all its lists; extendedTypes is the place in it, and is moved on.
func (o owner) methods(kind string, addr uint64, extendedTypes *uint64) []Method {
	list, err := o.image.MethodList(addr)
	if err != nil {
		o.lose(kind+"s", err)
	}
	var extended uint64
	if extendedTypes != nil && *extendedTypes != 0 {
		extended = *extendedTypes
		if *extendedTypes += uint64(list.Count) * image.PointerSize; err != nil {
			*extendedTypes = 0 // the place is lost
		}
	}
	methods := make([]Method, 0, min(list.Count, usualListLength))
	for i, member := range o.entries(kind, list, o.image.Method) {
		method := Method{Selector: member.Name, Encoding: nonEmpty(member.Type)}
		if extended != 0 {
			// Without it the plain encoding still says all that a caller needs.
			if text, _ := o.nameIn(extended + uint64(i)*image.PointerSize); text != member.Type {
				method.ExtendedEncoding = text
			}
		}
		methods = append(methods, method)
	}
	return methods
}

func (o owner) ivars(addr uint64, ofRootClass bool) []Ivar {
	list, err := o.image.IvarList(addr)
	if err != nil {
		o.lose("ivars", err)
	}
	var ivars []Ivar
	for _, member := range o.entries("ivar", list, o.image.Ivar) {
		// Swift leaves zeros for a layout that it works out at run time.
		ivar := Ivar{Name: member.Name, Encoding: nonEmpty(member.Type)}
		if member.Offset != 0 || ofRootClass && len(ivars) == 0 {
			ivar.Offset = &member.Offset
		}
		if member.Size != 0 {
			ivar.Size = &member.Size
		}
		ivars = append(ivars, ivar)
	}
	return ivars
}

func (o owner) addProperties(addr uint64, ofClass bool) {
	list, err := o.image.PropertyList(addr)
	if err != nil {
		o.lose("properties", err)
	}
	for _, member := range o.entries("property", list, o.image.Property) {
		o.members.Properties = append(o.members.Properties,
			Property{Name: member.Name, Encoding: nonEmpty(member.Type), OfClass: ofClass})
	}
}

func (o owner) addProtocols(addr uint64) {
	slots, err := o.image.ProtocolList(addr)
	if err != nil {
		o.lose("protocols", err)
	}
	for i := 0; i < len(slots) && !o.spent(); i++ {
		if name, err := o.nameIn(o.pointer(slots[i]) + protocolName); err == nil {
			o.members.Protocols = append(o.members.Protocols, name)
		} else {
			o.lose(fmt.Sprintf("protocol %d", i), err)
		}
	}
}
