package trace

import "slices"

// Summary adds up events. The zero value is ready to use.
type Summary struct {
	// Methods are in the order that each first returned.
	Methods []MethodTotal
	// EndUS is when the last call returned.
	EndUS     float64
	Simulated bool
}

// MethodTotal is all the calls of one method.
type MethodTotal struct {
	Class    string  `json:"class"`
	Selector string  `json:"selector"`
	Phase    Phase   `json:"phase"`
	Calls    int     `json:"calls"`
	Failed   int     `json:"failed"`
	TotalUS  float64 `json:"total_us"`
}

// Add counts an event.
func (s *Summary) Add(e Event) {
	i := slices.IndexFunc(s.Methods, func(m MethodTotal) bool { return m.Selector == e.Selector && m.Class == e.Class })
	if i < 0 {
		i, s.Methods = len(s.Methods), append(s.Methods, MethodTotal{Class: e.Class, Selector: e.Selector, Phase: e.Phase})
	}
	m := &s.Methods[i]
	m.Calls, m.TotalUS = m.Calls+1, m.TotalUS+e.DurationUS
	if !e.OK {
		m.Failed++
	}
	s.EndUS, s.Simulated = max(s.EndUS, e.StartUS+e.DurationUS), s.Simulated || e.Simulated
}

// Count returns how many operations of a phase worked, and how many failed. One
// operation passes through several nested methods, so these are the highest
// counts of any method, and not the sums.
func (s *Summary) Count(phase Phase) (worked, failed int) {
	for _, m := range s.Methods {
		if m.Phase == phase {
			worked, failed = max(worked, m.Calls-m.Failed), max(failed, m.Failed)
		}
	}
	return worked, failed
}
