package store

import (
	"fmt"
	"strings"
)

// Format 1 recorded three facts only in the text of a message. The texts in this file are stored data:
// they match what that format holds, whatever the messages say today.

// IsLossy reports whether reader version 0 stored the notebook with U+FFFD for its invalid bytes.
// That version recorded it only in the reason.
func (s Skip) IsLossy() bool {
	return s.Indexed && s.Reason == "not valid UTF-8: indexed with \uFFFD for the bad bytes"
}

// migrateFormat1 sets the fields that format 1 lacks. It leaves a state that has them unchanged.
func (state *SourceState) migrateFormat1() {
	for i := range state.Skipped {
		if state.Skipped[i].IsLossy() {
			state.Skipped[i].Undecoded = true
		}
	}
	for _, warning := range state.Warnings {
		if state.JobsError == "" && strings.HasPrefix(warning, "Jobs could not be listed") {
			state.JobsError = warning
		}
		var vanishedCount, total int
		_, err := fmt.Sscanf(warning, "%d of %d notebooks vanished at once", &vanishedCount, &total)
		if err == nil && state.Vanished == nil {
			state.Format1VanishedCount = vanishedCount
		}
	}
}
