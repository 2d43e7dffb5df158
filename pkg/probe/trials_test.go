package probe

import (
	"slices"
	"testing"

	"github.com/anetool/anetool/pkg/device"
)

func TestCoreMLOverheadIsOnlyOfWhatRanOnTheANE(t *testing.T) {
	point := func(form string, size int, ms float64, answer string) Point {
		return Point{Params: Params{Form: form, Size: size}, Status: OK, MedianMS: &ms, Answer: answer}
	}
	r := Result{Probe: "coreml", Device: device.ANE, Points: []Point{
		point(formDirect, 64, 0.1, ""), point(formCoreML, 64, 0.01, placedElsewhere),
		point(formDirect, 256, 0.25, ""), point(formCoreML, 256, 1, placedOnANE),
		point(formDirect, 1024, 2, ""), point(formCoreML, 1024, 2.5, placedOnANE),
		point(formCoreML, 4096, 9, placedOnANE),
	}}
	r.Analyze()
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.Text)
	}
	want := []string{
		"Through Core ML, the same graph takes 4 times as long at size 256, 1.25 times as long at size 1024. The least that Core ML adds is 0.5 ms.",
		"Core ML did not use the ANE at size 64, so its time there is no measure of overhead.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the findings are %q, want %q", got, want)
	}
}
