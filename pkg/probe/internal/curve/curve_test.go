package curve

import (
	"math"
	"math/rand/v2"
	"testing"
)

const seeds = 400

// noisy samples shape at xs, with the given relative standard deviation.
func noisy(seed int, xs []float64, sigma float64, shape func(x float64) float64) []Sample {
	random := rand.New(rand.NewPCG(uint64(seed), 7))
	samples := make([]Sample, len(xs))
	for i, x := range xs {
		samples[i] = Sample{x, shape(x) * math.Exp(sigma*random.NormFloat64())}
	}
	return samples
}

// wantMostly fails unless ok holds for all but one seed in a hundred.
func wantMostly(t *testing.T, ok func(seed int) bool) {
	t.Helper()
	var failed []int
	for seed := range seeds {
		if !ok(seed) {
			failed = append(failed, seed)
		}
	}
	t.Logf("wrong for %d of %d seeds", len(failed), seeds)
	if len(failed) > seeds/100 {
		t.Errorf("wrong for seeds %v", failed)
	}
}

func sizes() []float64 {
	return []float64{0.5, 1.1, 2, 3.1, 4.5, 6.1, 8, 10.1, 12.5, 18, 24.5, 28.1, 32, 36.1, 40.5, 50, 60.5, 72, 98, 128}
}

func saturating(x float64) float64 { return 6 * x / (x + 2) }

func past(edge, factor float64, shape func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if x > edge {
			return factor * shape(x)
		}
		return shape(x)
	}
}

func TestDropsFindsPlantedCliff(t *testing.T) {
	for name, test := range map[string]struct{ edge, at, factor, sigma float64 }{
		"30% under 3% noise": {30, 32, 0.7, 0.03},
		"40% under 5% noise": {20, 24.5, 0.6, 0.05},
		"60% under 8% noise": {45, 50, 0.4, 0.08},
	} {
		t.Run(name, func(t *testing.T) {
			wantMostly(t, func(seed int) bool {
				var cliffs []Drop
				for _, d := range Drops(noisy(seed, sizes(), test.sigma, past(test.edge, test.factor, saturating))) {
					if d.Kind == Cliff {
						cliffs = append(cliffs, d)
					}
				}
				return len(cliffs) == 1 && cliffs[0].At == test.at
			})
		})
	}
}

// fixedCost is the throughput of a device whose evaluations cost as much as 12 MB of weights do, as an M4 Max's are recorded to.
func fixedCost(x float64) float64 { return x / (x + 12) }

func TestDropsFindsACliffThatGrowthHides(t *testing.T) {
	for name, test := range map[string]struct {
		xs                      []float64
		edge, at, factor, sigma float64
	}{
		"regained by the end": {sizes(), 30, 32, 0.7, 0.03},
		"while rising fast":   {sizes(), 4.7, 6.1, 0.6, 0.03},
		"in a quick sweep":    {[]float64{3, 6, 12, 20, 28, 32, 36, 44, 56}, 24, 28, 0.7, 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			wantMostly(t, func(seed int) bool {
				drops := Drops(noisy(seed, test.xs, test.sigma, past(test.edge, test.factor, fixedCost)))
				return len(drops) == 1 && drops[0].Kind == Cliff && drops[0].At == test.at && math.Abs(drops[0].Share-(1-test.factor)) < 0.1
			})
		})
	}
}

func TestDropsFindsNothingInSmoothData(t *testing.T) {
	for name, shape := range map[string]func(float64) float64{
		"saturating": saturating,
		"flat":       func(float64) float64 { return 5 },
		"rising":     math.Sqrt,
		"fixed cost": fixedCost,
	} {
		t.Run(name, func(t *testing.T) {
			wantMostly(t, func(seed int) bool { return len(Drops(noisy(seed, sizes(), 0.05, shape))) == 0 })
		})
	}
}

func TestDropsTellsASlopeFromACliff(t *testing.T) {
	wantMostly(t, func(seed int) bool {
		drops := Drops(noisy(seed, sizes(), 0.03, func(x float64) float64 { return saturating(x) / (1 + x/50) }))
		return len(drops) == 1 && drops[0].Kind == Decline
	})
}

func TestDropsFindsADipInAShortSweep(t *testing.T) {
	xs := []float64{0.5, 2, 4.5, 8, 12.5, 18, 24.5, 32, 40.5, 50, 128}
	wantMostly(t, func(seed int) bool {
		samples := noisy(seed, xs, 0.04, saturating)
		samples[7].Y /= 2
		samples[10].Y /= 4
		drops := Drops(samples)
		return len(drops) == 2 && drops[0].Kind == Isolated && drops[0].At == 32 && drops[1].Kind == Undetermined
	})
}

