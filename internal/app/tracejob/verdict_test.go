package tracejob

import (
	"strings"
	"testing"

	"github.com/anetool/anetool/pkg/trace"
)

func TestJudge(t *testing.T) {
	call := func(phase trace.Phase, ok bool) trace.Event {
		return trace.Event{Selector: string(phase), Phase: phase, OK: ok}
	}
	for want, events := range map[string][]trace.Event{
		"yes: 1 evaluation went to it, but some": {call(trace.Compile, false), call(trace.Evaluate, true)},
		"unknown: a program was loaded":          {call(trace.Load, false), call(trace.Compile, true), call(trace.Load, true)},
		"no: its compiler refused":               {call(trace.Load, false), call(trace.Compile, false)},
		"no: the model did not load":             {call(trace.Compile, true), call(trace.Load, false)},
		"no: nothing was loaded":                 {call(trace.Create, true), call(trace.Cache, true)},
	} {
		var summary trace.Summary
		for _, e := range events {
			summary.Add(e)
		}
		got := Judge(&summary, nil, true)
		if !strings.HasPrefix(got.Answer, want) || (got.Reached == nil) != strings.HasPrefix(want, "unknown") {
			t.Errorf("the verdict is %+v, want %q", got, want)
		}
	}
}
