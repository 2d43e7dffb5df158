package cachecmd

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// age is a flag that takes a duration, also in days or weeks.
type age time.Duration

func (a *age) Type() string { return "age" }

func (a *age) String() string {
	if *a == 0 {
		return ""
	}
	return time.Duration(*a).String()
}

func (a *age) Set(text string) error {
	d, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(strings.ToLower(text), suffix); ok {
			var n float64
			if n, err = strconv.ParseFloat(number, 64); n > 0 && n*float64(unit) < math.MaxInt64 {
				d = time.Duration(n * float64(unit))
			}
		}
	}
	if err != nil || d <= 0 {
		return errors.New("want a time above zero with its unit, such as 30d, 2w or 12h")
	}
	*a = age(d)
	return nil
}

func ageText(seconds *int64) string {
	if seconds == nil {
		return unknown
	}
	switch d := time.Duration(*seconds) * time.Second; {
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}
