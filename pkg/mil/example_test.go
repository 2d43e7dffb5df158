package mil_test

import (
	"fmt"
	"log"

	"github.com/anetool/anetool/pkg/mil"
	"github.com/anetool/anetool/pkg/tensor"
)

func ExampleParse() {
	program, err := mil.Parse("model.mil", []byte(`program(1.3) {
    func main<ios18>(tensor<fp16, [1, 8]> x) {
        tensor<fp16, [1, 8]> a = relu(x);
        tensor<fp16, [1, 8]> y = tanh(x = a);
    } -> (y);
}`))
	fmt.Println(err)
	for op := range program.Functions[0].AllOps() {
		fmt.Println(op.Pos, op.Kind, op.Outputs[0].Type)
	}
	// Output:
	// model.mil:3:39: argument "x" has no parameter name
	// 3:9 relu tensor<fp16, [1, 8]>
	// 4:9 tanh tensor<fp16, [1, 8]>
}

func ExampleBuilder() {
	b := mil.NewBuilder("ios16")
	fn := b.Function("main")
	x := fn.Input("x", mil.TensorType(tensor.FP16, 1, 8))
	fn.Return(fn.Op("y", "softmax", fn.TypeOf(x), mil.Bind("x", x), mil.Bind("axis", mil.Int(-1))))
	model, err := b.Model()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", model.Text())
	// Output:
	// program(1.0)
	// [buildInfo = dict<tensor<string, []>, tensor<string, []>>({{"coremlc-version", "3505.4.1"}})]
	// {
	//     func main<ios16>(tensor<fp16, [1, 8]> x) {
	//             tensor<int32, []> y_axis_0 = const()[name = tensor<string, []>("y_axis_0"), val = tensor<int32, []>(-1)];
	//             tensor<fp16, [1, 8]> y = softmax(axis = y_axis_0, x = x)[name = tensor<string, []>("y")];
	//         } -> (y);
	// }
}
