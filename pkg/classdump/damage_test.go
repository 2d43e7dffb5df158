package classdump_test

import (
	"bytes"
	"debug/macho"
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/anetool/anetool/pkg/classdump"
)

var le = binary.LittleEndian

// patient is a copy of a fixture to damage. In those linked without chained
// fixups a pointer is a plain address, and an address is a file offset.
type patient struct {
	t    *testing.T
	data []byte
	file *macho.File
}

func newPatient(t *testing.T, name string) patient {
	data := fixture(t, name)
	file, err := macho.NewFile(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return patient{t, data, file}
}

const nowhere = 0x7000_0000

func (p patient) get(at uint64) uint64      { return le.Uint64(p.data[at:]) }
func (p patient) put(at, value uint64)      { le.PutUint64(p.data[at:], value) }
func (p patient) put32(at uint64, v uint32) { le.PutUint32(p.data[at:], v) }

func (p patient) find(text string) uint64 {
	at := bytes.Index(p.data, []byte(text))
	if at < 0 {
		p.t.Fatalf("the fixture lacks %q", text)
	}
	return uint64(at)
}

// class returns the addresses of a class and of its constant data.
func (p patient) class(name string) (class, constants uint64) {
	list := p.file.Section("__objc_classlist")
	for slot := list.Addr; slot < list.Addr+list.Size; slot += 8 {
		class = p.get(slot)
		if constants = p.get(class + 32); bytes.HasPrefix(p.data[p.get(constants+24):], []byte(name+"\x00")) {
			return class, constants
		}
	}
	p.t.Fatalf("the fixture lacks class %s", name)
	return 0, 0
}

// clientField returns the address of a field of _ANEClient's constant data.
func (p patient) clientField(offset uint64) uint64 {
	_, constants := p.class("_ANEClient")
	return constants + offset
}

const (
	nameField      = 24
	methodsField   = 32
	protocolsField = 40
	ivarsField     = 48
)

// command returns the offset of a load command.
func (p patient) command(kind uint32) uint64 {
	at := uint64(32)
	for le.Uint32(p.data[at:]) != kind {
		at += uint64(le.Uint32(p.data[at+4:]))
	}
	return at
}

// table returns the offset of the table that a field of a load command locates.
func (p patient) table(kind uint32, field uint64) uint64 {
	return uint64(le.Uint32(p.data[p.command(kind)+field:]))
}

const (
	dyldInfoOnly  = 0x80000022
	chainedFixups = 0x80000034
	uuidCommand   = 0x1b
)

func TestDamageCostsOnlyWhatHasIt(t *testing.T) {
	type counts struct{ Classes, ClientMethods, ClientIvars int }
	whole := counts{4, 8, 9}
	asListOfLists := func(count uint32) func(patient) {
		return func(p patient) {
			list := p.get(p.clientField(methodsField))
			p.put(p.clientField(methodsField), list|1)
			p.put32(list, 8)
			p.put32(list+4, count)
		}
	}
	for _, c := range []struct {
		name   string
		damage func(patient)
		where  string
		want   counts
	}{
		{"own superclass", func(p patient) {
			child, _ := p.class("Child")
			p.put(child+8, child)
		}, "Child: superclass", whole},
		{"own superclass, under a bind", func(p patient) {
			client, _ := p.class("_ANEClient")
			p.put(client+8, client)
		}, "_ANEClient: superclass", whole},
		{"metaclass", func(p patient) {
			child, _ := p.class("Child")
			p.put(child, nowhere)
		}, "Child: metaclass", whole},
		{"class name", func(p patient) {
			_, constants := p.class("HiddenRoot")
			p.put(constants+nameField, nowhere)
		}, "entry 2 of __objc_classlist", counts{3, 8, 9}},
		{"selector", func(p patient) { p.put(p.get(p.clientField(methodsField))+8+24, nowhere) },
			"_ANEClient: instance method 1", counts{4, 7, 9}},
		{"null selector", func(p patient) { p.put(p.get(p.clientField(methodsField))+8, 0) },
			"_ANEClient: instance method 0", counts{4, 7, 9}},
		{"method type", func(p patient) { p.put(p.get(p.clientField(methodsField))+16, nowhere) },
			"_ANEClient: instance method load:reply:", whole},
		{"count of methods", func(p patient) { p.put32(p.get(p.clientField(methodsField))+4, 0xffffffff) },
			"_ANEClient: instance methods", counts{4, 0, 9}},
		{"size of a method", func(p patient) { p.put32(p.get(p.clientField(methodsField)), 12) },
			"_ANEClient: instance methods", counts{4, 0, 9}},
		{"empty list of lists", asListOfLists(0), "_ANEClient: instance methods", counts{4, 0, 9}},
		{"huge list of lists", asListOfLists(0xffffffff), "_ANEClient: instance methods", counts{4, 0, 9}},
		{"ivar name", func(p patient) { p.put(p.get(p.clientField(ivarsField))+16, nowhere) },
			"_ANEClient: ivar 0", counts{4, 8, 8}},
		{"count of protocols", func(p patient) { p.put(p.get(p.clientField(protocolsField)), 1<<60) },
			"_ANEClient: protocols", whole},
		{"huge list of categories", func(p patient) { p.put(p.find("__objc_catlist")+40, 1<<40) }, "__objc_catlist", whole},
		{"loop in the exports", func(p patient) {
			copy(p.data[p.table(dyldInfoOnly, 40):], "\x00\x01_\x00\x05"+"\x00\x01a\x00\x05")
		}, "exports", whole},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPatient(t, "classic.dylib")
			sound := parse(t, p.data)
			c.damage(p)
			dump := parse(t, p.data)
			client := class(t, dump, "_ANEClient")
			check(t, "problems", problemPlaces(dump), []string{c.where})
			check(t, "counts", counts{len(dump.Classes), len(client.InstanceMethods), len(client.Ivars)}, c.want)
			if diff := classdump.Compare(sound, dump); !diff.IsEmpty() {
				t.Errorf("damage shows as a change: %+v", diff)
			}
			exercise(t, dump)
		})
	}
}

