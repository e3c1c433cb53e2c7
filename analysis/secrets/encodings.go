package secrets

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ListEncodings returns the encodings in which a notebook or a server may echo value: verbatim, with white space
// collapsed, URL-escaped, JSON-escaped, and as output by Python's json.dumps and repr.
func ListEncodings(value string) []string {
	var quoted, escaped strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Encode cannot fail for a string
	inJSON := quoted.String()[1 : quoted.Len()-2]
	for _, unit := range utf16.Encode([]rune(inJSON)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	inRepr, inURL := strings.ReplaceAll(inJSON, `\"`, `"`), url.QueryEscape(value)
	return []string{
		value, strings.Join(strings.Fields(value), " "), inURL, strings.ReplaceAll(inURL, "+", "%20"),
		inJSON, escaped.String(), inRepr, strings.ReplaceAll(inRepr, "'", `\'`),
	}
}
