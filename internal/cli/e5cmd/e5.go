// Package e5cmd is the "anetool e5" group of commands.
package e5cmd

import (
	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/cli/cmdutil"
)

// New returns the "e5" command.
func New(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "e5",
		Short: "Read E5 bundles: which parts of a model run on the ANE",
		Long: `Read the .e5 programs that Core ML compiles a model to. One says which segments of
the model run on the ANE, the CPU and the GPU, and which tensors pass between them.

The format is undocumented, and this decoder has not yet met an original file.
If one looks wrong, 'e5 dump --raw' shows what its bytes really hold.`,
		Example: `  anetool e5 dump
  anetool e5 dump H14C.bundle --require-ane
  anetool e5 diff old.e5 new.e5`,
	}
	cmd.AddCommand(newDump(env), newDiff(env))
	return cmd
}
