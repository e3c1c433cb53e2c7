package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// outputFlags selects the output format: text, JSON or CSV.
type outputFlags struct{ json, csv bool }

func (f *outputFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVar(&f.csv, "csv", false, "print CSV with a header")
	markMutuallyExclusive(cmd, "json", "csv")
}

func (f outputFlags) isText() bool { return !f.json && !f.csv }

// A listing prints rows of a struct type in the chosen format.
//
// The struct's json tags name the JSON fields and the CSV columns. A csv tag renames a column, and "-" omits it.
// One slice of structs may be tagged csv:"rows": each element then gets a CSV row, after the columns of its parent.
type listing[Row any] struct {
	app       *app
	flags     outputFlags
	printText func(Row)
	rowCount  int // the number of rows printed

	json    *json.Encoder
	encoded bytes.Buffer
	csv     *csv.Writer
	layout  csvLayout
}

// newListing starts a listing. The function text prints a row in the default format, through a.println.
func newListing[Row any](a *app, flags outputFlags, text func(Row)) *listing[Row] {
	l := &listing[Row]{app: a, flags: flags, printText: text}
	switch {
	case flags.json:
		l.json = json.NewEncoder(&l.encoded)
		l.json.SetEscapeHTML(false)
	case flags.csv:
		l.csv, l.layout = csv.NewWriter(a.out), newCSVLayout(reflect.TypeFor[Row]())
		_ = l.csv.Write(l.layout.header) // l.csv writes to a.out, which retains the error
	}
	return l
}

// printRow prints row. The caller must propagate the error, which may be errClosedPipe.
func (l *listing[Row]) printRow(row Row) error {
	l.rowCount++
	switch {
	case l.flags.json:
		l.encoded.Reset()
		if err := l.json.Encode(row); err != nil {
			return err
		}
		l.app.printJSON(l.encoded.Bytes())
	case l.flags.csv:
		for _, record := range l.layout.buildRecords(reflect.ValueOf(row)) {
			_ = l.csv.Write(record)
		}
	default:
		l.printText(row)
	}
	_, err := l.app.out.Write(nil)
	return err
}

// getExitStatus returns exitNoMatch if no row was printed.
func (l *listing[Row]) getExitStatus() error {
	if l.rowCount == 0 {
		return exitNoMatch
	}
	return nil
}

// printJSON prints encoded, escaping the control characters that encoding/json does not escape.
func (a *app) printJSON(encoded []byte) {
	written := 0
	for i, b := range encoded {
		if b < 0x7f || !utf8.RuneStart(b) {
			continue
		}
		r, size := utf8.DecodeRune(encoded[i:])
		if r <= 0x9f || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(a.out, `%s\u%04x`, encoded[written:i], r)
			written = i + size
		}
	}
	_, _ = a.out.Write(encoded[written:])
}
