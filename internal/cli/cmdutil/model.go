package cmdutil

import (
	"errors"

	"github.com/anetool/anetool/internal/hint"
	"github.com/anetool/anetool/pkg/mil"
)

// OpenModel opens a MODEL argument. "-" is standard input, with its weights under the working folder.
// As with mil.Open, a model with syntax errors is returned beside them.
func (e *Env) OpenModel(arg string) (*mil.Model, error) {
	if arg == "-" {
		if e.StdinIsTerminal {
			return nil, Usagef(`"-" reads a model from standard input, and nothing is piped to it`)
		}
		return mil.Read(e.Stdin, "<stdin>", ".")
	}
	model, err := mil.Open(arg)
	if list, ok := errors.AsType[mil.ErrorList](err); ok && len(list) > 1 && hint.Of(err) == "" {
		err = hint.With(err, "'anetool mil lint' lists every error")
	}
	return model, err
}
