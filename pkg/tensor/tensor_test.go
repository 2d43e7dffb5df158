package tensor_test

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/anetool/anetool/pkg/tensor"
)

func Example() {
	t, err := tensor.Of(tensor.FP16, tensor.Shape{3}, []float64{0.1, 2049, 70000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t, t.Float32s())
	// Output: fp16 [3] [0.099975586 2048 +Inf]
}

func of(tb testing.TB, dtype tensor.DType, values ...float64) *tensor.Tensor {
	tb.Helper()
	t, err := tensor.Of(dtype, tensor.Shape{len(values)}, values)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func TestNarrowTypesPackLeastSignificantBitFirst(t *testing.T) {
	for _, c := range []struct {
		dtype  tensor.DType
		values []float64
		data   []byte
	}{
		{tensor.Int4, []float64{-1, 2, -8}, []byte{0x2f, 0x08}},
		{tensor.UInt1, []float64{1, 0, 1}, []byte{0b101}},
		{tensor.UInt3, []float64{1, 2, 7}, []byte{0b11_010_001, 0b1}},
		{tensor.UInt6, []float64{63, 33}, []byte{0b01_111111, 0b1000}},
	} {
		packed := of(t, c.dtype, c.values...)
		if !bytes.Equal(packed.Data, c.data) {
			t.Errorf("%s: got %08b, want %08b", c.dtype, packed.Data, c.data)
		}
		for i, want := range c.values {
			if got := packed.At(i); got != want {
				t.Errorf("%s[%d] = %v, want %v", c.dtype, i, got, want)
			}
		}
	}
}

func TestNewRefusesWhatItCannotHold(t *testing.T) {
	for _, shape := range []tensor.Shape{{tensor.Unknown}, {tensor.MaxElements + 1}, {1 << 32, 1 << 32}} {
		if _, err := tensor.New(tensor.FP16, shape); err == nil {
			t.Errorf("%s was allocated", shape)
		}
	}
}

func TestParseShape(t *testing.T) {
	for text, want := range map[string]tensor.Shape{
		"1x3x8": {1, 3, 8}, "[1, 3]": {1, 3}, "2X2": {2, 2}, "7": {7}, "": nil, "1x": nil, "1x-2": nil,
	} {
		if got, err := tensor.ParseShape(text); !got.Equal(want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestSummaryLeavesOutNaN(t *testing.T) {
	got := tensor.Summarize(of(t, tensor.FP32, 1, math.NaN(), 5))
	if diff := cmp.Diff(tensor.Summary{Min: new(1.0), Max: new(5.0), Mean: new(3.0), NaNCount: 1}, got); diff != "" {
		t.Error(diff)
	}
	if got := tensor.Summarize(of(t, tensor.FP32, math.NaN())); got.Min != nil || got.Mean != nil {
		t.Errorf("all NaN gave %+v", got)
	}
}

func TestCompare(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	got, err := tensor.Compare(of(t, tensor.FP32, 3, 4, inf, nan, inf, nan), of(t, tensor.FP16, 0, 5, inf, nan, 1, 1), 2)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(tensor.Difference{MaxError: new(3.0), MeanError: new(2.0), Cosine: new(0.8), Outside: 3}, got); diff != "" {
		t.Error(diff)
	}
}
