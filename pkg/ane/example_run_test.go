package ane_test

import (
	"io"
	"os"
	"testing"

	"github.com/anetool/anetool/pkg/ane"
)

// These examples need an ANE, so go test cannot run them by itself.
func TestHardwareExamples(t *testing.T) {
	ane.UseAnyANE(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	stdout := os.Stdout
	os.Stdout = writer
	ExampleProgram_NewRequest()
	ExampleRequest_Submit()
	ExampleBuffer_Surface()
	os.Stdout = stdout
	writer.Close()

	const want = "[8 16 24 32] [-8 0 0 40]\n[2 4 6 8] 2\n16384 bytes, in rows of 64\n"
	if got, err := io.ReadAll(reader); string(got) != want {
		t.Errorf("the examples printed %q (%v), want %q", got, err, want)
	}
}
