// Package cli is the anetool command line. Each group of commands is a
// sub-package; this one joins them and turns their errors into exit statuses.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/cli/cachecmd"
	"github.com/anetool/anetool/internal/cli/classescmd"
	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/internal/cli/e5cmd"
	"github.com/anetool/anetool/internal/cli/explaincmd"
	"github.com/anetool/anetool/internal/cli/hwcmd"
	"github.com/anetool/anetool/internal/cli/hwxcmd"
	"github.com/anetool/anetool/internal/cli/milcmd"
	"github.com/anetool/anetool/internal/cli/probecmd"
	"github.com/anetool/anetool/internal/cli/runcmd"
	"github.com/anetool/anetool/internal/cli/tracecmd"
)

// NewRoot returns the whole command tree.
func NewRoot(env *cmdutil.Env) *cobra.Command {
	root := &cobra.Command{
		Use:   "anetool",
		Short: "Inspect and drive the Apple Neural Engine",
		Long: `anetool looks at every layer between Core ML and the Apple Neural Engine (ANE):
MIL programs, E5 bundles, hwx programs, their caches and the private classes that
make them. It also runs MIL on the ANE without Core ML, or on a CPU reference.

Commands that read files work on any OS. Driving the ANE needs an Apple Silicon Mac.

Exit status: 0 success, 1 failure or error findings, 2 usage,
3 not possible on this machine, 130 interrupted.`,
		Example: `  anetool mil lint Model.mlmodelc --chip m1
  anetool run model.mil -i x=x.npy -o out
  anetool e5 dump --jq '.programs[].chip'
  anetool classes --class Client`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		// Keep the blank lines: they keep edits to this list apart.

		classescmd.New(env),
		classescmd.NewOps(env),

		e5cmd.New(env),
		cachecmd.New(env),

		hwxcmd.New(env),

		milcmd.New(env, runcmd.NewBisect(env)),

		probecmd.New(env),

		tracecmd.New(env),
		hwcmd.New(env),

		runcmd.NewRun(env),
		runcmd.NewCompile(env),
		runcmd.NewDoctor(env),
		explaincmd.New(env),

		newVersion(env),
		newCompletion(env),
	)
	addOutputFlags(root, env)
	classifyUsageErrors(root, env)
	addVersionFlag(root, env)
	return root
}
