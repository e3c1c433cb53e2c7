package format

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
)

const (
	replacement = "\uFFFD"
	whitespace  = " \t\r\n"

	payloadMarker   = "base64,"
	elidedMarker    = payloadMarker + "…"
	minPayloadBytes = 256
)

// escapeInvalidBytes escapes the bytes of b that are not valid UTF-8, and sets in.notUTF8 if there are any.
func (in *input) escapeInvalidBytes(b []byte) []byte {
	if utf8.Valid(b) {
		return b
	}
	in.notUTF8 = true
	return notebook.EscapeInvalidUTF8(b)
}

// normalizeNewlines converts CRLF and CR to LF, in place.
func normalizeNewlines(b []byte) []byte {
	line, rest, found := bytes.Cut(b, []byte("\r"))
	out := line[:len(line):len(b)]
	for found {
		out = append(out, '\n')
		line, rest, found = bytes.Cut(bytes.TrimPrefix(rest, []byte("\n")), []byte("\r"))
		out = append(out, line...)
	}
	return out
}

func cutLine(b []byte) (line, rest []byte) {
	i := bytes.IndexByte(b, '\n')
	if i >= 0 {
		return b[:i], b[i+1:]
	}
	return b, nil
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// trimBlankLines removes leading and trailing blank lines. It preserves white space on the remaining lines.
func trimBlankLines(b []byte) []byte {
	first := len(b) - len(bytes.TrimLeft(b, whitespace))
	if first == len(b) {
		return nil
	}
	b = b[bytes.LastIndexByte(b[:first], '\n')+1:]
	last := len(bytes.TrimRight(b, whitespace))
	tail, _ := cutLine(b[last:])
	return b[:last+len(tail)]
}

// normalizeCellText converts source, which it overwrites, to the form of Cell.Text.
func normalizeCellText(source []byte, lang string) string {
	source = trimBlankLines(normalizeNewlines(source))
	if lang == notebook.Markdown {
		source = elidePayloads(source)
	}
	return string(source)
}

// elidePayloads replaces embedded images with a hash, in place, so that a changed image still shows in a diff.
func elidePayloads(text []byte) []byte {
	out := text[:0]
	for {
		i := bytes.Index(text, []byte(payloadMarker))
		if i < 0 {
			return append(out, text...)
		}
		i += len(payloadMarker)
		out, text = append(out, text[:i]...), text[i:]
		n := measurePayload(text)
		if n >= minPayloadBytes {
			out, text = fmt.Appendf(out, "…%08x", uint32(xxh3.Hash(text[:n]))), text[n:]
		}
	}
}

// measurePayload returns the length of the base64 data at the start of b. Encoders may wrap it at 64 or 76 columns; a
// shorter line is included only if it ends with the closing delimiter of a link or attribute.
func measurePayload(b []byte) int {
	const minWrappedLine = 60
	n := countBase64Bytes(b)
	for n < len(b) && b[n] == '\n' {
		line := countBase64Bytes(b[n+1:])
		end := n + 1 + line
		closes := end < len(b) && strings.IndexByte(`)"'`, b[end]) >= 0
		continues := end+1 < len(b) && isBase64[b[end+1]] != 0 && b[end+1] != '/'
		if line == 0 || line < minWrappedLine && (!closes || continues) {
			break
		}
		n = end
	}
	return n
}

// countBase64Bytes returns the length of the base64 prefix of b. It tests 8 bytes per branch, since images are over
// half of all Markdown bytes.
func countBase64Bytes(b []byte) int {
	rest, in := b, &isBase64
	for len(rest) >= 8 &&
		in[rest[0]]&in[rest[1]]&in[rest[2]]&in[rest[3]]&in[rest[4]]&in[rest[5]]&in[rest[6]]&in[rest[7]] != 0 {
		rest = rest[8:]
	}
	for len(rest) > 0 && in[rest[0]] != 0 {
		rest = rest[1:]
	}
	return len(b) - len(rest)
}

var isBase64 = func() (set [256]byte) {
	for _, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=") {
		set[c] = 1
	}
	return set
}()
