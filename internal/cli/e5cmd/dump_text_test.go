package e5cmd

import (
	"testing"

	"github.com/anetool/anetool/internal/app/bundle"
	"github.com/anetool/anetool/pkg/e5"
)

func TestHeadlineOfSeveralFunctions(t *testing.T) {
	on := func(backends ...e5.Backend) (f bundle.Function) {
		for _, b := range backends {
			f.Segments = append(f.Segments, bundle.Segment{Backend: &b})
		}
		return f
	}
	p := &bundle.Program{ANESegments: new(3), Functions: []bundle.Function{on(e5.ANE), on(e5.CPU, e5.ANE), on(e5.ANE)}}
	if got, want := headline(p), "3 functions: ANE; CPU > ANE (3 ANE segments)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.Functions = append(p.Functions, on(e5.GPU), on(e5.CPU))
	if got, want := headline(p), "5 functions: ANE; CPU > ANE; GPU; ... (3 ANE segments)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
