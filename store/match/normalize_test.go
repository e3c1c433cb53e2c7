package match

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// equivalenceSamples has precomposed, decomposed, partly composed, reordered and singleton forms.
var equivalenceSamples = []string{
	"e", "E", "é", "É", "e\u0301", "\u0301", "\u0323", "\u0302", "\u0316", "\u0341", "ệ", "ê", "ạ", "á", "a", " ", "\n",
	"å", "\u212b", "A\u030a", "か", "が", "\u3099", "ハ", "\u309a", "パ", "한", "하", "\u1112", "\u1161", "\u11ab", "の",
	"神", "\ufa19", "ά", "\u1f71", "α", "ι", "\u0345", "ᾳ", "\u0958", "\u0915", "\u093c", "\u0f43", "\u0fb7", "ǰ", "J",
	"\u030c", ";", "\u037e", "İ", "I", "\u0307", "=", "\u0338",
}

func generateMixedText(r *rand.Rand, firstSample, maxCount int) string {
	var b strings.Builder
	for range 1 + r.IntN(maxCount) {
		b.WriteString(equivalenceSamples[(firstSample+r.IntN(9))%len(equivalenceSamples)])
	}
	return b.String()
}

func TestNonASCIIPatternsAgreeWithRegexpOnNormalizedText(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	matchCount := 0
	for range 6000 {
		firstSample, matchCase := r.IntN(len(equivalenceSamples)), r.IntN(3) == 0
		needle := generateMixedText(r, firstSample, 3)
		if isASCII(needle) {
			continue
		}
		pattern := CompileLiteral(needle, Options{MatchCase: matchCase})
		reference := compileReferenceLiteral(norm.NFC.String(needle), matchCase)
		if r.IntN(3) == 0 {
			expr := "(" + regexp.QuoteMeta(needle) + "|zz)+.?"
			pattern, _ = CompileRegexp(expr, matchCase)
			reference = compileReferenceRegexp(norm.NFC.String(expr), matchCase)
		}
		for range 10 {
			text := generateMixedText(r, firstSample, 6) + []string{"", norm.NFD.String(needle)}[r.IntN(2)] +
				generateMixedText(r, firstSample, 3)
			expected, spans := reference.MatchString(norm.NFC.String(text)), pattern.FindSpans(text)
			if pattern.Match(text) != expected || (len(spans) > 0) != expected {
				t.Fatalf("pattern %+q: FindSpans(%+q) = %v, expected match = %v", reference, text, spans, expected)
			}
			satisfied := pattern.Required.isSatisfiedBy(string(FoldCase(nil, text)))
			if expected && !satisfied || pattern.Exact && satisfied && !expected {
				t.Fatalf("pattern %+q, text %+q: isSatisfiedBy = %v, expected %v", reference, text, satisfied, expected)
			}
			for _, span := range spans {
				matchCount++
				if !reference.MatchString(norm.NFC.String(text[span[0]:span[1]])) {
					t.Fatalf("pattern %+q: FindSpans(%+q) includes span %v, expected only spans that contain a match", reference, text,
						span)
				}
			}
		}
	}
	if matchCount < 10_000 {
		t.Errorf("matchCount = %d, expected at least 10000", matchCount)
	}
}

func TestSpansAreOffsetsInStoredText(t *testing.T) {
	for _, tc := range []struct {
		needle, text, expected string
		word                   bool
	}{
		{"été", "e\u0301 e\u0301té ÉTE\u0301.", "[[4 10] [11 17]]", false},
		{"e\u0301", "ée\u0301", "[[0 2] [2 5]]", false},
		{"データ", "テ\u3099ータ", "[[0 12]]", false},
		{"한", "x\u1112\u1161\u11ab하\u11ab", "[[1 10] [10 16]]", false},
		{"하", "\u1112\u1161\u11ab", "[]", false},
		{"か", "か\u3099か", "[[6 9]]", false},
		{"cafe", "cafe\u0301 cafe", "[[7 11]]", false},
		{"tat", "e\u0301tat tat", "[[7 10]]", true},
		{"orders", "❤\ufe0forders", "[[6 12]]", true},
	} {
		if actual := fmt.Sprint(CompileLiteral(tc.needle, Options{Word: tc.word}).FindSpans(tc.text)); actual != tc.expected {
			t.Errorf("literal %+q: FindSpans(%+q) = %s, expected %s", tc.needle, tc.text, actual, tc.expected)
		}
	}
}

func TestExpandedLiteralsRejectUnrelatedText(t *testing.T) {
	for needle, text := range map[string]string{"café": "cafe thé", "データ": "テータ デ", "한글": "한국 글", "ü": "u"} {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			if CompileLiteral(form.String(needle), Options{}).Required.isSatisfiedBy(string(FoldCase(nil, text))) {
				t.Errorf("isSatisfiedBy(%q) = true for the required literals of %+q, expected false", text, form.String(needle))
			}
		}
	}
}

func TestExclusionsContainEveryRuneThatNFCReplaces(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if text := string(r); !norm.NFC.IsNormalString(text) {
			if first := []rune(norm.NFD.String(text))[0]; !slices.Contains(getExclusions()[first], r) {
				t.Errorf("getExclusions()[%U] omits %U, expected it to be included", first, r)
			}
		}
	}
}
