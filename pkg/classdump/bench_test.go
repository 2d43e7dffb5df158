package classdump_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/anetool/anetool/pkg/classdump"
)

// BenchmarkHugeCache reads one library, of about AppleNeuralEngine's size, from a
// sparse 4 GiB cache of 3,000 images and from a cache that holds little else.
// The targets are a ratio of at most 2, and under 100 MB.
func BenchmarkHugeCache(b *testing.B) {
	library := engine(34, 25)
	paths := [2]string{writeCache(b, library), hugeCache(b, library)}
	var spent [2]time.Duration
	for b.Loop() {
		for i, path := range paths {
			start := time.Now()
			read(b, path, classdump.Options{})
			spent[i] += time.Since(start)
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read(b, paths[1], classdump.Options{})
	runtime.ReadMemStats(&after)

	b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "huge/small")
	b.ReportMetric(spent[1].Seconds()*1000/float64(b.N), "huge-ms")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "huge-MB-allocated")
}
