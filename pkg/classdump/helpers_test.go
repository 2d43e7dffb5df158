package classdump_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/anetool/anetool/pkg/classdump"
)

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func tryParse(data []byte) (*classdump.Dump, error) {
	return classdump.ReadFrom(bytes.NewReader(data), classdump.Options{})
}

func parse(tb testing.TB, data []byte) *classdump.Dump {
	tb.Helper()
	dump, err := tryParse(data)
	if err != nil {
		tb.Fatal(err)
	}
	return dump
}

func read(tb testing.TB, path string, opts classdump.Options) *classdump.Dump {
	tb.Helper()
	dump, err := classdump.Read(path, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return dump
}

func class(tb testing.TB, dump *classdump.Dump, name string) classdump.Class {
	tb.Helper()
	for _, c := range dump.Classes {
		if c.Name == name {
			return c
		}
	}
	tb.Fatalf("no class %s among %v; problems: %v", name, classNames(dump), dump.Problems)
	return classdump.Class{}
}

func mapped[T any](list []T, name func(T) string) []string {
	var names []string
	for _, item := range list {
		names = append(names, name(item))
	}
	return names
}

func classNames(dump *classdump.Dump) []string {
	return mapped(dump.Classes, func(c classdump.Class) string { return c.Name })
}

func signatures(methods []classdump.Method) []string {
	return mapped(methods, func(m classdump.Method) string { return m.Signature })
}

func problemPlaces(dump *classdump.Dump) []string {
	return mapped(dump.Problems, func(p classdump.Problem) string { return p.Where })
}

func check[T any](tb testing.TB, what string, got, want T, options ...cmp.Option) {
	tb.Helper()
	if diff := cmp.Diff(want, got, append(options, cmpopts.EquateEmpty())...); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var ignoreSource = cmpopts.IgnoreFields(classdump.Dump{}, "Source")

// exercise runs a dump through everything that takes one.
func exercise(tb testing.TB, dump *classdump.Dump) {
	tb.Helper()
	dump.Header()
	for _, file := range dump.HeaderFiles() {
		if file.Name != filepath.Base(file.Name) || !filepath.IsLocal(file.Name) {
			tb.Errorf("unsafe file name %q", file.Name)
		}
	}
	if diff := classdump.Compare(dump, dump); !diff.IsEmpty() {
		tb.Errorf("a dump differs from itself: %+v", diff)
	}
}
