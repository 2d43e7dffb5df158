package trace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/anetool/anetool/pkg/trace"
)

// Start the tracer before the model is loaded. This needs an Apple Silicon Mac.
func ExampleStart() {
	var summary trace.Summary
	tracer, err := trace.Start(summary.Add)
	if err != nil {
		log.Fatal(err)
	}
	// Load and run a model here.
	tracer.Stop()
	worked, failed := summary.Count(trace.Evaluate)
	fmt.Println(worked, failed)
}

// This needs an Apple Silicon Mac.
func ExampleRun() {
	_, err := trace.Run(context.Background(), exec.Command("python", "predict.py"), trace.RunOptions{
		OnEvent: func(e trace.Event) error { return trace.Write(os.Stdout, e) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

// One evaluation passes through two methods.
func ExampleRead() {
	const saved = `{"format_version":1,"type":"call","class":"_ANEClient","selector":"doEvaluateDirectWithModel:options:request:qos:error:","phase":"evaluate","ok":true}
{"format_version":1,"type":"call","class":"_ANEClient","selector":"evaluateWithModel:options:request:qos:error:","phase":"evaluate","ok":true}`
	var summary trace.Summary
	_, err := trace.Read(strings.NewReader(saved), "run.jsonl", func(e trace.Event) error {
		summary.Add(e)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Count(trace.Evaluate))
	// Output: 1 0
}
