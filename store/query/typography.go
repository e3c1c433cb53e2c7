package query

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// listPlainAlternatives returns variants of q without the characters that word processors, chat clients and input
// methods substitute. These may represent query syntax, such as the quotes of a phrase, or text within a term, so both
// variants are returned.
func listPlainAlternatives(q *Query) []string {
	text := strings.TrimSpace(q.Text)
	plain := convertToPlainText(text)
	if plain == norm.NFC.String(text) {
		return nil
	}
	inTerms := q.RewriteText(func(t Term) Term {
		t.Value = convertToPlainText(t.Value)
		return t
	})
	alternatives := []string{plain, inTerms}
	if strings.Count(" "+plain, " -") > strings.Count(" "+text, " -") { // probably a pasted option, not a negation
		alternatives = []string{inTerms, plain}
	}
	visible := strings.Map(dropInvisibleRunes, text)
	if visible != text && visible != plain {
		alternatives = append(alternatives, visible) // the code may itself contain full-width characters
	}
	return alternatives
}

// convertToPlainText removes invisible characters, and replaces typographic quotes, dashes and compatibility
// characters.
func convertToPlainText(text string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("“”„‟«»″〝〞", r):
			return '"'
		case strings.ContainsRune("‘’‚‛‹›′ʼ´", r):
			return '\''
		case strings.ContainsRune("‐‑‒–—―−", r):
			return '-'
		}
		return dropInvisibleRunes(r)
	}, text))
}

// dropInvisibleRunes is a mapping for strings.Map that removes format characters, such as U+200B and the soft hyphen.
func dropInvisibleRunes(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}
