package match

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// textFragments has letters whose cases differ in length, every kind of space and quote, and caseless text.
var textFragments = []string{
	"a", "A", "b", "k", "K", "\u212a", "s", "ſ", "é", "É", "ß", "ẞ", "σ", "ς", "Σ", "р", "Р", "İ", "i", "表", "示", "😀",
	" ", "  ", "\n", "\t", "\u3000", "\u00a0", `"`, "'", "_", "-", ".", "0", "7", "12", "2024", "\ufffd", "aaaaaaaaa",
}

func generateText(r *rand.Rand, maxCount int) string {
	var b strings.Builder
	fragmentCount := 3 + r.IntN(len(textFragments)-2)
	from := r.IntN(len(textFragments))
	for range 1 + r.IntN(maxCount) {
		b.WriteString(textFragments[(from+r.IntN(fragmentCount))%len(textFragments)])
	}
	return b.String()
}

// compileReferenceLiteral returns the regexp that is the reference implementation of CompileLiteral.
func compileReferenceLiteral(text string, matchCase bool) *regexp.Regexp {
	const space = `[\s\pZ\v\x85]+`
	expr := regexp.MustCompile(space).ReplaceAllLiteralString(regexp.QuoteMeta(text), space)
	expr = regexp.MustCompile(`["']`).ReplaceAllLiteralString(expr, `["']`)
	if !matchCase {
		expr = "(?i)" + expr
	}
	return regexp.MustCompile(expr)
}

// normalizeForPattern returns text in the form that p is matched against.
func normalizeForPattern(p *Pattern, text string) string {
	if p.normalizes {
		return norm.NFC.String(text)
	}
	return text
}

func findReferenceSpans(re *regexp.Regexp, text string) (spans [][2]int) {
	for _, span := range re.FindAllStringIndex(text, -1) {
		spans = append(spans, [2]int(span))
	}
	return spans
}

func (n RequiredLiterals) isSatisfiedBy(folded string) bool {
	satisfied := func(part RequiredLiterals) bool { return part.isSatisfiedBy(folded) }
	return strings.Contains(folded, n.Text) && (len(n.Any) == 0 || slices.ContainsFunc(n.Any, satisfied)) &&
		!slices.ContainsFunc(n.All, func(part RequiredLiterals) bool { return !satisfied(part) })
}

func TestLiteralsMatchReference(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		needle, matchCase := generateText(r, 4), r.IntN(3) == 0
		p := CompileLiteral(needle, Options{MatchCase: matchCase})
		reference := compileReferenceLiteral(norm.NFC.String(needle), matchCase)
		for range 10 {
			text := generateText(r, 30)
			if r.IntN(2) == 0 {
				text += strings.ToUpper(needle) + generateText(r, 10) + needle
			}
			text = normalizeForPattern(p, text)
			want := findReferenceSpans(reference, text)
			if got := p.FindSpans(text); !slices.Equal(got, want) {
				t.Fatalf("literal %q, matchCase %v: FindSpans(%q) = %v, want %v", needle, matchCase, text, got, want)
			}
			satisfied := p.Required.isSatisfiedBy(string(FoldCase(nil, text)))
			if want != nil && !satisfied || p.Exact && satisfied && want == nil {
				t.Fatalf("literal %q, text %q: isSatisfiedBy = %v, want a result consistent with spans %v", needle, text, satisfied,
					want)
			}
		}
	}
}

func TestWordOptionRequiresWordBoundaries(t *testing.T) {
	for _, tc := range [][3]string{
		{"orders", "orders_tmp my_orders x.Orders", "[[23 29]]"},
		{"aa", "aaa aa", "[[4 6]]"},
		{".mode", "df.mode( df.model", "[[2 7]]"},
		{"caf", "café caf", "[[6 9]]"},
	} {
		if got := fmt.Sprint(CompileLiteral(tc[0], Options{Word: true}).FindSpans(tc[1])); got != tc[2] {
			t.Errorf("word %q: FindSpans(%q) = %s, want %s", tc[0], tc[1], got, tc[2])
		}
	}
}

