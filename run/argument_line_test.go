package run

import (
	"maps"
	"strings"
	"testing"
)

func TestParseArgumentLine(t *testing.T) {
	for line, want := range map[string]map[string]string{
		``:                                {},
		` a=1  b= c=x=y `:                 {"a": "1", "b": "", "c": "x=y"},
		`city="New York" day=1`:           {"city": "New York", "day": "1"},
		`day=1 'city=New York' z=""`:      {"city": "New York", "day": "1", "z": ""},
		`day=1 city=New  York`:            {"city": "New  York", "day": "1"},
		`where="a = 'x' and b=1" n='o'k'`: {"where": "a = 'x' and b=1", "n": "o'k"},
		`json={"a":1} dir=C:\tmp\`:        {"json": `{"a":1}`, "dir": `C:\tmp\`},
	} {
		if got, err := ParseArgumentLine(line); err != nil || !maps.Equal(got, want) {
			t.Errorf("ParseArgumentLine(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
	for line, want := range map[string]string{
		`where=a and b=1`: "argument 1 contains unquoted whitespace",
		`a=1 b="x y`:      "argument 2 has no closing quote \"",
		`word`:            "argument 1 is not of the form NAME=VALUE",
	} {
		if _, err := ParseArgumentLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseArgumentLine(%q) returned error %v, want %q", line, err, want)
		}
	}
}
