package cpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

func Example() {
	syntax, err := mil.Parse("model.mil", []byte(`program(1.3) {
    func main<ios18>(tensor<fp16, [2]> x) {
        tensor<fp16, [2]> y = square(x = x);
    } -> (y);
}`))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	program, err := cpu.New(cpu.Options{}).Compile(ctx, mil.NewModel(syntax, nil), device.CompileOptions{})
	if err != nil {
		log.Fatal(err)
	}
	x, err := tensor.Of(tensor.FP16, tensor.Shape{2}, []float32{3, 300})
	if err != nil {
		log.Fatal(err)
	}
	result, err := program.Run(ctx, map[string]*tensor.Tensor{"x": x}, device.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outputs[0].Float32s())
	fmt.Println(result.Notes[0])
	// Output:
	// [9 +Inf]
	// model.mil:3:31: y (square) is the first op that overflows fp16: it reaches 90000, and fp16 ends at 65504.
}
