package render

import (
	"strconv"
	"strings"
	"time"
)

// FormatAge formats the time from t to now, such as "12m ago". It returns the date if t is 60 days or more in the past
// or over a day in the future, and "" if t is zero.
func FormatAge(t, now time.Time) string {
	const day = 24 * time.Hour
	d := now.Sub(t)
	switch {
	case t.IsZero():
		return ""
	case d < -day || d >= 60*day:
		return t.Local().Format(time.DateOnly)
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return strconv.Itoa(int(d/time.Minute)) + "m ago"
	case d < 2*day:
		return strconv.Itoa(int(d/time.Hour)) + "h ago"
	default:
		return strconv.Itoa(int(d/day)) + "d ago"
	}
}

// FormatNumber formats n with commas as thousands separators.
func FormatNumber(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// FormatCount formats n and the singular or plural of noun, such as "1 cell" or "1,200 copies".
func FormatCount(n int, noun string) string {
	stem, endsInY := strings.CutSuffix(noun, "y")
	switch {
	case n == 1:
		return "1 " + noun
	case endsInY && !strings.HasSuffix(stem, "e") && !strings.HasSuffix(stem, "a"):
		return FormatNumber(n) + " " + stem + "ies"
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "ss"):
		return FormatNumber(n) + " " + noun + "es"
	}
	return FormatNumber(n) + " " + noun + "s"
}
