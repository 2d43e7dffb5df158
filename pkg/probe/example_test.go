package probe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/probe"
)

func Example() {
	matmul, err := probe.Lookup("matmul")
	if err != nil {
		log.Fatal(err)
	}
	result, err := matmul.Run(context.Background(), cpu.New(cpu.Options{}), probe.Options{Sizes: []int{32, 64}, Repeat: 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*result.Caveat)
	for _, point := range result.Points {
		fmt.Printf("%s: %s, %d timings, %d values checked\n", point.Params, point.Status, point.Count, point.Check.Values)
	}
	// Output:
	// Measured on the CPU reference. It says nothing about an ANE.
	// matmul size=32: ok, 5 timings, 96 values checked
	// matmul size=64: ok, 5 timings, 192 values checked
}

func ExampleGenerate() {
	model, err := probe.Generate("conv", probe.GraphOptions{Channels: 64, Depth: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Program.Functions[0].Params[0].Type, model.WeightFiles())
	// Output: tensor<fp16, [1, 64, 1, 64]> [@model_path/weights/weight.bin]
}
