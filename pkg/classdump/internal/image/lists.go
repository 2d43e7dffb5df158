package image

import (
	"errors"
	"fmt"
)

// List layouts are those of runtime/objc-runtime-new.h in Apple's objc4.
const (
	listHeaderSize = 8 // entry size and flags, then count
	maxListEntries = 1 << 20

	entrySizeMask   = 0xfffc
	relativeMethods = 1 << 31 // entries hold 32-bit offsets
	directSelectors = 1 << 30 // names are offsets from the cache's selector base

	relativeMethodSize = 12
	methodSize         = 24
	ivarSize           = 32
	propertySize       = 16
	protocolsPerList   = 1 << 12
)

// List is a list of methods, ivars or properties whose extent has been checked.
type List struct {
	Count int
	first uint64
	flags uint32
}

func (l List) entrySize() uint64 { return uint64(l.flags & entrySizeMask) }

// MethodList reads the header of a method list. Address 0 gives an empty list.
func (im *Image) MethodList(addr uint64) (List, error) {
	list, err := im.list(addr, relativeMethodSize)
	switch {
	case err != nil || list.Count == 0:
		return List{}, err
	case list.flags&relativeMethods == 0 && list.entrySize() < methodSize:
		return List{}, fmt.Errorf("the list at %#x has entries of only %d bytes", addr, list.entrySize())
	case list.flags&relativeMethods != 0 && list.flags&directSelectors != 0 && !im.inCache:
		return List{}, fmt.Errorf("the shared cache's table of selectors %w", ErrOutside)
	}
	return list, nil
}

// IvarList reads the header of an ivar list.
func (im *Image) IvarList(addr uint64) (List, error) { return im.list(addr, ivarSize) }

// PropertyList reads the header of a property list.
func (im *Image) PropertyList(addr uint64) (List, error) { return im.list(addr, propertySize) }

func (im *Image) list(addr, minEntrySize uint64) (List, error) {
	addr, err := im.ownList(addr)
	if addr == 0 {
		return List{}, err
	}
	header, err := im.Uint64(addr)
	count := header >> 32
	if count == 0 {
		return List{}, err
	}
	list := List{Count: int(count), first: addr + listHeaderSize, flags: uint32(header)}
	if list.entrySize() < minEntrySize {
		return List{}, fmt.Errorf("the list at %#x has entries of only %d bytes", addr, list.entrySize())
	}
	if err := im.checkExtent(addr, count, list.entrySize()); err != nil {
		return List{}, err
	}
	return list, nil
}

func (im *Image) checkExtent(list, count, entrySize uint64) error {
	end := list + listHeaderSize + count*entrySize
	_, err := im.Uint64(end - 8)
	section := im.file.FindSectionForVMAddr(list)
	if count > maxListEntries || err != nil || section != nil && end > section.Addr+section.Size {
		return fmt.Errorf("the list at %#x has no room for its %d entries", list, count)
	}
	return nil
}

// ownList steps through a list of lists, which a pointer with its low bit set
// leads to. From macOS 14 the cache attaches other images' categories to a
// class that way; the class's own list is the last (REPORTED: dyld's
// common/ObjCVisitor.cpp).
func (im *Image) ownList(addr uint64) (uint64, error) {
	if addr&1 == 0 {
		return addr, nil
	}
	addr--
	header, err := im.Uint64(addr)
	if err != nil {
		return 0, err
	}
	count, entrySize := header>>32, header&entrySizeMask
	if count == 0 || entrySize != 8 {
		return 0, fmt.Errorf("the list of lists at %#x is empty or damaged", addr)
	}
	if err := im.checkExtent(addr, count, entrySize); err != nil {
		return 0, err
	}
	last := addr + listHeaderSize + (count-1)*entrySize
	entry, err := im.Uint64(last)
	if err != nil {
		return 0, err
	}
	return last + uint64(int64(entry)>>16), nil // the low 16 bits number the image
}

