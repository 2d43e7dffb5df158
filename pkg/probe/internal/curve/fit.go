package curve

import (
	"math"
	"slices"
)

// fit is a least-squares fit that grows one term at a time. Every term is
// divided by the measured Y, because the noise of a timing grows with it.
type fit struct {
	samples  []Sample
	terms    [][]float64 // orthonormal
	residual []float64
}

func newFit(samples []Sample) *fit {
	f := &fit{samples: samples, residual: make([]float64, len(samples))}
	for i := range f.residual {
		f.residual[i] = 1
	}
	return f
}

// column returns the part of term that the terms so far do not explain.
func (f *fit) column(term func(x float64) float64) []float64 {
	column := make([]float64, len(f.samples))
	for i, s := range f.samples {
		column[i] = term(s.X) / s.Y
	}
	whole := dot(column, column)
	for _, earlier := range f.terms {
		subtract(column, earlier)
	}
	if dot(column, column) < 1e-18*whole {
		return nil
	}
	return column
}

func (f *fit) add(column []float64) {
	if column == nil {
		return
	}
	length := math.Sqrt(dot(column, column))
	for i := range column {
		column[i] /= length
	}
	f.terms = append(f.terms, column)
	subtract(f.residual, column)
}

// with returns a copy of the fit that also has column.
func (f *fit) with(column []float64) *fit {
	other := &fit{f.samples, slices.Clone(f.terms), slices.Clone(f.residual)}
	other.add(slices.Clone(column))
	return other
}

// gain is how much of the squared residual a column would explain.
func (f *fit) gain(column []float64) float64 {
	if column == nil {
		return 0
	}
	along := dot(f.residual, column)
	return along * along / dot(column, column)
}

// isClear reports whether a column stands clear of the noise that it would leave.
func (f *fit) isClear(column []float64, sigmas float64) bool {
	gain := f.gain(column)
	return clears(gain, dot(f.residual, f.residual)-gain, len(f.samples)-len(f.terms)-1, sigmas)
}

// bestStep returns the rising candidate that explains most, and its column (nil if there is none).
func (f *fit) bestStep(candidates []Step) (best Step, bestColumn []float64) {
	most := 0.0
	for _, step := range candidates {
		column := f.column(step.term)
		gain := f.gain(column)
		if gain <= most {
			continue
		}
		step.Rise = dot(f.residual, column) / dot(column, column)
		if step.Rise > 0 && step.isSudden(f.samples) {
			best, bestColumn, most = step, column, gain
		}
	}
	return best, bestColumn
}

// bestBend returns the column of the change of slope, gradual or at one size, that explains most.
func (f *fit) bestBend() []float64 {
	best := f.column(func(x float64) float64 { return x * x })
	most := f.gain(best)
	for _, knee := range f.samples {
		column := f.column(func(x float64) float64 { return max(x-knee.X, 0) })
		if gain := f.gain(column); gain > most {
			best, most = column, gain
		}
	}
	return best
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// subtract removes from v its component along unit.
func subtract(v, unit []float64) {
	along := dot(v, unit)
	for i := range v {
		v[i] -= along * unit[i]
	}
}