func TestLoopOfSuperclassesIsBroken(t *testing.T) {
	p := newPatient(t, "classic.dylib")
	child, _ := p.class("Child")
	root, constants := p.class("HiddenRoot")
	p.put32(constants, 0) // its flags: no longer a root
	p.put(child+8, root)
	p.put(root+8, child)
	dump := parse(t, p.data)
	check(t, "problems", problemPlaces(dump), []string{"HiddenRoot: superclass"})
	check(t, "superclass", class(t, dump, "HiddenRoot").Superclass, nil)
}

// go-macho gives up the whole list for this one.
func TestBadSelectorReferenceCostsOneMethod(t *testing.T) {
	data := fixture(t, "universal.dylib")
	fat, err := macho.NewFatFile(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	arm := fat.Arches[1]
	list := arm.Offset + arm.Section("__objc_methlist").Offset
	le.PutUint32(data[list+8:], nowhere)
	count := func(dump *classdump.Dump) (n int) {
		for _, c := range dump.Classes {
			n += len(c.InstanceMethods) + len(c.ClassMethods)
		}
		return n + len(dump.Categories[0].InstanceMethods) + len(dump.Categories[0].ClassMethods)
	}
	if le.Uint32(data[list+4:]) < 2 {
		t.Fatal("the first list has no second method to keep")
	}
	dump := parse(t, data)
	check(t, "problems", len(dump.Problems), 1)
	check(t, "methods", count(dump), count(parse(t, fixture(t, "universal.dylib")))-1)
}

// https://github.com/blacktop/ipsw/issues/425: a library extracted from the shared cache.
func TestSuperclassOutsideTheFile(t *testing.T) {
	p := newPatient(t, "classic.dylib")
	child, _ := p.class("Child")
	p.put(child+8, 0x1_e000_0000)
	dump := parse(t, p.data)
	check(t, "classes", len(dump.Classes), 4)
	check(t, "superclass", class(t, dump, "Child").Superclass, nil)
	if len(dump.Problems) != 1 || !strings.Contains(dump.Problems[0].Hint, "pass the shared cache") {
		t.Errorf("want one problem that points to the shared cache, got %+v", dump.Problems)
	}
}

// https://github.com/blacktop/ipsw/issues/910: a long ivar type, and one with no end.
func TestLongAndEndlessIvarTypes(t *testing.T) {
	p := newPatient(t, "long.dylib")
	types := p.file.Section("__cstring")
	if last := `{Last="only"s}`; p.find(last)+uint64(len(last)) != types.Addr+types.Size-1 {
		t.Fatal("the last ivar's type does not end its section")
	}
	p.data[types.Addr+types.Size-1] = 'i'

	dump := parse(t, p.data)
	check(t, "problems", problemPlaces(dump), []string{"Holder: ivar _last"})
	check(t, "other class", signatures(class(t, dump, "Bystander").InstanceMethods), []string{"- (void)stand"})
	ivars := class(t, dump, "Holder").Ivars
	if wide := *ivars[0].Encoding; len(wide) <= 4096 || !strings.HasSuffix(wide, `"secondGroupOfFields99"i}`) {
		t.Errorf("the long type is not whole: %d bytes, ending %q", len(wide), wide[len(wide)-30:])
	}
	check(t, "cut type", ivars[1].Encoding, nil)
}

// Each of these would make go-macho allocate gigabytes, or panic.
func TestHostileTablesAreRefusedCheaply(t *testing.T) {
	binds := func(opcodes string) func(patient) {
		return func(p patient) { copy(p.data[p.table(dyldInfoOnly, 16):], opcodes) }
	}
	for _, c := range []struct {
		name, file string
		damage     func(patient)
		want       string
	}{
		{"2^63 binds", "classic.dylib", binds("\x71\x00\xc0" + strings.Repeat("\xff", 8) + "\x7f\x00\x00"), "over the limit"},
		{"binds and weak binds together", "classic.dylib", func(p patient) {
			binds("\x71\x00\xc0\x80\x80\x18\x00\x00")(p) // 393,216 of them
			info := p.command(dyldInfoOnly)
			p.put(info+24, p.get(info+16))
		}, "over the limit"},
		{"bind in no segment", "classic.dylib", binds("\x7f\x00\x90\x00"), "damaged fixups"},
		{"size of binds", "classic.dylib", func(p patient) { p.put32(p.command(dyldInfoOnly)+20, 0xffffffff) }, "outside __LINKEDIT"},
		{"size of fixups", "chained.dylib", func(p patient) { p.put32(p.command(chainedFixups)+12, 0xffffffff) }, "outside __LINKEDIT"},
		{"count of imports", "chained.dylib", func(p patient) { p.put32(p.table(chainedFixups, 8)+16, 0xffffffff) }, "imports do not fit"},
		{"count of segments", "chained.dylib", func(p patient) {
			header := p.table(chainedFixups, 8)
			p.put32(header+uint64(le.Uint32(p.data[header+4:])), 0xffffffff)
		}, "count of segments"},
		{"size of load commands", "chained.dylib", func(p patient) { p.put32(20, 0xffffffff) }, "cut off or damaged"},
		{"count of relocations", "chained.dylib", func(p patient) { p.put32(p.find("__text")+60, 0xffffffff) }, "cut off or damaged"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newPatient(t, c.file)
			c.damage(p)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := tryParse(p.data)
			runtime.ReadMemStats(&after)
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got error %v, want one with %q", err, c.want)
			}
			if used := after.TotalAlloc - before.TotalAlloc; used > 64<<20 {
				t.Errorf("allocated %d MiB", used>>20)
			}
		})
	}
}

