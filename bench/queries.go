package main

import (
	"math/rand/v2"
	"path"
	"regexp"
	"regexp/syntax"
	"strings"

	zq "github.com/sourcegraph/zoekt/query"

	"nbscout/store/query"
)

// A queryPair is one search in nbscout's and in Zoekt's query language.
type queryPair struct {
	ours   string
	theirs zq.Q
	// exact, if not nil, is the Zoekt query equivalent to ours, and is used to check results. The theirs field is then a
	// cheaper query, which is used for timing.
	exact zq.Q
}

// A querySet is a set of queries of one kind.
type querySet struct {
	name    string
	queries []queryPair
}

func newSubstringQuery(text string) zq.Q { return &zq.Substring{Pattern: text, Content: true} }

func newRegexpQuery(expr string) zq.Q {
	tree, err := syntax.Parse(expr, syntax.ClassNL|syntax.PerlX|syntax.UnicodeGroups)
	if err != nil {
		panic(err) // unreachable: the words in the pattern are escaped
	}
	return &zq.Regexp{Regexp: tree, Content: true}
}

func (b *bench) newWordSampler(stream uint64) func() string {
	rng := rand.New(rand.NewPCG(b.seed, stream))
	return func() string { return b.vocabulary[rng.IntN(len(b.vocabulary))] }
}

// generateKeystrokes returns a query for each prefix of b.wordCount random words. Prefixes of one or two characters are
// returned separately, and for only shortWords words, since Zoekt scans all text for them.
func (b *bench) generateKeystrokes() (long, short []queryPair) {
	const shortWords = 5
	word := b.newWordSampler(2)
	for i := range b.wordCount {
		typed := []rune(word())
		for n := 1; n <= len(typed); n++ {
			q := queryPair{ours: string(typed[:n]), theirs: newSubstringQuery(string(typed[:n]))}
			if n > 2 {
				long = append(long, q)
			} else if i < shortWords {
				short = append(short, q)
			}
		}
	}
	return long, short
}

var phrasePattern = regexp.MustCompile(`\b[A-Za-z]\w{2,} \w{3,}\b`)

func (b *bench) generateQuerySets() ([]querySet, error) {
	long, short := b.generateKeystrokes()
	rng, word := rand.New(rand.NewPCG(b.seed, 3)), b.newWordSampler(4)
	var phrases, filters, negations, patterns []queryPair
	for range max(b.wordCount/3, 1) {
		nb, err := b.snap.ReadNotebook(b.notebooks[rng.IntN(len(b.notebooks))].ID)
		if err != nil {
			return nil, err
		}
		var cellPhrases, cellWords []string
		for _, cell := range nb.Cells {
			cellPhrases = append(cellPhrases, phrasePattern.FindAllString(cell.Text, -1)...)
			cellWords = append(cellWords, pickRandomWord(rng, cell.Text)...)
		}
		if len(cellPhrases) > 0 {
			phrase := cellPhrases[rng.IntN(len(cellPhrases))]
			anySpace := newRegexpQuery(strings.ReplaceAll(phrase, " ", `[\s\v\x{85}\pZ]+`))
			phrases = append(phrases, queryPair{
				ours: query.QuotePhrase(phrase), theirs: newSubstringQuery(phrase), exact: anySpace,
			})
		}
		if len(cellWords) > 0 {
			w, pathWords := cellWords[rng.IntN(len(cellWords))], pickRandomWord(rng, path.Dir(nb.Path))
			for _, part := range pathWords {
				theirs := zq.NewAnd(newSubstringQuery(w), &zq.Substring{Pattern: part, FileName: true})
				filters = append(filters, queryPair{ours: w + " path:" + part, theirs: theirs})
			}
		}
		included, excluded := word(), word()
		negations = append(negations, queryPair{
			ours:   included + " -" + excluded + " scope:notebook",
			theirs: zq.NewAnd(newSubstringQuery(included), &zq.Not{Child: newSubstringQuery(excluded)}),
		})
		expr := word() + [...]string{`\w*\(`, `[ ._]\w+`, ` *= *\d+`, `.*` + word()}[rng.IntN(4)]
		patterns = append(patterns, queryPair{ours: query.FormatFilter("re", expr), theirs: newRegexpQuery(expr)})
	}
	return []querySet{
		{"a keystroke", long}, {"one or two characters", short}, {"a phrase", phrases},
		{"a word and a filter", filters}, {"a word and a negation", negations}, {"a pattern with a literal", patterns},
	}, nil
}
