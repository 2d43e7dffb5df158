//go:build anesim && cgo

package inject

import (
	"cmp"
	"os"
)

const (
	insertVariable = "LD_PRELOAD"
	libraryName    = "libanetrace.so"
	targetFlags    = "-shared -fPIC"
)

func framework() string { return cmp.Or(os.Getenv("ANESIM_LIBRARY"), besideProgram("libanesim.so")) }
