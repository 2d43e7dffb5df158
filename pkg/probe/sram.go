package probe

import (
	"cmp"
	"math"

	"github.com/anetool/anetool/pkg/probe/internal/curve"
	"github.com/anetool/anetool/pkg/probe/internal/graph"
)

const megabyte = 1 << 20

func sramProbe() Probe {
	return Probe{
		Name: "sram", Question: "Does throughput drop for good past some working set?",
		Takes:   Takes{Sizes: "weight sizes in MB", Spatial: takesSpatial, Repeat: takesRepeat},
		measure: measureSRAM, analyze: analyzeSRAM,
	}
}

func measureSRAM(s *session) {
	// Each power of two has neighbours that are not, and the sweep ends on three of those.
	sizes := s.sweep(choose(s,
		[]int{1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 24, 28, 32, 36, 42, 50, 60, 72, 90, 110, 128, 145, 165, 190},
		[]int{3, 6, 12, 20, 28, 32, 36, 44, 56},
		[]int{1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 36, 42, 50}, []int{1, 2, 3, 4, 5, 6, 7}))
	spatial := cmp.Or(s.Spatial, choose(s, 64, 64, 64, 32))
	s.scattered(sizes, func(size int) {
		const alignment = 16
		channels := alignment * int(math.Round(math.Sqrt(float64(size)*megabyte/2)/alignment))
		stack := graph.Stack{Form: graph.Conv, In: channels, Out: channels, Positions: spatial, Depth: 1}
		s.stackPoint(Params{Channels: channels, Spatial: spatial, WeightMB: 2 * stack.Weights() / megabyte}, stack)
	})
}

func analyzeSRAM(r *Result, points []Point) []Finding {
	var samples []curve.Sample
	largest := 0.0
	for _, p := range points {
		if p.TFLOPS != nil {
			samples, largest = append(samples, curve.Sample{X: p.Params.WeightMB, Y: *p.TFLOPS}), max(largest, p.Params.WeightMB)
		}
	}
	if len(samples) < curve.MinDropSamples {
		return tooFew(len(samples), curve.MinDropSamples, "look for a cliff")
	}
	var findings []Finding
	lasting := false
	for _, drop := range curve.Drops(samples) {
		findings = append(findings, describeDrop(r, drop).at(drop.At).of(1-drop.After/drop.Before))
		switch drop.Kind {
		case curve.Cliff, curve.Decline:
			lasting = true
		case curve.Undetermined:
			largest = min(largest, drop.From)
		}
	}
	if !lasting {
		findings = append(findings, finding("no-cliff", "There is no lasting drop in throughput up to %s MB of weights.", figure(largest)).at(largest))
	}
	return findings
}

func describeDrop(r *Result, drop curve.Drop) Finding {
	fall, from, at := 100*(1-drop.After/drop.Before), figure(drop.From), figure(drop.At)
	switch drop.Kind {
	case curve.Isolated:
		return finding("isolated-dip", "The dip of %.0f%% at %s MB is isolated: larger sizes are fast again, so it is no capacity limit.", fall, at)
	case curve.Undetermined:
		return finding("undetermined-drop", "The drop of %.0f%% at %s MB is undetermined: "+
			"to call it a cliff takes three slow sizes from there on, not all powers of two.", fall, at)
	case curve.Decline:
		return finding("decline", "Throughput slides by %.0f%% from %s MB to %s MB, with no sudden cliff.", fall, from, at)
	}
	return finding("cliff", "There is a cliff between %s and %s MB: throughput falls by %.0f%%, from %s to %s TFLOPS, and stays down.%s",
		from, at, fall, figure(drop.Before), figure(drop.After), r.onANE("That suggests that the weights no longer fit some on-chip memory."))
}
