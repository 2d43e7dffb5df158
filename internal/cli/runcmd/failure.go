package runcmd

import (
	"strings"

	"github.com/anetool/anetool/internal/app/diagnose"
	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/internal/render"
	"github.com/anetool/anetool/pkg/mil"
)

// JSON has the whole of both.
const (
	maxShownLines    = 12
	maxShownFindings = 10
)

// showFailure writes to stderr what leads up to a native error: Apple's own output and lint's findings.
func showFailure(env *cmdutil.Env, failure *diagnose.Failure) {
	if failure == nil {
		return
	}
	if failure.Output != "" {
		lines := strings.Split(failure.Output, "\n")
		env.Message("the worker printed", strings.Join(lines[max(0, len(lines)-maxShownLines):], "\n"))
	}
	for i, f := range failure.Findings {
		if i == maxShownFindings {
			env.Message("lint", "and "+render.Count(len(failure.Findings)-i, "more finding")+"; 'anetool mil lint' lists them")
			break
		}
		placed := mil.Error{File: f.File, Pos: mil.Pos{Line: f.Line, Column: f.Column}, Message: f.Message}
		env.Message("lint", placed.Error()+" ["+f.Rule+"]\nfix: "+f.Fix)
	}
}
