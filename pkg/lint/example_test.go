package lint_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/anetool/anetool/pkg/chip"
	"github.com/anetool/anetool/pkg/lint"
	"github.com/anetool/anetool/pkg/mil"
)

func ExampleCheck() {
	model, err := mil.Read(strings.NewReader(`program(1.3) {
    func main<ios18>(tensor<fp16, [1, 8, 1, 17920]> x) {
        tensor<fp16, [1, 8, 1, 17920]> y = relu(x = x);
    } -> (y);
}`), "model.mil", ".")
	if err != nil {
		log.Fatal(err)
	}
	m1, err := chip.Lookup("m1")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range lint.Check(model, lint.Options{Chip: m1}) {
		fmt.Printf("%s: %s: %s [%s]\n", f.Pos, f.Severity, f.Message, f.Rule.Name)
	}
	// Output:
	// 2:53: error: x: width 17920 (axis 3 of [1, 8, 1, 17920]) exceeds the M1's ANE limit of 16384 [dim-limit]
}
