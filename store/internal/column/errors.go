package column

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"nbscout/internal/panics"
)

// A CorruptionError reports an index file that is missing, unreadable or fails validation.
type CorruptionError struct {
	File    string
	Problem string
}

func (e *CorruptionError) Error() string {
	return fmt.Sprintf("%s is corrupt (%s); run `nbscout check --repair`", e.File, e.Problem)
}

const unreadableProblem = "part of it cannot be read"

// An InternalError reports a panic that is not caused by a corrupt file, which is a bug in nbscout.
type InternalError struct {
	Cause  string // the panic's value
	Origin string // the function, file and line that panicked
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal error in %s: %s; this is a bug in nbscout, please report it", e.Origin, e.Cause)
}

// RecoverCorruption calls f, which reads mapped files, and converts a panic to an error. A failed column validation or
// a memory fault in a mapped file (for example after truncation) yields a *CorruptionError; any other panic yields an
// *InternalError. findFile returns the path of the file mapped at address, or "".
// Every goroutine that reads the index must call RecoverCorruption.
func RecoverCorruption(findFile func(address uintptr) string, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		switch cause := cause.(type) {
		case nil:
			return
		case *CorruptionError:
			err = cause
			return
		case interface {
			runtime.Error
			Addr() uintptr
		}:
			file := findFile(cause.Addr())
			if file != "" {
				err = &CorruptionError{File: file, Problem: unreadableProblem}
				return
			}
		}
		err = &InternalError{Cause: fmt.Sprint(cause), Origin: panics.FindOrigin()}
	}()
	return f()
}

// recoverBoltPanic calls f, which parses the bbolt metadata pages of the file at filePath. bbolt panics on a corrupt
// page, so this function converts every panic to a *CorruptionError.
func recoverBoltPanic(filePath string, f func() error) error {
	err := RecoverCorruption(func(uintptr) string { return filePath }, f)
	if internal, ok := errors.AsType[*InternalError](err); ok {
		return &CorruptionError{File: filePath, Problem: internal.Cause}
	}
	return err
}
