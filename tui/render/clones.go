package render

import (
	"fmt"
	"strings"

	"nbscout/service"
)

// FormatDistance formats the distance d between two notebooks in four columns. Only an exact 0 is formatted as 0.00.
func FormatDistance(d float64) string {
	if d > 0 && d < 0.005 {
		return "<.01"
	}
	return fmt.Sprintf("%.2f", d)
}

// FormatFixCount formats the counts of copies with and without subject, as in "4 copies have the fix, 9 do not".
func FormatFixCount(count service.FixCount, subject string) string {
	haveCount, lackCount := count.Have, count.Lack
	has, does := "have", "do"
	if haveCount == 1 {
		has = "has"
	}
	if lackCount == 1 {
		does = "does"
	}
	switch {
	case haveCount == 0:
		return "no copy has " + subject
	case lackCount == 0 && haveCount == 1:
		return "the one copy has " + subject
	case lackCount == 0 && haveCount == 2:
		return "both copies have " + subject
	case lackCount == 0:
		return "all " + FormatCount(haveCount, "copy") + " have " + subject
	}
	return fmt.Sprintf("%s %s %s, %s %s not", FormatCount(haveCount, "copy"), has, subject, FormatNumber(lackCount), does)
}

// DescribeRelation formats the reasons for which a notebook is a relative of a base notebook with cellCount cells.
func DescribeRelation(reasons []string, sharedCount, cellCount int, isOldest bool) string {
	var parts []string
	for _, reason := range reasons {
		switch reason {
		case "cells": // sharedCount already reports this reason
		case "name":
			parts = append(parts, "same name")
		default:
			parts = append(parts, reason)
		}
	}
	if sharedCount > 0 {
		parts = append(parts, "shares "+FormatNumber(sharedCount)+" of "+FormatCount(cellCount, "cell"))
	}
	if isOldest {
		parts = append(parts, "oldest")
	}
	return strings.Join(parts, ", ")
}
