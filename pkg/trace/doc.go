// Package trace records the calls that a program makes to Apple's private
// _ANEClient, _ANEModel and _ANEInMemoryModel classes, by swizzling them.
//
// [Start] traces this process, and [Run] traces another by injecting a small
// library. Both need macOS on Apple Silicon, and elsewhere return an error that
// matches device.ErrUnavailable. Saving, reading and summing up work anywhere.
//
// An [Event] is reported as its call returns, so a call comes after those nested in it.
package trace
