package ane_test

import (
	"context"
	"fmt"
	"log"

	"golang.org/x/sync/errgroup"

	"github.com/anetool/anetool/pkg/ane"
	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

// doubling is the model y = x + x.
func doubling() *mil.Model {
	builder := mil.NewBuilder("ios16")
	f, port := builder.Function("main"), mil.TensorType(tensor.FP16, 1, 1, 1, 4)
	x := f.Input("x", port)
	f.Return(f.Op("y", "add", port, mil.Bind("x", x), mil.Bind("y", x)))
	return must(builder.Model())
}

func row(values ...int) *tensor.Tensor {
	return must(tensor.Of(tensor.FP16, tensor.Shape{1, 1, 1, 4}, values))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This runs a model on the ANE, or on the CPU reference on a machine that has none.
func Example() {
	var d device.Device = cpu.New(cpu.Options{})
	if engine, err := ane.Open(ane.Options{}); err == nil && engine.Name() == device.ANE {
		d = engine
	}
	ctx := context.Background()
	program := must(d.Compile(ctx, doubling(), device.CompileOptions{}))
	defer func() { check(program.Close()) }()

	result := must(program.Run(ctx, map[string]*tensor.Tensor{"x": row(1, 2, 3, 4)}, device.RunOptions{}))
	fmt.Println(result.Outputs[0].Float32s())
	// Output: [2 4 6 8]
}

// Compile once, then give each goroutine a request, whose surfaces it reuses.
func ExampleProgram_NewRequest() {
	engine := must(ane.Open(ane.Options{}))
	program := must(engine.Load(context.Background(), doubling(), device.CompileOptions{}))
	defer func() { check(program.Close()) }()

	results := []*tensor.Tensor{row(1, 2, 3, 4), row(-1, 0, 0, 5)}
	var group errgroup.Group
	for _, values := range results {
		request := must(program.NewRequest())
		group.Go(func() error {
			for range 3 {
				if err := request.Input("x").Write(values); err != nil {
					return err
				}
				if err := request.Evaluate(); err != nil {
					return err
				}
				if err := request.Output("y").Read(values); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(group.Wait())
	fmt.Println(results[0].Float32s(), results[1].Float32s())
}

// Queue an evaluation before its input is ready. The CPU signals here; the GPU
// would signal an MTLSharedEvent, given to [ane.Device.WrapEvent].
func ExampleRequest_Submit() {
	engine := must(ane.Open(ane.Options{}))
	program := must(engine.Load(context.Background(), doubling(), device.CompileOptions{}))
	defer func() { check(program.Close()) }()
	request, event := must(program.NewRequest()), must(engine.NewEvent())
	defer event.Close()

	done := must(request.Submit([]ane.EventValue{{Event: event, Value: 1}}, []ane.EventValue{{Event: event, Value: 2}}))
	values := row(1, 2, 3, 4)
	check(request.Input("x").Write(values))
	check(event.Signal(1))
	check(<-done)

	check(request.Output("y").Read(values))
	fmt.Println(values.Float32s(), must(event.Value()))
}

// Find the address, length and strides that Metal needs to share a buffer.
func ExampleBuffer_Surface() {
	engine := must(ane.Open(ane.Options{}))
	program := must(engine.Load(context.Background(), doubling(), device.CompileOptions{}))
	defer func() { check(program.Close()) }()

	x := must(program.NewRequest()).Input("x")
	if surface, ok := x.Surface(); ok {
		// [device newBufferWithBytesNoCopy:&surface.Bytes[0] length:len(surface.Bytes) options:0 deallocator:nil]
		fmt.Println(len(surface.Bytes), "bytes, in rows of", x.Layout().Strides[3])
	}
}
