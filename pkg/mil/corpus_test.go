package mil_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/anetool/anetool/internal/corpus"
	"github.com/anetool/anetool/pkg/mil"
)

var ignorePlaces = cmp.Options{cmpopts.IgnoreTypes(mil.Pos{}), cmpopts.EquateEmpty(), cmpopts.IgnoreFields(mil.Literal{}, "Written"),
	cmp.Comparer(func(a, b mil.Type) bool { return a.String() == b.String() }), cmp.Comparer(bytes.Equal)}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func samples(tb testing.TB, pattern string) []string {
	tb.Helper()
	paths, err := filepath.Glob(corpus.Path(tb, "mil", pattern))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no samples match %s: %v", pattern, err)
	}
	return paths
}

func mustParse(tb testing.TB, text []byte) *mil.Program {
	tb.Helper()
	program, err := mil.Parse("model.mil", text)
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

func sameText(tb testing.TB, got, want []byte) {
	tb.Helper()
	gotLines := strings.Split(strings.TrimSuffix(string(got), "\n"), "\n")
	wantLines := strings.Split(strings.TrimSuffix(string(want), "\n"), "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			tb.Fatalf("line %d:\n got %.900s\nwant %.900s", i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		tb.Fatalf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
}

func TestEverySampleParsesAndPrintsStably(t *testing.T) {
	for _, pattern := range []string{"corpus/*/*.mil", "models/*/model.mil", "opcases/*/model.mil", "mlpackage/*.mil"} {
		for _, path := range samples(t, pattern) {
			program, err := mil.Parse(path, readFile(t, path))
			if err != nil {
				t.Error(err)
				continue
			}
			for _, fn := range program.Functions {
				if _, err := fn.FlexibleShapes(); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
			printed := mil.Format(program)
			sameText(t, mil.Format(mustParse(t, printed)), printed)
		}
	}
}

func TestCoremlcFilesPrintByteForByte(t *testing.T) {
	for name := range strings.Lines(string(readFile(t, corpus.Path(t, "mil", "coremlc.txt")))) {
		name = strings.TrimPrefix(strings.TrimSpace(name), "corpus/")
		t.Run(name, func(t *testing.T) {
			text := readFile(t, corpus.Path(t, "mil", "corpus", name))
			sameText(t, mil.Format(mustParse(t, text)), text)
		})
	}
}

func BenchmarkParseCorpus(b *testing.B) {
	var texts [][]byte
	size := 0
	for _, path := range samples(b, "corpus/*/*.mil") {
		texts = append(texts, readFile(b, path))
		size += len(texts[len(texts)-1])
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, text := range texts {
			mustParse(b, text)
		}
	}
}

func mustOpen(tb testing.TB, path string) *mil.Model {
	tb.Helper()
	model, err := mil.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { model.Close() })
	return model
}

func belowBuildInfo(text []byte) []byte { return bytes.SplitN(text, []byte("\n"), 3)[2] }

func TestPackagesPrintAsTheirTwins(t *testing.T) {
	for name, twin := range map[string]string{
		"silero_v6":              "models/silero_v6/model.mil",
		"silero_v6_mixed":        "models/silero_v6_mixed/model.mil",
		"silero_v6_palette_4bit": "models/silero_v6_palette_4bit/model.mil",
		"basic_pitch":            "models/basic_pitch/model.mil",
		"dtln_aec_128_part1":     "mlpackage/dtln_aec_128_part1.printed.mil",
	} {
		t.Run(name, func(t *testing.T) {
			model := mustOpen(t, corpus.Path(t, "mil", "mlpackage", name+".mlpackage"))
			sameText(t, belowBuildInfo(model.Text()), belowBuildInfo(readFile(t, corpus.Path(t, "mil", twin))))
			if problems := model.CheckWeights(); problems != nil {
				t.Errorf("weights: %v", problems)
			}
		})
	}
}
