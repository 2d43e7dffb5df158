//go:build unix

package workdir

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lockShared(folder *os.File) error {
	for {
		if err := unix.Flock(int(folder.Fd()), unix.LOCK_SH); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// tryExclusive gives up the shared lock first, so that of two users who leave together one succeeds.
func tryExclusive(folder *os.File) bool {
	fd := int(folder.Fd())
	return unix.Flock(fd, unix.LOCK_UN) == nil && unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil
}
