package worker

import (
	"strings"
	"sync"
	"time"
)

const (
	// keptBytes is how much is kept of each end of the output.
	keptBytes = 32 << 10
	settleFor = 20 * time.Millisecond
)

// capture keeps the start and the end of what a child prints.
type capture struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	room := min(len(p), keptBytes-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if extra := len(c.tail) - keptBytes; extra > 0 {
		c.tail, c.dropped = c.tail[extra:], true
	}
	return len(p), nil
}

// reset forgets what has been printed.
func (c *capture) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.head, c.tail, c.dropped = nil, nil, false
}

// settle gives what was printed just before a reply the time to arrive on its own pipe.
func (c *capture) settle() { time.Sleep(settleFor) }

// text returns the output, without the goroutine dump that Go adds to a crash.
func (c *capture) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.head)
	if c.dropped {
		text += "\n[…]\n"
	}
	text += string(c.tail)
	for _, dump := range []string{"\nPC=0x", "\n\nruntime stack:", "\nruntime: sp=", "\n\ngoroutine "} {
		text, _, _ = strings.Cut(text, dump)
	}
	return strings.TrimSpace(text)
}
