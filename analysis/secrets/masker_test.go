package secrets

import (
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"nbscout/notebook"
)

var containingNotebook = notebook.Address{Source: "s", Path: "/holder"}

func newTestMasker(values ...string) *Masker {
	return NewMasker(values, func(string) []notebook.Address { return []notebook.Address{containingNotebook} })
}

func TestValueSetMatchesReferenceScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	generateText := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = "ab"[r.IntN(2)]
		}
		return string(text)
	}
	for range 500 {
		values, text := make([]string, r.IntN(12)), generateText(r.IntN(60))
		for i := range values {
			values[i] = generateText(minValueBytes + r.IntN(6))
		}
		var want []Finding
		for at := range len(text) {
			end := at
			for _, value := range values {
				if strings.HasPrefix(text[at:], value) {
					end = max(end, at+len(value))
				}
			}
			if end > at {
				want = append(want, Finding{Start: at, End: end})
			}
		}
		if got := newValueSet(slices.Clone(values)).appendMatches(nil, text); !slices.Equal(got, want) {
			t.Fatalf("appendMatches(values=%q, text=%q) = %v, expected %v", values, text, got, want)
		}
	}
}

func TestMaskerMasksKnownValues(t *testing.T) {
	first, second := "7&"+generateFakeKey(alphanumeric, 8), "9"+generateFakeKey(alphanumeric, 9)
	m := newTestMasker(first, second, first[6:]+second[:6], "sunshine")
	for _, tc := range []struct {
		address    notebook.Address
		text, want string
	}{
		{notebook.Address{}, "f(" + first + ")", "f(********)"},
		{notebook.Address{}, "?a=" + url.QueryEscape(first), "?a=********"},
		{notebook.Address{}, first + second, "********"},
		{notebook.Address{}, "sunshine", "sunshine"},
		{containingNotebook, "f(sunshine) " + second, "f(********) ********"},
	} {
		if got := m.MaskText(tc.address, tc.text); got != tc.want {
			t.Errorf("MaskText(%v, %q) = %q, expected %q", tc.address, tc.text, got, tc.want)
		}
	}
}

func TestMaskerMasksUnescapedAndNormalizedValues(t *testing.T) {
	key := "7" + generateFakeKey(alphanumeric, 9)
	for written, repeated := range map[string]string{
		`\\z`: `\z`, `\"z`: `"z`, `''z`: `'z`, `}}z`: `}z`, "\u00f6": "o\u0308", "u\u0308": "\u00fc",
	} {
		if got := newTestMasker(key + written).MaskValues(key + repeated); got != "********" {
			t.Errorf("MaskValues result for a value with suffix %q = %q, expected ********", written, got)
		}
	}
}

func TestRevealsSecretDetectsValuesAndFragments(t *testing.T) {
	key := generateFakeKey(alphanumeric, 40)
	m := newTestMasker(key, "Customer2024!", "sunshine")
	for query, want := range map[string]bool{
		key: true, "lang:sql " + strings.ToLower(key[9:21]): true, `/Customer2024\!/`: true, "omer2024": true,
		`"sunshine"`: true, key[:4]: false, "customer": false, "sunshine hours": false,
	} {
		if got := m.RevealsSecret(query); got != want {
			t.Errorf("RevealsSecret(%q) = %v, expected %v", query, got, want)
		}
	}
}
