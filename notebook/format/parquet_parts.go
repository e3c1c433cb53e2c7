package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"nbscout/internal/panics"
	"nbscout/notebook"
)

const parquetMagic = "PAR1"

var errNoIndex = errors.New("the Parquet schema lacks a required column: nbName, cPos or cText")

// A part is one Parquet file of an index. Each scan reopens file, or reads data if file is empty.
type part struct {
	file              string
	data              io.ReaderAt
	size              int64
	partition         []string // the KEY=VALUE path components, for columns that the file omits
	fromDirectoryScan bool     // the file was found by a directory scan, not requested by name
}

// findColumnField returns the field for the named column, or the zero Value. Like Spark, it ignores case.
func (r *IndexRow) findColumnField(name string) reflect.Value {
	return reflect.ValueOf(r).Elem().FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
}

// scanRows calls visit for each row, until visit returns false. The row is reused between calls.
func (p part) scanRows(visit func(*IndexRow) bool) error {
	if p.file != "" {
		f, size, err := openRegularFile(p.file)
		if err != nil {
			return err
		}
		defer f.Close()
		p.data, p.size = f, size
	}
	rows := rowReader{}
	defer rows.closeColumns()
	if err := callWithRecovery(func() error { return rows.openPart(p) }); err != nil {
		return err
	}
	for {
		if err := callWithRecovery(rows.readNextRow); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !visit(&rows.row) {
			return nil
		}
	}
}

// callWithRecovery calls f, and converts a panic of the Parquet library on a corrupt file to an error. A panic in
// nbscout's own code is reported as an internal error instead of as corruption.
func callWithRecovery(f func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err = fmt.Errorf("corrupt Parquet: %v", cause)
		origin := panics.FindOrigin()
		if strings.HasPrefix(origin, "nbscout/") {
			err = fmt.Errorf("internal error in %s: %v", origin, cause)
		}
	}()
	return f()
}

// A rowReader reads the IndexRow columns by name, regardless of their order, nullability and numeric type.
type rowReader struct {
	row           IndexRow
	groups        []parquet.RowGroup
	columns       []*columnReader
	remainingRows int64 // unread rows in the current group
}

type columnReader struct {
	index        int
	field        reflect.Value
	values       parquet.ColumnChunkValueReader
	buffer       [256]parquet.Value
	unreadValues []parquet.Value
}

func (r *rowReader) openPart(p part) error {
	file, err := parquet.OpenFile(p.data, p.size,
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readBufferBytes))
	if err != nil {
		return fmt.Errorf("corrupt or truncated Parquet: %v", err) //nolint:errorlint // a wrapped io.EOF would end the scan
	}
	locationHash, isHidden := file.Lookup(hiddenAtKey)
	if isHidden && p.fromDirectoryScan && locationHash == hashFileLocation(p.file) {
		return errNoIndex
	}
	var present []string
	for _, pair := range p.partition {
		name, value, _ := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(value); err == nil && r.row.findColumnField(name).IsValid() {
			present = append(present, strings.ToLower(name))
			if value != "__HIVE_DEFAULT_PARTITION__" {
				setField(r.row.findColumnField(name), parquet.ByteArrayValue([]byte(value)))
			}
		}
	}
	for _, c := range file.Root().Columns() {
		field := r.row.findColumnField(c.Name())
		if field.IsValid() && c.Leaf() && !c.Repeated() {
			present = append(present, strings.ToLower(c.Name()))
			r.columns = append(r.columns, &columnReader{index: c.Index(), field: field})
		}
	}
	if !slices.Contains(present, "nbname") || !slices.Contains(present, "cpos") || !slices.Contains(present, "ctext") {
		return errNoIndex
	}
	if file.NumRows() > MaxIndexRows {
		return newCountLimitError("cells in the index", MaxIndexRows)
	}
	for _, group := range file.Metadata().RowGroups {
		for _, c := range r.columns {
			if err := checkPages(p, &group.Columns[c.index].MetaData, min(group.NumRows, file.NumRows())); err != nil {
				return err
			}
		}
	}
	r.groups = file.RowGroups()
	return nil
}

func (r *rowReader) closeColumns() {
	for _, c := range r.columns {
		if c.values != nil {
			_ = c.values.Close() // Close only releases buffers
		}
		c.values, c.unreadValues = nil, nil
	}
}

func (r *rowReader) readNextRow() error {
	for r.remainingRows <= 0 {
		r.closeColumns()
		if len(r.groups) == 0 {
			return io.EOF
		}
		chunks := r.groups[0].ColumnChunks()
		for _, c := range r.columns {
			c.values = parquet.NewColumnChunkValueReader(chunks[c.index])
		}
		r.remainingRows, r.groups = r.groups[0].NumRows(), r.groups[1:]
	}
	r.remainingRows--
	for _, c := range r.columns {
		if len(c.unreadValues) == 0 {
			n, err := c.values.ReadValues(c.buffer[:])
			if n == 0 || err != nil && !errors.Is(err, io.EOF) {
				return fmt.Errorf("corrupt Parquet: %v", err) //nolint:errorlint // a wrapped io.EOF would end the scan
			}
			c.unreadValues = c.buffer[:n]
		}
		setField(c.field, c.unreadValues[0])
		c.unreadValues = c.unreadValues[1:]
	}
	return nil
}

func setField(field reflect.Value, v parquet.Value) {
	kind := field.Kind()
	switch {
	case v.IsNull():
		field.SetZero()
	case kind == reflect.String && v.Kind() == parquet.ByteArray:
		if field.String() != string(v.ByteArray()) { // most rows repeat the notebook's columns
			field.SetString(string(notebook.EscapeInvalidUTF8(v.ByteArray())))
		}
	case kind == reflect.Bool:
		field.SetBool(v.String() == "true")
	case kind == reflect.Int64 && v.Kind() == parquet.Int64:
		field.SetInt(v.Int64())
	case kind == reflect.Int64:
		field.SetInt(parseNumericID(strconv.FormatFloat(convertToFloat(v), 'f', 0, 64)))
	case kind == reflect.Float64:
		field.SetFloat(convertToFloat(v))
	}
}

func convertToFloat(v parquet.Value) float64 {
	f := v.Double()
	if v.Kind() != parquet.Double {
		f, _ = strconv.ParseFloat(v.String(), 64) // f is 0 if v is not numeric
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0
	}
	return f
}
