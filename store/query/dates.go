package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ContainsTime reports whether when, which must not be zero, is in the term's date range.
func (t *Term) ContainsTime(when time.Time) bool {
	return (t.From.IsZero() || !when.Before(t.From)) && (t.To.IsZero() || when.Before(t.To))
}

func (t *Term) compileDates(now time.Time) (err error) {
	first, last, isRange := strings.Cut(t.Value, "..")
	switch {
	case isRange && (t.Field == After || t.Field == Before):
		//nolint:revive,staticcheck // the colon is part of the filter's name
		return fmt.Errorf("%s: requires a single date; for a range use modified: or ran:, or both after: and before:",
			t.Field)
	case t.Field == After:
		t.From, _, err = parsePeriod(first, now)
	case t.Field == Before:
		t.To, _, err = parsePeriod(first, now)
	case !isRange:
		t.From, t.To, err = parsePeriod(first, now)
		if t.To.Equal(t.From) {
			t.To = time.Time{} // an age such as 30d has no upper bound
		}
	case first == "" && last == "":
		return fmt.Errorf("%s: range requires a start date or an end date", t.Field)
	default:
		if first != "" {
			t.From, _, err = parsePeriod(first, now)
		}
		if last != "" && err == nil {
			_, t.To, err = parsePeriod(last, now)
		}
		if err == nil && first != "" && last != "" && !t.From.Before(t.To) {
			return fmt.Errorf("range start %q is after range end %q; specify the earlier date first", first, last)
		}
	}
	return err
}

// parsePeriod returns the start and end of the year, month or day in text. For an age such as 30d, end equals start.
func parsePeriod(text string, now time.Time) (start, end time.Time, err error) {
	for _, form := range []struct {
		layout              string
		years, months, days int
	}{{"2006", 1, 0, 0}, {"2006-1", 0, 1, 0}, {"2006-1-2", 0, 0, 1}} {
		if start, err := time.ParseInLocation(form.layout, text, now.Location()); err == nil {
			return start, start.AddDate(form.years, form.months, form.days), nil
		}
	}
	if count, err := strconv.ParseUint(text[:len(text)-1], 10, 20); err == nil {
		n := int(count)
		switch text[len(text)-1] {
		case 'h':
			start = now.Add(-time.Duration(n) * time.Hour)
		case 'd':
			start = now.AddDate(0, 0, -n)
		case 'w':
			start = now.AddDate(0, 0, -7*n)
		case 'y':
			start = now.AddDate(-n, 0, 0)
		}
	}
	if start.IsZero() {
		return start, start, fmt.Errorf(
			"invalid date %q; use 2024, 2024-06, 2024-06-01, or an age such as 12h, 30d, 2w or 1y", text)
	}
	return start, start, nil
}
