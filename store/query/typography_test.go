package query

import (
	"slices"
	"testing"
)

func TestAlternativesReplaceTypographicCharacters(t *testing.T) {
	for text, expected := range map[string]string{
		"“merge into”":           `"merge into"`,
		".mode(‘append’)":        ".mode('append')",
		`"mode(“append”) x"`:     `"mode(\"append\") x"`,
		"ｏｒｄｅｒｓ\u3000ｌａｎｇ：ｓｑｌ":   "orders lang:sql",
		"\ufefford\u200bers":     "orders",
		"re:\"merge\u00a0into\"": `re:"merge into"`,
		"2024‑06–01":             "2024-06-01",
		"submit –conf":           `submit "-conf"`,
		"売上（税\u200b込）":           "売上（税込）",
		"ﾃﾞｰﾀ":                   "データ",
		"con\u00adﬁg \u200b":     "config ",
	} {
		if actual := ListAlternatives(text); !slices.Contains(actual, expected) {
			t.Errorf("ListAlternatives(%+q) = %q, expected to contain %q", text, actual, expected)
		}
	}
	for _, text := range []string{"orders", "café", "cafe\u0301", "データ"} {
		if actual := ListAlternatives(text); len(actual) > 0 {
			t.Errorf("ListAlternatives(%+q) = %q, expected none", text, actual)
		}
	}
}
