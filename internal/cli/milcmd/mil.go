// Package milcmd is the "anetool mil" group of commands.
package milcmd

import (
	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/internal/memory"
	"github.com/anetool/anetool/pkg/mil"
)

// textMemory is about what the largest program needs once parsed and checked. Left
// to itself, the garbage collector would let the heap grow to twice that.
const textMemory = 640 << 20

// New returns the "mil" command. Its subcommand bisect drives a device, so it is made elsewhere.
func New(env *cmdutil.Env, bisect *cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mil",
		Short: "Read, check and write MIL programs",
		Long: `Work with MIL, the language that Core ML compiles for the ANE.

MODEL is a .mil file, a folder that holds model.mil (such as an .mlmodelc),
an .mlpackage, or - for standard input.`,
		Example: `  anetool mil info Model.mlmodelc
  anetool mil lint model.mil --chip m1
  anetool mil fmt Model.mlpackage > model.mil`,
	}
	for _, reader := range []*cobra.Command{newInfo(env), newLint(env), newFmt(env), newGraph(env)} {
		reader.PreRun = func(*cobra.Command, []string) { memory.PaceCollector(textMemory) }
		cmd.AddCommand(reader)
	}
	cmd.AddCommand(newWeights(env), bisect, newGen(env))
	return cmd
}

// chosenFunctions returns the function of that name, or all of them if the name is "".
func chosenFunctions(model *mil.Model, name string) ([]*mil.Function, error) {
	if name == "" {
		return model.Program.Functions, nil
	}
	fn, err := model.Function(name)
	return []*mil.Function{fn}, err
}