func generateExpression(r *rand.Rand, depth int) string {
	atoms := []string{
		`.`, `\d`, `\s`, `\w`, `\S`, `[a-k]`, `[^a]`, `[表é]`, `\b`, `\B`, `^`, `$`, `\A`, `\z`,
		`\d{4}`, `[0-9_-]{5}`, `a{6}`, `(?s:.)`,
	}
	var b strings.Builder
	for range 1 + r.IntN(4) {
		n := r.IntN(10)
		switch {
		case n < 4:
			b.WriteString(regexp.QuoteMeta(generateText(r, 2)))
		case n < 7 || depth == 0:
			b.WriteString(atoms[r.IntN(len(atoms))])
		default:
			inner := generateExpression(r, depth-1)
			if r.IntN(2) == 0 {
				inner += "|" + generateExpression(r, depth-1)
			}
			b.WriteString("(" + inner + ")" + []string{"", "*", "+", "?", "{2}"}[r.IntN(5)])
		}
	}
	return b.String()
}

func checkRegexp(t *testing.T, p *Pattern, reference *regexp.Regexp, text string) {
	t.Helper()
	want := text != "" && reference.MatchString(normalizeForPattern(p, text))
	if got := p.Match(text); got != want {
		t.Fatalf("regexp %q: Match(%q) = %v, want %v", reference, text, got, want)
	}
	if want && !p.Required.isSatisfiedBy(string(FoldCase(nil, text))) {
		t.Fatalf("regexp %q, matching text %q: isSatisfiedBy = false for required literals %+v, want true", reference, text,
			p.Required)
	}
}

func compileReferenceRegexp(expr string, matchCase bool) *regexp.Regexp {
	expr = norm.NFC.String(expr)
	if matchCase {
		return regexp.MustCompile("(?m)" + expr)
	}
	return regexp.MustCompile("(?mi)" + expr)
}

func TestRegexpsMatchReference(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	filtered := 0
	for range 2000 {
		expr, matchCase := generateExpression(r, 2), r.IntN(2) == 0
		p, err := CompileRegexp(expr, matchCase)
		if err != nil {
			t.Fatalf("CompileRegexp(%q) returned error %v", expr, err)
		}
		if p.filter != nil {
			filtered++
		}
		reference := compileReferenceRegexp(expr, matchCase)
		for range 25 {
			checkRegexp(t, p, reference, generateText(r, 30))
		}
	}
	if filtered < 100 {
		t.Errorf("count of patterns with a run filter = %d, want at least 100", filtered)
	}
}

func TestDFAMatchesAfterCacheReset(t *testing.T) {
	const expr = `a[ab]{14}c`
	p, _ := CompileRegexp(expr, true)
	r := rand.New(rand.NewPCG(3, 3))
	for range 8 {
		text := make([]byte, 5000)
		for i := range text {
			text[i] = "ab"[r.IntN(2)]
		}
		checkRegexp(t, p, compileReferenceRegexp(expr, true), string(text)+"c")
	}
}

func TestRegexpExtractsRequiredLiterals(t *testing.T) {
	for expr, want := range map[string]string{
		`from\s+\w+`:      "{ [{FROM  [] []}] []}",
		`(merge|copy) in`: "{ [] [{MERGE IN [] []} {COPY IN [] []}]}",
		`a.*|b?`:          "{ [] []}",
	} {
		if p, _ := CompileRegexp(expr, false); fmt.Sprint(p.Required) != want {
			t.Errorf("required literals of %s = %v, want %s", expr, p.Required, want)
		}
	}
}

func TestFoldRuneIsCaseInvariantAndNeverLonger(t *testing.T) {
	for r := range rune(0x20000) {
		if folded := foldRune(r); folded != foldRune(unicode.SimpleFold(r)) || utf8.RuneLen(folded) > utf8.RuneLen(r) {
			t.Fatalf("foldRune(%U) = %U, want a case-invariant rune of at most the same UTF-8 length", r, folded)
		}
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`\d{4}-\d\d\b`, "on 2024-06 and", true)
	f.Add(`^k+ (s|é)$`, "x\n\u212a É", false)
	f.Fuzz(func(t *testing.T, expr, text string, matchCase bool) {
		if p, err := CompileRegexp(expr, matchCase); err == nil && utf8.ValidString(text) {
			checkRegexp(t, p, compileReferenceRegexp(expr, matchCase), text)
			p.FindSpans(text)
		}
	})
}
