package ane

import (
	"errors"
	"sync"
	"sync/atomic"
)

var errBusy = errors.New("the request is already being evaluated: give each goroutine its own")

// Request is one set of input and output buffers, which can be evaluated again
// and again. It has one evaluation in flight at most.
type Request struct {
	program         *Program
	inputs, outputs []*Buffer
	evaluate        func() error
	daemon          *daemonRequest // nil on the E5RT path
	cleanup         cleanup

	// open is held for reading while the buffers are in use, so that Close waits.
	open   sync.RWMutex
	closed bool
	busy   atomic.Bool
}

// Input returns the buffer of an input or a state, or nil if the compiled program has none of that name.
func (r *Request) Input(name string) *Buffer { return findBuffer(r.inputs, name) }

// Output returns the buffer of an output, or nil if there is none of that name.
func (r *Request) Output(name string) *Buffer { return findBuffer(r.outputs, name) }

func findBuffer(buffers []*Buffer, name string) *Buffer {
	for _, b := range buffers {
		if b.port.Name == name {
			return b
		}
	}
	return nil
}

// Evaluate runs the program on the request's buffers, and returns when it is done. It allocates nothing.
func (r *Request) Evaluate() error {
	if err := r.begin(); err != nil {
		return err
	}
	defer r.end()
	return r.program.evaluationError(r.evaluate())
}

// hold keeps the request open until open is unlocked for reading.
func (r *Request) hold() error {
	r.open.RLock()
	if r.closed {
		r.open.RUnlock()
		return ErrClosed
	}
	return nil
}

// begin takes a place in the program's queue, which end gives back.
func (r *Request) begin() error {
	if !r.busy.CompareAndSwap(false, true) {
		return errBusy
	}
	if err := r.hold(); err != nil {
		r.busy.Store(false)
		return err
	}
	r.program.queue <- struct{}{}
	return nil
}

func (r *Request) end() {
	<-r.program.queue
	r.open.RUnlock()
	r.busy.Store(false)
}

// Close waits for an evaluation in flight, and frees the buffers. Closing it again does nothing.
func (r *Request) Close() error {
	r.open.Lock()
	defer r.open.Unlock()
	r.closed = true
	err := r.cleanup.run()
	r.program.mutex.Lock()
	defer r.program.mutex.Unlock()
	delete(r.program.requests, r)
	return newError(r.program.options.Path, PhaseUnload, err)
}