// go-macho sizes a buffer by a count in LC_THREAD, so it must never be shown one.
func TestUnneededLoadCommandsAreNotParsed(t *testing.T) {
	const thread = 4
	p := newPatient(t, "chained.dylib")
	at := p.command(uuidCommand)
	p.put32(at, thread)
	p.put32(at+12, 0x3fffffff)
	check(t, "dump", parse(t, p.data), parse(t, fixture(t, "chained.dylib")), ignoreSource)
}

func TestSharedRecordsCannotMakeAHugeDump(t *testing.T) {
	p := newPatient(t, "long.dylib")
	holder, _ := p.class("Holder")
	// The unused rest of the data segment becomes a list that names one class over and over.
	segment := p.file.Segment("__DATA")
	header, start := p.find("__objc_classlist"), segment.Addr+1024
	for slot := start; slot < segment.Addr+segment.Filesz; slot += 8 {
		p.put(slot, holder)
	}
	_, constants := p.class("Holder")
	wide := p.find(`{Wide=`)
	p.put(constants+nameField, wide)
	p.put(p.get(constants+ivarsField)+8+32+16, wide)
	p.put(header+32, start)
	p.put(header+40, segment.Addr+segment.Filesz-start)
	if _, err := tryParse(p.data); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got error %v, want a refusal", err)
	}
}

func TestCutOffMachOIsAnError(t *testing.T) {
	for _, name := range []string{"classic.dylib", "chained.dylib", "universal.dylib"} {
		data := fixture(t, name)
		for size := 4; size < len(data); size += 1 + size/16 {
			if _, err := tryParse(data[:size]); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Fatalf("%s cut to %d bytes: got error %v", name, size, err)
			}
		}
		if _, err := tryParse(data[:len(data)-1]); err == nil {
			t.Errorf("%s without its last byte was accepted", name)
		}
	}
}

// applyEdits changes the bytes that each group of three names: two pick one of
// the places, and the third is its new value. Most of a binary is padding, which
// a fuzzer would otherwise spend its time on.
func applyEdits(data []byte, places []int, edits []byte) []byte {
	data = bytes.Clone(data)
	for ; len(edits) >= 3; edits = edits[3:] {
		data[places[int(le.Uint16(edits))%len(places)]] = edits[2]
	}
	return data
}

// placesInUse lists the offsets in data that are near a byte other than zero.
func placesInUse(data []byte) []int {
	var places []int
	for i := range data {
		if len(bytes.Trim(data[max(0, i-8):min(len(data), i+8)], "\x00")) > 0 {
			places = append(places, i)
		}
	}
	return places
}

func FuzzMachO(f *testing.F) {
	var files [][]byte
	var places [][]int
	for i, name := range []string{"classic.dylib", "chained.dylib", "universal.dylib"} {
		files = append(files, fixture(f, name))
		places = append(places, placesInUse(files[i]))
		f.Add(uint8(i), []byte("\x00\x10\xff\x00\x14\x01"))
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		i := int(which) % len(files)
		if dump, err := tryParse(applyEdits(files[i], places[i], edits)); err == nil {
			exercise(t, dump)
		}
	})
}
