package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"nbscout/notebook"
	"nbscout/notebook/format"
	"nbscout/service"
	"nbscout/tui/render"
)

// writeFile writes nb to stdout in --format, and lists on stderr what that format omits.
func (s *showCommand) writeFile(snap *service.Snapshot, nb *notebook.Notebook) error {
	if err := snap.Notebooks().CheckLossless(nb); err != nil {
		return err
	}
	var file bytes.Buffer
	omitted, err := format.Write(&file, nb, s.format)
	if errors.Is(err, format.ErrUndecoded) {
		return fmt.Errorf("%w; --format source preserves the bytes.\n%s", err, s.describeEncodingProblem(nb.Address()))
	}
	if err != nil {
		return err
	}
	// A pipe's reader may print to a terminal, so raw control characters are written only to a regular file. JSON escapes
	// them.
	stat, err := os.Stdout.Stat()
	isRegularFile := err == nil && stat.Mode().IsRegular()
	cleaned := render.SanitizeText(file.String())
	switch {
	case s.format == "ipynb":
		s.printJSON(file.Bytes())
	case isRegularFile || cleaned == file.String():
		_, _ = file.WriteTo(s.out)
	case nb.HasUndecoded():
		return fmt.Errorf("undecoded bytes are written only to a file; redirect the output with > FILE.\n%s",
			s.describeEncodingProblem(nb.Address()))
	default:
		_, _ = s.out.WriteString(cleaned)
		omitted = append(omitted, "control characters (redirect to a file to keep them)")
	}
	if nb.HasUndecoded() {
		s.printNote("The output contains the original invalid bytes. %s", s.describeEncodingProblem(nb.Address()))
	}
	if len(omitted) > 0 {
		s.printNote("Not kept: %s.", strings.Join(omitted, ", "))
	}
	return nil
}
