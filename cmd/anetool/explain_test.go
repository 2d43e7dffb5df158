package main

import "testing"

func TestExplainScripts(t *testing.T) { runScripts(t, "explain", nil) }
