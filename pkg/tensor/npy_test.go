package tensor_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/anetool/anetool/pkg/tensor"
)

func sample(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestReadsEveryLayoutThatNumPyWrites(t *testing.T) {
	data := sample(t, "ramps.npz")
	archive, err := tensor.OpenNPZ(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(archive.Names()) != 15 {
		t.Fatalf("got %v, %v", archive, err)
	}
	for _, name := range archive.Names() {
		got, err := archive.Read(name)
		if err != nil || !got.Shape.Equal(tensor.Shape{2, 3, 4}) {
			t.Fatalf("%s: %v, %v", name, got, err)
		}
		for i := range got.Len() {
			if got.At(i) != float64(i-5) {
				t.Fatalf("%s[%d] = %v, want %d", name, i, got.At(i), i-5)
			}
		}
	}
}

func TestWritesWhatNumPyWrites(t *testing.T) {
	for name, values := range map[string]*tensor.Tensor{
		"half.npy": of(t, tensor.FP16, 1, -2.5, 65504),
		"flag.npy": {DType: tensor.Bool, Data: []byte{1}},
	} {
		var file bytes.Buffer
		if err := tensor.WriteNPY(&file, values); err != nil {
			t.Fatal(err)
		}
		// NumPy pads its header further, to leave room for a longer shape.
		if got, want := bytes.Fields(file.Bytes()[10:]), bytes.Fields(sample(t, name)[10:]); !cmp.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if offset := file.Len() - len(values.Data); offset%64 != 0 {
			t.Errorf("%s: the data starts at %d", name, offset)
		}
	}
}

func TestNPZWidensTypesAndEscapesNames(t *testing.T) {
	var file bytes.Buffer
	writer := tensor.NewNPZWriter(&file)
	if err := writer.Add("../w", of(t, tensor.Int4, -8, 7, 1)); err != nil {
		t.Fatal(err)
	}
	if err := writer.Add("../w", of(t, tensor.Int4, 0)); err == nil {
		t.Error("a repeated name was taken")
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	archive, err := tensor.OpenNPZ(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	got, err := archive.Read("%2E.%2Fw")
	if err != nil || got.DType != tensor.Int8 || !slices.Equal(got.Float32s(), []float32{-8, 7, 1}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestBadNPYIsNamed(t *testing.T) {
	withHeader := func(descr, shape string) string {
		dict := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s}", descr, shape)
		return "\x93NUMPY\x01\x00" + string([]byte{byte(len(dict)), 0}) + dict
	}
	for file, want := range map[string]string{
		withHeader("'<f4'", "(1000000000,)"):            "needs 4000000000 bytes of data, and there are 0",
		withHeader("'<f4'", "(4294967296, 4294967296)"): "over the limit",
		withHeader("'<f4'", "(-1,)"):                    "shape (-1,)",
		withHeader("'<c8'", "(1,)"):                     `NumPy type "<c8"`,
		withHeader("'|O'", "(1,)"):                      "pickled",
		withHeader("[('a', '<f4')]", "(1,)"):            "records",
		"\x93NUMPY\x02\x00\xff\xff\xff\xff":             "header claims",
	} {
		if _, err := tensor.ReadNPY(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
	whole := sample(t, "half.npy")
	for size := range whole {
		if _, err := tensor.ReadNPY(bytes.NewReader(whole[:size])); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}

func FuzzNPY(f *testing.F) {
	f.Add(sample(f, "half.npy"))
	f.Add(sample(f, "flag.npy"))
	f.Add([]byte("\x93NUMPY\x01\x00\x36\x00{'descr':'>i2', 'fortran_order':True, 'shape':(2, 2)}\n01234567"))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := tensor.ReadNPY(bytes.NewReader(data))
		if err != nil {
			return
		}
		var file bytes.Buffer
		if err := tensor.WriteNPY(&file, read); err != nil {
			t.Fatal(err)
		}
		if again, err := tensor.ReadNPY(&file); err != nil || !cmp.Equal(read, again) {
			t.Fatalf("wrote %v, and read back %v, %v", read, again, err)
		}
	})
}

func FuzzNPZ(f *testing.F) {
	f.Add(sample(f, "ramps.npz"))
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := tensor.OpenNPZ(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		for _, name := range archive.Names() {
			if read, err := archive.Read(name); err == nil {
				if err := tensor.WriteNPY(io.Discard, read); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
