package curve

import (
	"cmp"
	"math"
	"slices"

	"github.com/anetool/anetool/pkg/probe/internal/stats"
)

// DropKind says what became of throughput after it fell.
type DropKind int

// The kinds of drop.
const (
	Isolated     DropKind = iota // larger sizes are fast again
	Cliff                        // it stays down
	Undetermined                 // too few larger sizes, or only powers of two, to tell
	Decline                      // it ends well under its best, with no sudden fall
)

// Drop is a fall in throughput between two sizes.
type Drop struct {
	Kind          DropKind
	From, At      float64 // the last X before the fall, and the first after it
	Before, After float64 // the Y on each side
}

const (
	// MinDropSamples is the fewest samples in which Drops looks.
	MinDropSamples = 5

	minDrop       = 0.2  // in natural logarithms: 18%
	minDip        = 0.25 // higher, since a dip may rest on one sample
	dipSigmas     = 4.5
	dropSigmas    = 3.6
	lastingPoints = 3 // sizes that must stay slow for a fall to be a cliff
)

// Drops returns the falls in a sweep of throughput (Y) against size (X), in
// order of size. Sizes that are powers of two can be slow for reasons of their
// own, such as addresses that share a memory bank, so they alone never make a cliff.
func Drops(samples []Sample) []Drop {
	samples = tidy(samples)
	if len(samples) < MinDropSamples {
		return nil
	}
	drops, rest := dips(samples)
	sigma := noise(rest)
	falls := suddenFalls(rest, sigma)
	if !slices.ContainsFunc(falls, func(d Drop) bool { return d.Kind != Isolated }) {
		falls = append(falls, decline(rest, sigma)...)
	}
	drops = append(drops, falls...)
	slices.SortFunc(drops, func(a, b Drop) int { return cmp.Compare(a.At, b.At) })
	return drops
}

// dips takes out each run of one or two samples that lies far under both its neighbours.
func dips(samples []Sample) (found []Drop, rest []Sample) {
	level := logs(samples)
	width := func(i int) int {
		for w := 1; w <= 2 && i > 0 && i+w < len(level); w++ {
			// In a short sweep the dip itself would swell the noise that it is judged by.
			depth := min(level[i-1], level[i+w]) - slices.Max(level[i:i+w])
			if depth > minDip && depth > dipSigmas*noise(slices.Concat(samples[:i], samples[i+w:])) {
				return w
			}
		}
		return 0
	}
	for i := 0; i < len(samples); {
		w := width(i)
		if w == 0 {
			rest = append(rest, samples[i])
			i++
			continue
		}
		found = append(found, Drop{Isolated, samples[i-1].X, samples[i].X, samples[i-1].Y, samples[i].Y})
		i += w
	}
	return found, rest
}

// suddenFalls compares the two samples before each gap with the two after it.
func suddenFalls(samples []Sample, sigma float64) []Drop {
	level := logs(samples)
	var found []Drop
	for i := 2; i < len(level); i++ {
		if !fallsAt(level, i, sigma) {
			continue
		}
		// A fall also shows from one gap earlier: take the steeper gap.
		if i+1 < len(level) && level[i]-level[i+1] > level[i-1]-level[i] {
			i++
		}
		before, after := stats.Mean(level[i-2:i]), stats.Mean(level[i:min(i+2, len(level))])
		kind := fate(samples[i:], (before+after)/2)
		found = append(found, Drop{kind, samples[i-1].X, samples[i].X, math.Exp(before), math.Exp(after)})
		i++
	}
	return found
}

func fallsAt(level []float64, i int, sigma float64) bool {
	before, after := level[i-2:i], level[i:min(i+2, len(level))]
	threshold := max(minDrop, dropSigmas*sigma)
	if len(after) == 1 {
		threshold *= 1.25 // one sample is noisier than the mean of two
	}
	fall := stats.Mean(before) - stats.Mean(after) - 2*steadyFall(level, i)
	return fall > threshold && slices.Min(before)-slices.Max(after) > threshold/2
}

// steadyFall is how much throughput falls from one sample to the next on both
// sides of the gap before i. That much is a slope, not a cliff.
func steadyFall(level []float64, i int) float64 {
	first, last := max(i-4, 0), min(i+3, len(level)-1)
	fall := (level[first] - level[i-1]) / float64(i-1-first)
	if last > i {
		fall = (fall + (level[i]-level[last])/float64(last-i)) / 2
	}
	return max(fall, 0)
}

// fate judges a fall by the samples from it onwards.
func fate(later []Sample, halfway float64) DropKind {
	switch {
	case len(later) < lastingPoints:
		return Undetermined
	case stats.Median(logs(later[len(later)-lastingPoints:])) > halfway:
		return Isolated
	case !slices.ContainsFunc(later, func(s Sample) bool { return !isPowerOfTwo(s.X) }):
		return Undetermined
	}
	return Cliff
}

// decline reports a sweep that slides down from its best three samples to its last three.
func decline(samples []Sample, sigma float64) []Drop {
	level := logs(samples)
	n := len(level)
	if n < 2*lastingPoints {
		return nil
	}
	best, bestAt := math.Inf(-1), 0
	for i := 0; i+2*lastingPoints <= n; i++ {
		if median := stats.Median(level[i : i+lastingPoints]); median > best {
			best, bestAt = median, i+1
		}
	}
	end := stats.Median(level[n-lastingPoints:])
	if best-end < max(1.5*minDrop, dropSigmas*sigma) {
		return nil
	}
	return []Drop{{Decline, samples[bestAt].X, samples[n-1].X, math.Exp(best), math.Exp(end)}}
}

func isPowerOfTwo(x float64) bool {
	fraction, _ := math.Frexp(x)
	return fraction == 0.5
}
