package format

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"nbscout/notebook"
)

const unicodeEscapeLength = len(`\u0000`)

// escapeLoneSurrogates replaces each \u escape of an unpaired surrogate in jsonText with undecoded bytes, since the
// JSON decoder would read all of them as U+FFFD. It returns jsonText itself if there is none.
func escapeLoneSurrogates(jsonText []byte) []byte {
	var escaped []byte
	copied := 0
	for offset := 0; ; {
		index := bytes.Index(jsonText[offset:], []byte(`\u`))
		if index < 0 {
			break
		}
		start := offset + index
		offset = start + len(`\u`)
		unit := parseUnicodeEscape(jsonText[start:])
		if !utf16.IsSurrogate(unit) || (start-len(bytes.TrimRight(jsonText[:start], `\`)))%2 == 1 {
			continue
		}
		offset = start + unicodeEscapeLength
		if utf16.DecodeRune(unit, parseUnicodeEscape(jsonText[offset:])) != utf8.RuneError {
			offset += unicodeEscapeLength
			continue
		}
		escaped = append(escaped, jsonText[copied:start]...)
		escaped = append(escaped, notebook.EscapeInvalidUTF8(encodeSurrogate(unit))...)
		copied = offset
	}
	if copied == 0 {
		return jsonText
	}
	return append(escaped, jsonText[copied:]...)
}

// parseUnicodeEscape returns the code unit of the \u escape at the start of jsonText, or 0 if there is none.
func parseUnicodeEscape(jsonText []byte) rune {
	if len(jsonText) < unicodeEscapeLength || !hasPrefix(jsonText, `\u`) {
		return 0
	}
	unit, err := strconv.ParseUint(string(jsonText[len(`\u`):unicodeEscapeLength]), 16, 16)
	if err != nil {
		return 0
	}
	return rune(unit)
}

// encodeSurrogate returns the byte that Python's surrogateescape error handler maps to unit (U+DC80 to U+DCFF),
// or else the three WTF-8 bytes of unit. Neither is valid UTF-8.
func encodeSurrogate(unit rune) []byte {
	if 0xDC80 <= unit && unit <= 0xDCFF {
		return []byte{byte(unit)}
	}
	return []byte{0xED, 0x80 | byte(unit>>6)&0x3F, 0x80 | byte(unit)&0x3F}
}
