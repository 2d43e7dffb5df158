package probe

import (
	"errors"
	"fmt"
	"time"

	"github.com/anetool/anetool/pkg/device"
	"github.com/anetool/anetool/pkg/mil"
)

const (
	// restAfterFailure spaces out failed compiles, a burst of which is REPORTED to
	// stall Apple's compiler for everyone (sbryngelson/ane-guide, chapter 19).
	restAfterFailure = 15 * time.Second
	// hopelessFailures is how many compiles may fail on an ANE before any has worked.
	hopelessFailures = 3
)

// pace is what a session remembers of its compiles on an ANE.
type pace struct {
	worked, failed int
	resume         time.Time
}

func (p pace) hopeless() bool { return p.worked == 0 && p.failed >= hopelessFailures }

// compileError marks an error as the compiler's or the loader's.
type compileError struct{ error }

func (c compileError) Unwrap() error { return c.error }

// compile is dev.Compile, at a pace that spares Apple's compiler. A quick run has too few points to need rests.
func (s *session) compile(dev device.Device, model *mil.Model) (device.Program, error) {
	if rest := time.Until(s.pace.resume); rest > 0 && !s.Quick {
		s.progress("resting after a failed compile")
		if err := s.sleep(rest); err != nil {
			return nil, err
		}
	}
	program, err := dev.Compile(s.ctx, model, device.CompileOptions{})
	if err == nil {
		s.pace.worked++
		return program, nil
	}
	if s.device.Name() == device.ANE && !errors.Is(err, device.ErrUnavailable) {
		if s.pace.worked == 0 && s.pace.failed+1 == hopelessFailures {
			s.notef("The run ended after %d failed compiles and none that worked: more could stall Apple's compiler.", hopelessFailures)
		}
		s.pace.failed++
		s.pace.resume = time.Now().Add(restAfterFailure)
	}
	return nil, compileError{fmt.Errorf("compile: %w", err)}
}
