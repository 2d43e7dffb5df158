package probe

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

// fake computes on the CPU, and makes up whatever else a test asks for.
type fake struct {
	name string
	// compile may refuse a model, or give another to compute in its place.
	compile func(model *mil.Model) (*mil.Model, error)
	info    func(info *device.Info)
	// ms is the time of one evaluation. It is 1 if not set.
	ms func(info device.Info, options device.RunOptions) float64
	// after may change the result.
	after func(info device.Info, result *device.Result)

	compiles, loaded, mostLoaded int
}

func (f *fake) Name() string {
	if f.name == "" {
		return device.SimulatedANE
	}
	return f.name
}

func (f *fake) Compile(ctx context.Context, model *mil.Model, options device.CompileOptions) (program device.Program, err error) {
	f.compiles++
	if f.compile != nil {
		if model, err = f.compile(model); err != nil {
			return nil, err
		}
	}
	if program, err = cpu.New(cpu.Options{}).Compile(ctx, model, options); err != nil {
		return nil, err
	}
	f.loaded++
	f.mostLoaded = max(f.mostLoaded, f.loaded)
	info := program.Info()
	info.Compile = time.Millisecond
	if f.info != nil {
		f.info(&info)
	}
	return &fakeProgram{program, f, info}, nil
}

type fakeProgram struct {
	device.Program
	fake *fake
	info device.Info
}

func (p *fakeProgram) Info() device.Info { return p.info }

func (p *fakeProgram) Close() error {
	p.fake.loaded--
	return p.Program.Close()
}

func (p *fakeProgram) Run(ctx context.Context, inputs map[string]*tensor.Tensor, options device.RunOptions) (*device.Result, error) {
	result, err := p.Program.Run(ctx, inputs, device.RunOptions{})
	if err != nil {
		return nil, err
	}
	each := time.Millisecond
	if p.fake.ms != nil {
		each = time.Duration(p.fake.ms(p.info, options) * float64(time.Millisecond))
	}
	result.Times, result.Wall = nil, 0
	for range max(options.Repeat, 1) {
		result.Times, result.Wall = append(result.Times, each), result.Wall+each/time.Duration(max(options.InFlight, 1))
	}
	if p.fake.after != nil {
		p.fake.after(p.info, result)
	}
	return result, nil
}

// outChannels is that of a conv stack.
func outChannels(info device.Info) float64 { return float64(info.Outputs[0].Shape[1]) }

func run(t *testing.T, name string, dev device.Device, options Options) (*Result, error) {
	t.Helper()
	p, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return p.Run(t.Context(), dev, options)
}

func mustRun(t *testing.T, name string, dev device.Device, options Options) *Result {
	t.Helper()
	result, err := run(t, name, dev, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func kinds(result *Result) []string {
	var names []string
	for _, f := range result.Findings {
		names = append(names, f.Kind)
	}
	return names
}

func find(t *testing.T, result *Result, kind string) Finding {
	t.Helper()
	for _, f := range result.Findings {
		if f.Kind == kind {
			return f
		}
	}
	t.Fatalf("no finding of kind %s in %+v", kind, result.Findings)
	return Finding{}
}

func wantNear(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	switch {
	case got == nil:
		t.Errorf("%s is missing, want %v", what, want)
	case !(math.Abs(*got-want) <= 1e-3*math.Abs(want)):
		t.Errorf("%s is %v, want %v", what, *got, want)
	}
}
