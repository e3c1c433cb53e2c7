package format

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/transform"
	"pgregory.net/rapid"
)

// pruneTree is the reference implementation of pruner, on decoded JSON.
func pruneTree(value any, inArray bool) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = pruneTree(value[i], true)
		}
	case map[string]any:
		for key := range value {
			value[key] = pruneTree(value[key], false)
			if inArray && (key == "outputs" || key == "results") || key == "synapse_widget" {
				value[key] = ""
			}
		}
	}
	return value
}

func newJSONGenerator(depth int) *rapid.Generator[any] {
	text := rapid.StringOf(rapid.SampledFrom([]rune("\\\\\"\"{}[],: \né")))
	if depth == 0 {
		return rapid.OneOf(text.AsAny(), rapid.SampledFrom([]any{nil, true, 1.5}))
	}
	key := rapid.OneOf(text, rapid.SampledFrom([]string{"outputs", "results", "synapse_widget", "cells", `my "outputs`}))
	inner := newJSONGenerator(depth - 1)
	return rapid.OneOf(newJSONGenerator(0), rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(key, inner, 0, 3).AsAny())
}

func TestPrunerMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := map[string]any{"cells": rapid.SliceOfN(newJSONGenerator(3), 0, 6).Draw(t, "cells")}
		data := must(json.MarshalIndent(document, "", " "))
		want := pruneTree(document, false)
		for _, r := range []io.Reader{bytes.NewReader(data), iotest.OneByteReader(bytes.NewReader(data))} {
			var p pruner
			var got any
			if err := p.pruneOutputs(bufio.NewReaderSize(r, rapid.IntRange(16, 64).Draw(t, "window"))); err != nil {
				t.Fatal(err)
			}
			if err := json.Unmarshal(p.out, &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("prune(%s) = %s, decode error = %v; want JSON that decodes to %v", data, p.out, err, want)
			}
			if findLineNumber(p.out, p.gaps, len(p.out)) != 1+bytes.Count(data, []byte("\n")) {
				t.Fatalf("findLineNumber at the end of the pruned JSON = %d, want %d", findLineNumber(p.out, p.gaps, len(p.out)),
					1+bytes.Count(data, []byte("\n")))
			}
		}
	})
}

func TestPercentDecoderMatchesPathUnescape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(%[0-9a-fA-F]{2}|[a+]){0,40}(%|%4|%4g|%zz1)?`).Draw(t, "text")
		want, wantErr := url.PathUnescape(text)
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := io.ReadAll(transform.NewReader(r, percentDecoder{}))
			if (err != nil) != (wantErr != nil) || err == nil && string(got) != want {
				t.Fatalf("percentDecoder output for %q = %q, %v; want %q, %v", text, got, err, want, wantErr)
			}
		}
	})
}
