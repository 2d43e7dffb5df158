package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkStartup times "anetool version" and an empty cobra program in turn, both built the same way.
func BenchmarkStartup(b *testing.B) {
	dir := b.TempDir()
	if output, err := exec.Command("go", "build", "-o", dir, ".", "./testdata/emptycobra").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	times := map[string][]time.Duration{}
	for b.Loop() {
		for _, program := range []string{"anetool", "emptycobra"} {
			start := time.Now()
			if err := exec.Command(filepath.Join(dir, program), "version").Run(); err != nil {
				b.Fatal(err)
			}
			times[program] = append(times[program], time.Since(start))
		}
	}
	medianMS := func(program string) float64 {
		return slices.Sorted(slices.Values(times[program]))[len(times[program])/2].Seconds() * 1000
	}
	b.ReportMetric(medianMS("anetool"), "median-ms")
	b.ReportMetric(medianMS("emptycobra"), "cobra-ms")
	b.ReportMetric(medianMS("anetool")/medianMS("emptycobra"), "x-cobra")
}