// ProtocolList returns the address of each pointer in a list of protocols.
func (im *Image) ProtocolList(addr uint64) ([]uint64, error) {
	addr, err := im.ownList(addr)
	if addr == 0 {
		return nil, err
	}
	count, err := im.Uint64(addr)
	if err != nil {
		return nil, err
	}
	if count > protocolsPerList {
		return nil, fmt.Errorf("the list at %#x claims %d protocols", addr, count)
	}
	if err := im.checkExtent(addr, count, PointerSize); err != nil {
		return nil, err
	}
	return appendSlots(nil, addr+listHeaderSize, count), nil
}

// decodeEntry has go-macho decode entry i alone, by showing it a list of one.
func decodeEntry[T any](im *Image, list List, i int, decode func(uint64) ([]T, error)) (entry T, err error) {
	addr := list.first + uint64(i)*list.entrySize() - listHeaderSize
	offset, err := im.file.GetOffset(addr)
	if err != nil {
		return entry, outside(addr)
	}
	im.reader.header, im.reader.headerAt = le.AppendUint64(nil, 1<<32|uint64(list.flags)), int64(offset)
	entries, err := decode(addr)
	im.reader.header = nil
	if err != nil || len(entries) != 1 {
		return entry, fmt.Errorf("a pointer in the entry at %#x %w", addr+listHeaderSize, ErrOutside)
	}
	return entries[0], nil
}

// Member is a method, ivar or property. Its name is sound; its type may not be.
type Member struct {
	Name    string
	Type    string // a type encoding, or a property's attributes
	TypeErr error  // why Type is empty

	Offset, Size uint32 // of an ivar
}

func (im *Image) member(name string, nameAddr uint64, typ string, typeAddr uint64) (Member, error) {
	if err := im.checkString(nameAddr, name); err != nil {
		return Member{}, fmt.Errorf("name: %w", err)
	}
	if name == "" {
		return Member{}, errors.New("the name is empty")
	}
	if typeAddr == 0 { // as for a Swift type that Objective-C cannot express
		return Member{Name: name}, nil
	}
	if err := im.checkString(typeAddr, typ); err != nil {
		return Member{Name: name, TypeErr: fmt.Errorf("type: %w", err)}, nil
	}
	return Member{Name: name, Type: typ}, nil
}

// Method reads entry i of a method list.
func (im *Image) Method(list List, i int) (Member, error) {
	m, err := decodeEntry(im, list, i, im.file.GetObjCMethods)
	if err != nil {
		return Member{}, err
	}
	if m.NameVMAddr>>32 == noSelectorBase>>32 {
		// On macOS 11 the offset is signed and counts from the field itself
		// (VERIFIED on the caches of rizinorg/rizin-testbins).
		m.NameVMAddr = m.NameLocationVMAddr + uint64(int32(m.NameVMAddr))
		if m.Name, err = im.String(m.NameVMAddr); err != nil {
			return Member{}, fmt.Errorf("name: %w", err)
		}
	}
	return im.member(m.Name, m.NameVMAddr, m.Types, m.TypesVMAddr)
}

// Ivar reads entry i of an ivar list.
func (im *Image) Ivar(list List, i int) (Member, error) {
	v, err := decodeEntry(im, list, i, im.file.GetObjCIvars)
	if err != nil {
		return Member{}, err
	}
	m, err := im.member(v.Name, v.NameVMAddr, v.Type, v.TypesVMAddr)
	m.Offset, m.Size = v.Offset, v.Size
	return m, err
}

// Property reads entry i of a property list.
func (im *Image) Property(list List, i int) (Member, error) {
	p, err := decodeEntry(im, list, i, im.file.GetObjCProperties)
	if err != nil {
		return Member{}, err
	}
	return im.member(p.Name, p.NameVMAddr, p.EncodedAttributes, p.AttributesVMAddr)
}
