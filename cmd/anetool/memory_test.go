//go:build linux && !race

package main

import "testing"

// The race detector's own memory would not fit under the cap, and macOS refuses so low a cap.
func TestMemoryCapScripts(t *testing.T) { runScripts(t, "memory", nil) }
