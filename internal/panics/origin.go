// Package panics reports the source location of a recovered panic.
package panics

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// FindOrigin returns the function, file and line that raised the current panic. Call it from a deferred function.
// If the panic was recovered and raised again, the result is its first origin.
func FindOrigin() (origin string) {
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	isBelowPanic := false
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if frame.Function == "runtime.gopanic" {
			isBelowPanic = true
		} else if isBelowPanic && !strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime") {
			origin, isBelowPanic = fmt.Sprintf("%s (%s:%d)", frame.Function, path.Base(frame.File), frame.Line), false
		}
	}
	return origin
}
