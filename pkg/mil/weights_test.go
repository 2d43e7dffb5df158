package mil_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/anetool/anetool/pkg/mil"
)

func modelWith(tb testing.TB, typ, file string) *mil.Model {
	tb.Helper()
	return mil.NewModel(mustParse(tb, []byte(weightProgram(typ, usualPath))), map[string][]byte{"weights/weight.bin": []byte(file)})
}

func wantPair(tb testing.TB, m *mil.Model) {
	tb.Helper()
	w, err := m.Tensor(firstWeight(m))
	must(tb, err)
	if got := w.Float32s(); !slices.Equal(got, []float32{1, -2}) {
		tb.Errorf("weight = %v, want [1 -2]", got)
	}
}

func kinds(m *mil.Model) (all []mil.ProblemKind) {
	for _, problem := range m.CheckWeights() {
		all = append(all, problem.Kind)
	}
	return all
}

func TestRecords(t *testing.T) {
	garbage := pairFile[:88] + strings.Repeat("\xa5", 40) + oneAndMinus
	for name, c := range map[string]struct {
		file  string
		kinds []mil.ProblemKind
		err   string
	}{
		"conforming":       {pairFile, nil, ""},
		"reserved garbage": {garbage, nil, ""},
		"unaligned":        {weightFile(1, 4, 130, ".."+oneAndMinus), []mil.ProblemKind{mil.RecordUnusual}, ""},
		"no header":        {strings.Repeat("\x00", 8) + pairFile[8:], []mil.ProblemKind{mil.RecordUnusual}, ""},
		"wrong type":       {weightFile(4, 4, 128, oneAndMinus), []mil.ProblemKind{mil.RecordMismatch}, "y: blob holds int8, want fp16"},
		"unknown type":     {weightFile(99, 4, 128, oneAndMinus), []mil.ProblemKind{mil.RecordMismatch}, "the unknown type 99"},
		"data in record":   {weightFile(1, 4, 64, oneAndMinus), []mil.ProblemKind{mil.RecordInvalid}, "inside its own record"},
		"offset wraps":     {weightFile(1, 4, 1<<64-2, oneAndMinus), []mil.ProblemKind{mil.RecordInvalid}, "past the end"},
		"offset of data":   {pairFile[64:] + strings.Repeat("\x00", 64), []mil.ProblemKind{mil.RecordInvalid}, "not of its data: write 0"},
	} {
		t.Run(name, func(t *testing.T) {
			m := modelWith(t, pairType, c.file)
			if got := kinds(m); !slices.Equal(got, c.kinds) {
				t.Errorf("problems = %v, want %v", m.CheckWeights(), c.kinds)
			}
			if c.err == "" {
				wantPair(t, m)
				return
			}
			_, err := m.Tensor(firstWeight(m))
			wantError(t, err, "model.mil:3:", c.err)
		})
	}
}

// A benchmark once wrote a fixed size and no data offset, so that only 512 channels compiled (maderix/ANE issue 42).
func TestRecordWithAFixedSizeAndNoDataOffset(t *testing.T) {
	for channels, want := range map[int]string{
		256: "[model.mil:3:50: y: blob has 524288 bytes, want 131072 model.mil:3:50: y: blob's data offset is 0, inside the file header]",
		512: "[model.mil:3:50: y: blob's data offset is 0, inside the file header]",
	} {
		m := modelWith(t, fmt.Sprintf("tensor<fp16, [%d, %[1]d, 1, 1]>", channels), weightFile(1, 524288, 0, strings.Repeat("\x00", 2*channels*channels)))
		var got []error
		for _, problem := range m.CheckWeights() {
			got = append(got, problem.Error)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got  %v\nwant %s", got, want)
		}
	}
}

