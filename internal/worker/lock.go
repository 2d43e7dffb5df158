package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Two processes on the ANE at once froze an M1 for 20 minutes
// (shibukawa/hwnpu docs/design/apple-neural-engine.md; REPORTED).

const (
	phaseWaiting  = "the wait for another anetool to leave the ANE"
	lockPollEvery = 50 * time.Millisecond
)

// openLock opens the file that the child will lock. The parent keeps it open
// too, so the lock lasts until the parent has removed a dead child's files.
func openLock(executable string) (*os.File, error) {
	if caches, err := os.UserCacheDir(); err == nil {
		dir := filepath.Join(caches, "anetool")
		if os.MkdirAll(dir, 0o755) == nil {
			if f, err := os.OpenFile(filepath.Join(dir, "ane.lock"), os.O_RDONLY|os.O_CREATE, 0o644); err == nil {
				return f, nil
			}
		}
	}
	// With no writable home, copies of one binary can still exclude each other.
	return os.Open(executable)
}

func takeLock(ctx context.Context) error {
	for waited := false; ; waited = true {
		err := syscall.Flock(lockFD, syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil && waited:
			SetPhase(phaseStart)
			return nil
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("lock the ANE: %w", err)
		case !waited:
			SetPhase(phaseWaiting)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPollEvery):
		}
	}
}
