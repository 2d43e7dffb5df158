package lint

import (
	"fmt"
	"strconv"
	"strings"
)

// OS is a major release of an Apple system. The zero OS is none in particular.
type OS struct {
	name  string
	major int
}

// From release 26 on all systems share one number. Before, macOS N came with iOS N+3.
const (
	firstShared = 26
	lastMacOS   = 15
	lastIOS     = 18
	iosLead     = lastIOS - lastMacOS
)

// ParseOS reads a release such as "14", "15.5", "macOS 26", "Sonoma" or "ios17".
// A number alone is a version of macOS.
func ParseOS(text string) (OS, error) {
	rest := strings.ToLower(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(text))
	system, last := OS{name: "macOS"}, lastMacOS
	rest = strings.TrimPrefix(rest, "macos")
	for _, name := range []string{"iOS", "iPadOS", "tvOS"} {
		if after, ok := strings.CutPrefix(rest, strings.ToLower(name)); ok {
			system.name, last, rest = name, lastIOS, after
		}
	}
	if major, ok := map[string]int{"bigsur": 11, "monterey": 12, "ventura": 13, "sonoma": 14, "sequoia": 15, "tahoe": 26}[rest]; ok {
		return OS{"macOS", major}, nil
	}
	major, minor, _ := strings.Cut(rest, ".")
	system.major, _ = strconv.Atoi(major)
	switch {
	case system.major < 10 || system.major > 99 || strings.Trim(minor, ".0123456789") != "":
		return OS{}, fmt.Errorf("%q is not an OS version: want one such as 14, 15.5, macos26 or ios17", text)
	case system.major > last && system.major < firstShared:
		return OS{}, fmt.Errorf("there is no %s: %d follows %d; for iOS write a version such as ios17", system, firstShared, last)
	}
	return system, nil
}

// String gives the system and its major version, such as "macOS 15", or "" for the zero OS.
func (o OS) String() string {
	if o.major == 0 {
		return ""
	}
	return fmt.Sprintf("%s %d", o.name, o.major)
}

// macOS is the version of macOS from the same year, or 0.
func (o OS) macOS() int {
	if o.name == "macOS" || o.major == 0 || o.major >= firstShared {
		return o.major
	}
	return o.major - iosLead
}