func TestDropKinds(t *testing.T) {
	odd := []float64{3, 5, 7, 9, 11, 13, 15, 17, 19, 21}
	for name, test := range map[string]struct {
		xs, ys []float64
		kind   DropKind
		at     float64
	}{
		"one slow size":      {odd, []float64{5, 5, 5, 5, 2, 5, 5, 5, 5, 5}, Isolated, 11},
		"two slow sizes":     {odd, []float64{5, 5, 5, 5, 2, 2, 5, 5, 5, 5}, Isolated, 11},
		"three slow sizes":   {odd, []float64{5, 5, 5, 2, 2, 2, 5, 5, 5, 5}, Isolated, 9},
		"all but the last":   {odd, []float64{5, 5, 5, 5, 5, 2, 2, 2, 2, 5}, Isolated, 13},
		"slowest at first":   {odd, []float64{5, 5, 5, 5, 1, 2, 2, 2, 2, 2}, Cliff, 11},
		"last size":          {odd, []float64{5, 5, 5, 5, 5, 5, 5, 5, 5, 2}, Undetermined, 21},
		"last two sizes":     {odd, []float64{5, 5, 5, 5, 5, 5, 5, 5, 2, 2}, Undetermined, 19},
		"last three sizes":   {odd, []float64{5, 5, 5, 5, 5, 5, 5, 2, 2, 2}, Cliff, 17},
		"only powers of two": {[]float64{1, 2, 4, 8, 16, 32, 64, 128}, []float64{5, 5, 5, 5, 2, 2, 2, 2}, Undetermined, 16},
		"failure codes":      {odd, []float64{5, 5, -1, 5, math.NaN(), 5, 0, 5, 5, 2}, Undetermined, 21},
	} {
		var samples []Sample
		for i := len(test.xs) - 1; i >= 0; i-- {
			samples = append(samples, Sample{test.xs[i], test.ys[i]})
		}
		if got := Drops(samples); len(got) != 1 || got[0].Kind != test.kind || got[0].At != test.at {
			t.Errorf("%s: got %+v, want one drop of kind %d at %v", name, got, test.kind, test.at)
		}
	}
}

func counts() []float64 {
	var xs []float64
	for x := 4.0; x <= 192; x += 4 {
		xs = append(xs, x)
	}
	return xs
}

func linear(x float64) float64 { return 0.2 + x/500 }

func TestStepsFindsPlantedStep(t *testing.T) {
	for name, test := range map[string]struct{ edge, factor, sigma float64 }{
		"15% under 2% noise": {64, 1.15, 0.02},
		"40% under 5% noise": {128, 1.4, 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			wantMostly(t, func(seed int) bool {
				samples := noisy(seed, counts(), test.sigma, past(test.edge, test.factor, linear))
				samples[5].Y *= 3 // something else ran
				steps := Steps(samples)
				return len(steps) == 1 && steps[0].Period == 0 && steps[0].From == test.edge
			})
		})
	}
}

func TestStepsFindsAStepInAShortSweep(t *testing.T) {
	proportional := func(x float64) float64 { return x }
	for _, shape := range []func(float64) float64{past(24, 1.4, linear), past(24, 1.5, proportional)} {
		wantMostly(t, func(seed int) bool {
			steps := Steps(noisy(seed, counts()[:12], 0.02, shape))
			return len(steps) == 1 && steps[0].Period == 0 && steps[0].From == 24
		})
	}
}

func TestStepsFindsPlantedStaircase(t *testing.T) {
	for _, period := range []float64{16, 32, 64} {
		wantMostly(t, func(seed int) bool {
			steps := Steps(noisy(seed, counts(), 0.02, func(x float64) float64 { return linear(math.Ceil(x/period) * period) }))
			return len(steps) == 1 && steps[0].Period == int(period)
		})
	}
}

func TestStepsFindsNothingInSmoothData(t *testing.T) {
	for name, shape := range map[string]func(float64) float64{
		"linear":    linear,
		"flat":      func(float64) float64 { return 1 },
		"quadratic": func(x float64) float64 { return 0.1 + x*x/1e4 },
		"root":      math.Sqrt,
		"floor":     func(x float64) float64 { return max(0.2, x/400) },
	} {
		t.Run(name, func(t *testing.T) {
			if steps := Steps(noisy(0, counts(), 0, shape)); len(steps) != 0 {
				t.Errorf("without noise: %+v", steps)
			}
			for _, sigma := range []float64{0.01, 0.05} {
				wantMostly(t, func(seed int) bool { return len(Steps(noisy(seed, counts(), sigma, shape))) == 0 })
			}
			wantMostly(t, func(seed int) bool { return len(Steps(noisy(seed, counts()[:12], 0.05, shape))) == 0 })
		})
	}
}
