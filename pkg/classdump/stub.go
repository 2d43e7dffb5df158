package classdump

import (
	"strings"

	"github.com/anetool/anetool/pkg/classdump/internal/tbd"
)

// stubLibrary is a library known only by the names that it exports.
type stubLibrary struct {
	origin  Source
	exports tbd.Exports
}

func openStub(text []byte, opts Options, path string) (library, error) {
	libraries, err := tbd.Parse(text)
	if err != nil {
		return nil, err
	}
	stub := libraries[0]
	if opts.Image != "" {
		paths := make([]string, len(libraries))
		for i, lib := range libraries {
			paths[i] = lib.InstallName
		}
		chosen, err := pickImage(paths, opts.Image)
		if err != nil {
			return nil, err
		}
		stub = libraries[chosen]
	}
	chosen, err := pickArch(stub.Archs, opts.Arch)
	if err != nil {
		return nil, err
	}
	arch := stub.Archs[chosen]
	return &stubLibrary{
		origin:  Source{Kind: FromStub, Path: nonEmpty(path), Image: &stub.InstallName, Arch: &arch, Archs: stub.Archs},
		exports: stub.For(arch),
	}, nil
}

func (s *stubLibrary) source() Source { return s.origin }

func (s *stubLibrary) symbols() ([]string, error) { return s.exports.Symbols, nil }

func (s *stubLibrary) fill(dump *Dump) error {
	index := map[string]int{}
	add := func(name string, exported bool) *Class {
		if _, ok := index[name]; !ok {
			index[name] = len(dump.Classes)
			dump.Classes = append(dump.Classes, Class{Name: name, Exported: &exported})
		}
		return &dump.Classes[index[name]]
	}
	for _, name := range s.exports.Classes {
		add(name, true)
	}
	for _, symbol := range s.exports.Ivars {
		name, ivar, ok := strings.Cut(symbol, ".")
		if !ok {
			continue
		}
		class := add(name, false)
		class.Ivars = append(class.Ivars, Ivar{Name: ivar})
		// Apple's own stubs leave out private ivars, so one with none says nothing about them.
		dump.Known.Ivars = true
	}
	return nil
}
