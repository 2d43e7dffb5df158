package tracejob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/anetool/anetool/pkg/trace"
)

// Verdict answers "did it reach the ANE?".
type Verdict struct {
	// Reached is nil if the trace cannot tell.
	Reached     *bool  `json:"reached_ane"`
	Evaluations int    `json:"evaluations"`
	Answer      string `json:"answer"`
}

// Judge reads a trace. It is whole if the work ran to its end with the tracer in place.
func Judge(s *trace.Summary, unhooked []string, whole bool) Verdict {
	evaluations, failedEvaluations := s.Count(trace.Evaluate)
	loads, failedLoads := s.Count(trace.Load)
	_, failedCompiles := s.Count(trace.Compile)
	// Every evaluation that has been observed on a Mac passed through this method (REPORTED).
	blind := slices.ContainsFunc(unhooked, func(method string) bool { return strings.Contains(method, "doEvaluateDirect") })
	no := func(why string) Verdict { return Verdict{Reached: new(false), Answer: "no: " + why} }
	unknown := func(why string) Verdict { return Verdict{Answer: "unknown: " + why} }
	switch {
	case evaluations > 0:
		answer := fmt.Sprintf("yes: %d evaluations went to it", evaluations)
		if evaluations == 1 {
			answer = "yes: 1 evaluation went to it"
		}
		if failedCompiles+failedEvaluations > 0 {
			answer += ", but some compiles or evaluations failed"
		}
		return Verdict{Reached: new(true), Evaluations: evaluations, Answer: answer}
	case failedEvaluations > 0:
		return no("every evaluation on it failed")
	case !whole:
		return unknown("the run did not finish")
	case loads > 0:
		return unknown("a program was loaded on it, but no evaluation passed through the traced methods")
	case failedCompiles > 0:
		return no("its compiler refused the model")
	case failedLoads > 0:
		return no("the model did not load on it")
	case blind:
		return unknown("the method that evaluates could not be traced on this system")
	}
	return no("nothing was loaded on it or sent to it")
}
