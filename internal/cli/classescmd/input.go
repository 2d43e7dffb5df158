package classescmd

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/pkg/classdump"
)

// input is how all three commands pick and read a library.
type input struct {
	env     *cmdutil.Env
	options classdump.Options
}

func (in *input) addFlags(cmd *cobra.Command, defaultImage string) {
	cmd.Flags().StringVar(&in.options.Image, "image", "",
		"the library to read from a shared cache, by `NAME` or path (default "+defaultImage+")")
	cmd.Flags().StringVar(&in.options.Arch, "arch", "", "the `ARCH` to read (default: the nearest to Apple Silicon)")
}

func (in *input) read(arg string) (*classdump.Dump, error) {
	return readArg(in, arg, classdump.Read, classdump.ReadFrom)
}

// readArg reads the file that arg names, or for "-", standard input.
func readArg[T any](in *input, arg string,
	fromPath func(string, classdump.Options) (*T, error), fromStream func(io.Reader, classdump.Options) (*T, error),
) (*T, error) {
	if arg != "-" {
		return fromPath(arg, in.options)
	}
	if in.env.StdinIsTerminal {
		return nil, cmdutil.Usagef(`"-" reads standard input, and nothing is piped to it`)
	}
	result, err := fromStream(in.env.Stdin, in.options)
	if err != nil {
		return nil, fmt.Errorf("<stdin>: %w", err)
	}
	return result, nil
}

func (in *input) warnOfProblems(dump *classdump.Dump) {
	const shown = 10
	for _, problem := range dump.Problems[:min(len(dump.Problems), shown)] {
		in.env.Warnf("%s: %s", problem.Where, problem.Message)
	}
	if more := len(dump.Problems) - shown; more > 0 {
		in.env.Warnf("%d more, which 'anetool classes --json' lists under problems", more)
	}
	if advice := problemAdvice(dump, ""); advice != "" {
		in.env.Message("hint", advice)
	}
}

func problemAdvice(dump *classdump.Dump, fallback string) string {
	for _, problem := range dump.Problems {
		if problem.Hint != "" {
			return problem.Hint
		}
	}
	return fallback
}

// describe returns a line such as "AppleNeuralEngine (arm64e, shared-cache)".
func describe(source classdump.Source) string {
	var notes []string
	for _, note := range []string{textOr(source.Arch, ""), string(source.Kind)} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	if len(notes) == 0 {
		return libraryName(source)
	}
	return libraryName(source) + " (" + strings.Join(notes, ", ") + ")"
}

func libraryName(source classdump.Source) string {
	return path.Base(textOr(source.Image, textOr(source.Path, "library")))
}

func textOr(text *string, fallback string) string {
	if text == nil {
		return fallback
	}
	return *text
}
