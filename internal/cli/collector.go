package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// tuneCollector fits the garbage collector to a command, unless the user has set it.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// This moves the first collection from 4 MB to 16 MB, which most commands never reach.
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)

	// Go does not see "ulimit -d", and would die at it with garbage still to collect.
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &limit) == nil && limit.Cur < math.MaxInt64 {
		debug.SetMemoryLimit(int64(limit.Cur / 10 * 6))
	}
}
