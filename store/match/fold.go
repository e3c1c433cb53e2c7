package match

import (
	"unicode"
	"unicode/utf8"
)

// FoldCase appends the indexed form of s to dst: one case, one kind of quote, and one space for each run of white
// space. If a text contains s, the folded text contains the folded s. Stored postings depend on Go's Unicode tables: a
// newly added case pair is found only in text indexed afterwards.
func FoldCase(dst []byte, s string) []byte {
	n := len(dst)
	dst = append(dst, s...) // the output fits in len(s) bytes, since folding never lengthens a rune
	var last byte           // the last output byte, if it is ASCII
	for i := 0; i < len(s); {
		c := s[i]
		if c < utf8.RuneSelf {
			c = asciiFold[c]
			dst[n] = c
			i++
			n += int(-uint32(c^' '|(last^' ')) >> 31) // adds 0 for a repeated space, without an unpredictable branch
			last = c
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		folded := foldRune(r)
		switch {
		case folded == r:
			n += copy(dst[n:], s[i:i+size])
		case folded != ' ' || last != ' ':
			n += utf8.EncodeRune(dst[n:], folded)
		}
		i += size
		last = byte(min(folded, utf8.RuneSelf))
	}
	return dst[:n]
}

var asciiFold = func() (table [utf8.RuneSelf]byte) {
	for c := range table {
		table[c] = byte(foldRune(rune(c)))
	}
	return table
}()

// foldRune returns the least rune that equals r when case is ignored, which is also the shortest in UTF-8.
func foldRune(r rune) rune {
	const kana, lastHan = 0x3001, 0x9fff // a caseless range, for which SimpleFold is slow
	if kana <= r && r <= lastHan {
		return r
	}
	least := foldKeepingCase(r)
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

func foldKeepingCase(r rune) rune {
	switch {
	case r == '\'':
		return '"'
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

// byFrequency lists folded bytes in descending order of frequency in notebooks.
const byFrequency = " ETAROSINLCDPMU_\"HFG.B,()=YW-/VK0:1X#*2>3<5Q4[]J8697Z{}"

// getByteFrequency returns the estimated fraction of a notebook's bytes that equal c, ignoring case.
func getByteFrequency(c byte) float64 { return frequencies[c] }

var frequencies = func() (table [256]float64) {
	for c := range table {
		table[c] = 0.0003
	}
	table[0xe3] = 0.005 // the UTF-8 lead byte of every kana
	fraction := 0.075
	for _, common := range []byte(byFrequency) {
		for c, folded := range asciiFold {
			if folded == common {
				table[c] = fraction
			}
		}
		fraction *= 0.92
	}
	return table
}()
