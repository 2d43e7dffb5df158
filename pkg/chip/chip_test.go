package chip_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/anetool/anetool/pkg/chip"
)

func TestLookup(t *testing.T) {
	for typed, want := range map[string]string{
		"m1": "M1", "M2 Max": "M2 Max", "m4-pro": "M4 Pro", "m3_ULTRA": "M3 Ultra",
		"Apple M1 Max": "M1 Max", "a17": "A17 Pro", "A15 Bionic": "A15", "a18": "A18",
		"h16": "M4", "H12": "A13", "h14c": "M2 Max", "h17p": "A18",
		"t6021": "M2 Max", "0x8103": "M1",
	} {
		if got, err := chip.Lookup(typed); err != nil || got.Name != want {
			t.Errorf("Lookup(%q) = %q, %v; want %q", typed, got.Name, err, want)
		}
	}
}

func TestLookupListsKnownNames(t *testing.T) {
	for _, typed := range []string{"", "apple", "m99", "t0", "h19"} {
		if _, err := chip.Lookup(typed); err == nil || !strings.Contains(err.Error(), "m2-max") {
			t.Errorf("Lookup(%q): error %v does not list the chips", typed, err)
		}
	}
}

func TestByPlatform(t *testing.T) {
	if c, ok := chip.ByPlatform(0x6034); !ok || c.Bundle != "H15M" {
		t.Errorf("ByPlatform(0x6034) = %v, %v", c, ok)
	}
	for _, id := range []uint64{0, 0x9999} {
		if c, ok := chip.ByPlatform(id); ok {
			t.Errorf("ByPlatform(%#x) = %v, want none", id, c)
		}
	}
}

func ExampleLookup() {
	c, _ := chip.Lookup("m2-max")
	fmt.Printf("%s: %s, bundle %s, platform %#x\n", c.Name, c.Arch, c.Bundle, c.Platform)
	// Output: M2 Max: H14, bundle H14C, platform 0x6021
}
