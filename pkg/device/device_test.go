package device_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/anetool/anetool/pkg/cpu"
	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

// Code written for a Device runs on the CPU reference and on the ANE alike.
func Example() {
	parsed, err := mil.Parse("relu.mil", []byte(`program(1.3) {
		func main<ios18>(tensor<fp16, [2]> x) { tensor<fp16, [2]> y = relu(x = x); } -> (y);
	}`))
	if err != nil {
		log.Fatal(err)
	}
	var on device.Device = cpu.New(cpu.Options{}) // or ane.Open
	program, err := on.Compile(context.Background(), mil.NewModel(parsed, nil), device.CompileOptions{})
	if err != nil {
		log.Fatal(err)
	}
	port := program.Info().Inputs[0]
	x, err := tensor.Of(port.DType, port.Shape, []int{-1, 2})
	if err != nil {
		log.Fatal(err)
	}
	result, err := program.Run(context.Background(), map[string]*tensor.Tensor{port.Name: x}, device.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(on.Name(), result.Outputs[0].Float32s(), program.Close())
	// Output: cpu [0 2] <nil>
}

func TestCheckInputs(t *testing.T) {
	ports := []device.Port{
		{Name: "x", DType: tensor.Int8, Shape: tensor.Shape{tensor.Unknown}},
		{Name: "cache", DType: tensor.Int8, Shape: tensor.Shape{2}, State: true},
	}
	pair := &tensor.Tensor{DType: tensor.Int8, Shape: tensor.Shape{2}, Data: []byte{1, 2}}
	for want, inputs := range map[string]map[string]*tensor.Tensor{
		"<nil>":                                 {"x": pair},
		"input x is missing: want int8 [?]":     {"cache": pair},
		`the function has no input named "y"`:   {"x": pair, "y": pair},
		"input x is uint8 [2], want int8 [?]":   {"x": {DType: tensor.UInt8, Shape: pair.Shape, Data: pair.Data}},
		"input x: int8 [3] has 2 bytes, want 3": {"x": {DType: tensor.Int8, Shape: tensor.Shape{3}, Data: pair.Data}},
	} {
		if got := fmt.Sprint(device.CheckInputs(ports, inputs)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
