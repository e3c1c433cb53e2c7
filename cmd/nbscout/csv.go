package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"nbscout/tui/render"
)

// A csvLayout maps the fields of a struct to CSV columns.
type csvLayout struct {
	header  []string
	columns [][]int // the field index path of each column
	rows    []int   // the index path of the field tagged csv:"rows", or nil
	element *csvLayout
}

func newCSVLayout(t reflect.Type) csvLayout {
	var l csvLayout
	for _, field := range reflect.VisibleFields(t) {
		jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name := cmp.Or(field.Tag.Get("csv"), jsonName)
		switch name {
		case "", "-":
		case "rows":
			l.rows, l.element = field.Index, new(newCSVLayout(field.Type.Elem()))
		default:
			l.header, l.columns = append(l.header, name), append(l.columns, field.Index)
		}
	}
	if l.element != nil {
		l.header = append(l.header, l.element.header...)
	}
	return l
}

func (l *csvLayout) buildRecords(row reflect.Value) [][]string {
	parentFields := make([]string, len(l.columns))
	for i, index := range l.columns {
		parentFields[i] = formatCSVField(row.FieldByIndex(index))
	}
	if l.element == nil {
		return [][]string{parentFields}
	}
	var records [][]string
	for _, element := range row.FieldByIndex(l.rows).Seq2() {
		for _, rest := range l.element.buildRecords(element) {
			records = append(records, slices.Concat(parentFields, rest))
		}
	}
	if records == nil {
		return [][]string{append(parentFields, make([]string, len(l.element.header))...)}
	}
	return records
}

func formatCSVField(v reflect.Value) string {
	v = reflect.Indirect(v)
	if !v.IsValid() {
		return ""
	}
	switch value := v.Interface().(type) {
	case string:
		return escapeCSVText(value)
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.Format(time.RFC3339)
	case fmt.Stringer:
		return escapeCSVText(value.String())
	}
	if v.CanInt() || v.CanUint() || v.CanFloat() {
		return fmt.Sprint(v)
	}
	if v.Kind() == reflect.Slice {
		lines := make([]string, v.Len())
		for i := range lines {
			lines[i] = formatCSVField(v.Index(i))
		}
		return strings.Join(lines, "\n")
	}
	return escapeCSVText(fmt.Sprint(v))
}

func escapeCSVText(text string) string {
	text = render.SanitizeText(text)
	start := strings.TrimSpace(text)
	if start != "" && strings.IndexByte("=+-@", start[0]) >= 0 {
		return "'" + text // the prefix prevents a spreadsheet from evaluating text as a formula
	}
	return text
}
