package probecmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/atomicfile"
	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/probe"
)

// runFlags are the flags of the commands that run probes.
type runFlags struct {
	options probe.Options
	output  string
}

func (f *runFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.options.Quick, "quick", false, "take a few seconds: fewer and smaller points, fewer timings")
	flags.StringVarP(&f.output, "output", "o", "", "also save the result as JSON in `FILE`")
	flags.Uint64Var(&f.options.Seed, "seed", 0, "choose the random weights by `N`")
}

// addSizes adds the flags that a probe takes.
func (f *runFlags) addSizes(cmd *cobra.Command, takes probe.Takes) {
	const byDevice = " (default: what suits the device)"
	if takes.Sizes != "" {
		cmd.Flags().IntSliceVar(&f.options.Sizes, "sizes", nil, "the "+takes.Sizes+" to sweep, as `N,N,...`"+byDevice)
	}
	for _, flag := range []struct {
		name, meaning string
		value         *int
	}{
		{"channels", takes.Channels, &f.options.Channels}, {"spatial", takes.Spatial, &f.options.Spatial},
		{"depth", takes.Depth, &f.options.Depth}, {"repeat", takes.Repeat, &f.options.Repeat}, {"steps", takes.Steps, &f.options.Steps},
	} {
		if flag.meaning != "" {
			cmd.Flags().IntVar(flag.value, flag.name, 0, "`N` "+flag.meaning+byDevice)
		}
	}
}

// runner runs probes on one device, and keeps the output file up to date.
type runner struct {
	runFlags
	env     *cmdutil.Env
	device  device.Device
	results []*probe.Result
}

// start checks the flags and opens the device. The caller must close the runner.
func (f *runFlags) start(ctx context.Context, env *cmdutil.Env, cmd *cobra.Command) (*runner, error) {
	if err := cmdutil.Positive(cmd, "channels", "spatial", "depth", "repeat", "steps"); err != nil {
		return nil, err
	}
	if err := f.options.Validate(); err != nil {
		return nil, cmdutil.Usagef("%w", err)
	}
	if err := checkOutput(f.output); err != nil {
		return nil, err
	}
	r := &runner{runFlags: *f, env: env, device: cpu.New(cpu.Options{})}
	r.options.Machine.Platform = new(runtime.GOOS + "/" + runtime.GOARCH)
	return r, ctx.Err()
}

// checkOutput finds a mistyped -o before a long run, and not after it.
func checkOutput(path string) error {
	if path == "" {
		return nil
	}
	if path == "-" {
		return cmdutil.Usagef("-o takes a file; --json writes the result to standard output")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return cmdutil.Usagef("-o %s is a folder, and a file is wanted", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func (r *runner) close() error { return nil }

func (r *runner) run(ctx context.Context, p probe.Probe) (*probe.Result, error) {
	progress := r.env.StartProgress(p.Name)
	defer progress.Stop()
	r.options.Progress = progress.Set
	result, err := p.Run(ctx, r.device, r.options)
	// A run that was stopped before its first point must not replace an earlier file.
	if result == nil || len(result.Points) == 0 {
		return result, err
	}
	r.results = append(r.results, result)
	if r.output != "" {
		err = errors.Join(err, atomicfile.Write(r.output, func(w io.Writer) error { return probe.Write(w, r.results...) }))
	}
	return result, err
}