func TestEveryTruncationOfAWeightFileIsAnError(t *testing.T) {
	for n := range len(pairFile) {
		m := modelWith(t, pairType, pairFile[:n])
		if _, err := m.Tensor(firstWeight(m)); err == nil || len(m.CheckWeights()) == 0 {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}

func TestWeightFilesOnDisk(t *testing.T) {
	const fine = mil.ProblemKind(255)
	for name, c := range map[string]struct {
		dir, path string
		files     map[string]string
		kind      mil.ProblemKind
		err       string
	}{
		"plain":         {"m", usualPath, map[string]string{"m/weights/weight.bin": pairFile}, fine, ""},
		"other case":    {"m", usualPath, map[string]string{"m/Weights/WEIGHT.bin": pairFile}, fine, ""},
		"shared":        {"p/model1", "@model_path/../weights/0.bin", map[string]string{"p/weights/0.bin": pairFile}, fine, ""},
		"inner link":    {"m", usualPath, map[string]string{"m/w": pairFile, "m/weights/weight.bin": "->../w"}, fine, ""},
		"stage link":    {"p/model1", usualPath, map[string]string{"p/coremldata.bin": "x", "p/model0/w": pairFile, "p/model1/weights/weight.bin": "->../../model0/w"}, fine, ""},
		"hub cache":     {"models--a--b/snapshots/1/m", usualPath, map[string]string{"models--a--b/blobs/f0": pairFile, "models--a--b/snapshots/1/m/weights/weight.bin": "->../../../../blobs/f0"}, fine, ""},
		"another cache": {"models--a--b/snapshots/1", usualPath, map[string]string{"models--c--d/blobs/f0": pairFile, "models--a--b/snapshots/1/weights/weight.bin": "->../../../../models--c--d/blobs/f0"}, mil.WeightsOutside, "outside the model"},
		"absent":        {"m", usualPath, map[string]string{}, mil.WeightsAbsent, "weight.bin is missing"},
		"broken link":   {"m", usualPath, map[string]string{"m/weights/weight.bin": "->gone"}, mil.WeightsAbsent, "cp -RL"},
		"LFS":           {"m", usualPath, map[string]string{"m/weights/weight.bin": lfsPointer}, mil.WeightsDamaged, "Git LFS pointer to a file of 882304 bytes"},
		"HTML":          {"m", usualPath, map[string]string{"m/weights/weight.bin": "<!DOCTYPE html>"}, mil.WeightsDamaged, "an HTML page"},
		"empty":         {"m", usualPath, map[string]string{"m/weights/weight.bin": ""}, mil.WeightsDamaged, "an empty file"},
		"folder":        {"m", usualPath, map[string]string{"m/weights/weight.bin/": ""}, mil.WeightsDamaged, "is a folder"},
		"parent":        {"m", "@model_path/../w", map[string]string{"w": pairFile}, mil.WeightsOutside, "outside the model"},
		"via shared":    {"m", "@model_path/../weights/../w", map[string]string{"w": pairFile}, mil.WeightsOutside, "outside the model"},
		"absolute":      {"m", "/w", map[string]string{}, mil.WeightsOutside, "starts with @model_path/"},
		"outer link":    {"m", usualPath, map[string]string{"w": pairFile, "m/weights/weight.bin": "->../../w"}, mil.WeightsOutside, "outside the model"},
		"folder link":   {"m", usualPath, map[string]string{"o/weight.bin": pairFile, "m/weights": "->../o"}, mil.WeightsOutside, "outside the model"},
		"shared link":   {"m", "@model_path/../weights/w", map[string]string{"o/w": pairFile, "weights": "->o"}, mil.WeightsOutside, "outside the model"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[c.dir+"/model.mil"] = weightProgram(pairType, c.path)
			m := mustOpen(t, filepath.Join(tree(t, c.files), c.dir))
			if c.kind != fine {
				_, err := m.Tensor(firstWeight(m))
				wantError(t, err, c.err)
				if got := kinds(m); len(got) != 1 || got[0] != c.kind || errors.Is(err, fs.ErrNotExist) != (c.kind == mil.WeightsAbsent) {
					t.Errorf("problems = %v, want one of kind %d", m.CheckWeights(), c.kind)
				}
				return
			}
			wantPair(t, m)
			must(t, m.Close()) // Save must open the file again
			if problems := m.CheckWeights(); slices.ContainsFunc(problems, func(p mil.WeightProblem) bool { return p.Kind != mil.WeightsCase }) {
				t.Errorf("problems = %v", problems)
			}
			if inPlace := m.Dir() != ""; inPlace != (name == "plain") && name != "other case" { // a Mac's disk ignores case
				t.Errorf("Dir = %q", m.Dir())
			}
			saved := filepath.Join(t.TempDir(), "saved")
			must(t, m.Save(saved))
			copied := mustOpen(t, saved)
			if wantPair(t, copied); copied.Dir() != saved {
				t.Error("the saved folder is not self-contained")
			}
		})
	}
}

func TestAbsentFilesAreOneProblem(t *testing.T) {
	blob := func(name string) string {
		return `f(w = fp16(BLOBFILE(path = string("@model_path/` + name + `"), offset = uint64(64))));`
	}
	problems := mustOpen(t, tree(t, map[string]string{"model.mil": program(blob("b"), blob("a"), blob("b"))})).CheckWeights()
	if len(problems) != 1 || problems[0].Pos.Line != 3 || !strings.Contains(problems[0].Message, "2 weight files") {
		t.Errorf("problems = %v", problems)
	}
}

func TestRepackMakesAConformingFile(t *testing.T) {
	packed, err := modelWith(t, pairType, weightFile(1, 4, 129, "."+oneAndMinus)).Repack()
	must(t, err)
	if got, _ := packed.WeightFile(usualPath); string(got) != pairFile {
		t.Errorf("file = % x", got)
	}
}

func TestFailedSaveLeavesNothing(t *testing.T) {
	m := mustOpen(t, tree(t, map[string]string{"model.mil": weightProgram(pairType, usualPath)}))
	parent := t.TempDir()
	wantError(t, m.Save(filepath.Join(parent, "a")), "is missing")
	wantError(t, m.SavePackage(filepath.Join(parent, "b")), "is missing")
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func FuzzWeightFile(f *testing.F) {
	f.Add([]byte(pairFile), uint64(64))
	f.Add([]byte(pairFile[64:]), uint64(0))
	f.Fuzz(func(t *testing.T, file []byte, offset uint64) {
		m := modelWith(t, pairType, string(file))
		firstWeight(m).Blob.Offset = offset
		w, err := m.Tensor(firstWeight(m))
		usable := !slices.ContainsFunc(kinds(m), func(kind mil.ProblemKind) bool { return kind != mil.RecordUnusual })
		if usable != (err == nil) || usable && w.Validate() != nil {
			t.Fatalf("Tensor gave %v, %v; CheckWeights gave %v", w, err, m.CheckWeights())
		}
	})
}
