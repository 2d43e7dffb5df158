//go:build !unix

package workdir

import (
	"errors"
	"os"
)

// No such system has an ANE, so no folder is ever claimed there.

func lockShared(*os.File) error  { return errors.ErrUnsupported }
func tryExclusive(*os.File) bool { return false }
