package hwxcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/anetool/anetool/internal/cli/cmdutil"
	"github.com/anetool/anetool/internal/render"
	"github.com/anetool/anetool/pkg/hwx"
)

type disasmView struct {
	heading
	Tasks    []listing     `json:"tasks"`
	Problems []hwx.Problem `json:"problems"`
}

// listing is a task's registers. They are decoded only while they are written,
// since they take many times the memory of the task.
type listing struct{ task *hwx.Task }

type registerView struct {
	Block   string      `json:"block"`
	Name    *string     `json:"name"`
	Grade   *string     `json:"grade"`
	Address hwx.Hex     `json:"address"`
	Value   hwx.Hex     `json:"value"`
	Buffer  string      `json:"buffer,omitzero"`
	Fields  []hwx.Field `json:"fields"`
	Unnamed hwx.Hex     `json:"unnamed_bits,omitzero"`
}

func (l listing) MarshalJSONTo(enc *jsontext.Encoder) error {
	view := struct {
		Index     int            `json:"index"`
		ID        int            `json:"id"`
		Procedure string         `json:"procedure"`
		Offset    hwx.Hex        `json:"offset"`
		Size      int            `json:"size_bytes"`
		Summary   string         `json:"summary"`
		Registers []registerView `json:"registers"`
		Absent    []string       `json:"absent"`
	}{Index: l.task.Index, ID: l.task.ID, Procedure: l.task.Procedure, Offset: l.task.Offset, Size: l.task.Size, Summary: l.task.String()}
	for r := range l.task.Registers() {
		if !r.Present {
			view.Absent = append(view.Absent, r.Block+"."+r.Name)
			continue
		}
		view.Registers = append(view.Registers, registerView{
			r.Block, known(r.Name), known(string(r.Grade)), r.Address, hwx.Hex(r.Value), r.Buffer,
			slices.Collect(r.Fields()), hwx.Hex(r.UnnamedBits()),
		})
	}
	return json.MarshalEncode(enc, &view)
}

func newDisasm(env *cmdutil.Env) *cobra.Command {
	var in input
	var only string
	cmd := &cobra.Command{
		Use:   "disasm FILE",
		Short: "List every register write by block and field",
		Long: `List each task's header words and register writes, by block, register and field.

From H14 on a task writes only what differs from the defaults. The registers
that it leaves alone are listed as absent, which does not mean zero. A name that
ends in ? is a guess. The others are verified or reported by a public source,
and --json gives the grade of each.`,
		Example: `  anetool hwx disasm model.hwx --task 3-5
  anetool hwx disasm text.bin --stream --arch h16
  anetool hwx disasm model.hwx --jq '.tasks[0].registers[] | select(.block == "NE")'`,
		Args: cobra.ExactArgs(1),
		RunE: env.Run(func(_ context.Context, args []string) (render.View, error) {
			p, err := in.open(env, args[0])
			if err != nil {
				return nil, err
			}
			defer p.Close()
			tasks, err := chooseTasks(p.Tasks, only)
			if err != nil {
				return nil, err
			}
			view := &disasmView{heading: p.heading(), Problems: p.Problems}
			for i := range tasks {
				view.Tasks = append(view.Tasks, listing{&tasks[i]})
			}
			return view, p.failure()
		}),
	}
	in.addFlags(cmd)
	cmd.Flags().StringVar(&only, "task", "", "list only task `N`, or the range N-M, as 'hwx dump' numbers them")
	return cmd
}

func chooseTasks(tasks []hwx.Task, only string) ([]hwx.Task, error) {
	if only == "" {
		return tasks, nil
	}
	from, to, isRange := strings.Cut(only, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	switch {
	case errFirst != nil || errLast != nil || last < first:
		return nil, cmdutil.Usagef("--task %q: want a number or a range such as 3-5", only)
	case first >= len(tasks):
		return nil, cmdutil.Usagef("--task %s: the program has %s, numbered from 0", only, render.Count(len(tasks), "task"))
	}
	return tasks[first : min(last, len(tasks)-1)+1], nil
}
