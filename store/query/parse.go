package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// These constants limit the size of a query. A typical cell, quoted as a phrase, is one term within MaxBytes.
const (
	MaxBytes = 64 << 10
	MaxTerms = 256
)

// An Error is a syntax error at byte offset Pos of a query.
type Error struct {
	Pos     int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Parse parses text as a query, with dates in the time zone of now. If text is malformed, Parse returns an *Error for
// the first error and a query of the valid terms, since incomplete input is normal in the TUI.
func Parse(text string, now time.Time) (*Query, error) {
	p := parser{q: &Query{Text: text}}
	if len(text) > MaxBytes {
		p.recordError(MaxBytes, fmt.Sprintf("the query is longer than %d kB; search for a part of it", MaxBytes>>10))
		text = text[:MaxBytes]
	}
	words := p.splitWords(text)
	words = slices.DeleteFunc(words, p.applySetting) // settings apply first: case:yes affects every term
	p.buildClauses(words, now)
	slices.SortFunc(p.q.Tokens, func(a, b Token) int { return a.Start - b.Start })
	if p.err != nil {
		return p.q, p.err
	}
	return p.q, nil
}

type parser struct {
	q   *Query
	err *Error
}

// A word is an uncompiled term, or a standalone "|".
type word struct {
	Term
	valueStart   int // the offset of the value
	quoted, isOr bool
	adjacentToOr bool
}

func (p *parser) recordError(pos int, message string) {
	if p.err == nil || pos < p.err.Pos {
		p.err = &Error{Pos: pos, Message: message}
	}
}

func (p *parser) splitWords(text string) []word {
	var words []word
	for offset := 0; ; {
		start := len(text) - len(strings.TrimLeftFunc(text[offset:], unicode.IsSpace))
		if start == len(text) {
			return words
		}
		if len(words) == MaxTerms {
			const format = "the query has more than %d terms; quote it to search for it as a phrase"
			p.recordError(start, fmt.Sprintf(format, MaxTerms))
			return words
		}
		w := p.readWord(text, start, start == offset && offset > 0)
		n := len(words)
		if n > 0 {
			w.adjacentToOr = words[n-1].isOr
			words[n-1].adjacentToOr = words[n-1].adjacentToOr || w.isOr
		}
		words = append(words, w)
		offset = w.End
	}
}

// readWord reads the word at offset start. plain disables operators and filters, for text that directly follows a
// closing quote.
func (p *parser) readWord(text string, start int, plain bool) word {
	w := word{Start: start, End: len(text), valueStart: start}
	n := strings.IndexFunc(text[start:], unicode.IsSpace)
	if n >= 0 {
		w.End = start + n
	}
	if !plain {
		typed := text[start:w.End]
		w.isOr = typed == "|"
		w.Not = len(typed) > 1 && typed[0] == '-' && typed[1] != '-'
		if w.Not {
			w.valueStart++
		}
		name, value, _ := strings.Cut(text[w.valueStart:w.End], ":")
		if value != "" && isFilter(name) {
			w.Field = Field(name)
			w.valueStart += len(name) + 1
		}
		w.quoted = text[w.valueStart] == '"'
	}
	w.Value = text[w.valueStart:w.End]
	if w.quoted {
		value, length, closed := unquoteValue(text[w.valueStart:])
		w.Value, w.End = value, w.valueStart+length
		if w.Field == Regexp {
			w.Value = text[w.valueStart+1 : w.End]
			if closed {
				w.Value = w.Value[:len(w.Value)-1]
			}
		}
		if !closed {
			p.recordError(w.valueStart, `unterminated quote; end the phrase with ", or write \" for a literal quote`)
		}
	}
	w.Value = strings.ToValidUTF8(w.Value, string(utf8.RuneError))
	return w
}

// applySetting applies w if it is a query-level setting (case:, scope: or in:), and reports whether it is one.
func (p *parser) applySetting(w word) bool {
	if w.Field != Case && w.Field != Scope && w.Field != In {
		return false
	}
	value, err := parseEnumValue(w.Field, w.Value)
	switch {
	case err != nil:
	case w.adjacentToOr:
		err = fmt.Errorf("%s: applies to the whole query, so it cannot be an operand of |", w.Field)
	case w.Field == Case:
		p.q.MatchCase = (value == "yes") != w.Not
	case w.Field == Scope:
		p.q.NotebookScope = (value == "notebook") != w.Not
	default:
		zone := Comment
		if value == "code" {
			zone = Code
		}
		if !w.Not {
			zone = allZones &^ zone
		}
		if p.q.ExcludedZones|zone == allZones {
			err = errors.New("the in: filters exclude all text; omit in: to search code and comments")
			break
		}
		p.q.ExcludedZones |= zone
	}
	p.recordWord(w, err)
	return true
}

// buildClauses compiles the words and joins those with a "|" between them into clauses.
func (p *parser) buildClauses(words []word, now time.Time) {
	afterOr := false  // the previous word is "|"
	inClause := false // the last clause is the disjunction being parsed
	for i, w := range words {
		if w.isOr {
			var err error
			if i == 0 || i == len(words)-1 || afterOr {
				err = errors.New(`| requires a term on each side; use "|" to search for the character`)
			}
			afterOr = true
			p.recordWord(w, err)
			continue
		}
		err := w.compileValue(p.q.MatchCase, now)
		p.recordWord(w, err)
		inClause = inClause && afterOr
		afterOr = false
		switch {
		case err != nil:
		case inClause:
			last := &p.q.Clauses[len(p.q.Clauses)-1]
			*last = append(*last, w.Term)
		default:
			p.q.Clauses = append(p.q.Clauses, Clause{w.Term})
			inClause = true
		}
	}
}

// recordWord appends the tokens of w to the query, and records err if it is not nil.
func (p *parser) recordWord(w word, err error) {
	addToken := func(start, end int, kind TokenKind) { p.q.Tokens = append(p.q.Tokens, Token{start, end, kind}) }
	name := w.Start
	if w.Not {
		addToken(name, name+1, TokenOperator)
		name++
	}
	kind := TokenTerm
	switch {
	case w.Field != Text:
		addToken(name, w.valueStart, TokenFilter)
		kind = TokenValue
	case w.quoted:
		kind = TokenPhrase
	case w.isOr:
		kind = TokenOperator
	}
	if err != nil {
		p.recordError(w.valueStart, err.Error())
		kind = TokenInvalid
	}
	addToken(w.valueStart, w.End, kind)
}
