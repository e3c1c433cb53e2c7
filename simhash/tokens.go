package simhash

// A per-byte tokenizer takes half of the clone detection time, mostly in mispredicted branches at token ends. This file
// therefore uses two nearly branch-free passes over 8 bytes at a time: the first lower-cases the text and zeroes the
// bytes between tokens, and the second finds token starts in a bit mask.

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"nbscout/notebook"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// appendFoldedText appends text to folded in lower case, with each non-token character replaced by 0, and a final 0.
func appendFoldedText(folded []byte, text string) []byte {
	for len(text) > 0 {
		folded = slices.Grow(folded, len(text))
		output, i := folded[len(folded):len(folded)+len(text)], 0
		for ; i+8 <= len(text); i += 8 {
			x := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
			if x&highBits != 0 {
				break
			}
			letters := maskInRange(x|0x20*lowBits, 'a', 'z')
			kept := letters | maskInRange(x, '0', '9') | maskInRange(x, '_', '_')
			binary.LittleEndian.PutUint64(output[i:], (x|letters>>2)&(kept>>7*0xff))
		}
		folded, text = folded[:len(folded)+i], text[i:]
		for n := 0; n < 8 && len(text) > 0; n++ { // this slow path handles trailing and non-ASCII bytes
			r, size := utf8.DecodeRuneInString(text)
			if r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !notebook.IsUndecoded(r) {
				r = 0
			}
			folded, text = utf8.AppendRune(folded, unicode.ToLower(r)), text[size:]
		}
	}
	return append(folded, 0)
}

// maskInRange sets the high bit of each of the 8 ASCII bytes of x that is in the range lo to hi.
func maskInRange(x, lo, hi uint64) uint64 {
	return (x + (0x80-lo)*lowBits) &^ (x + (0x7f-hi)*lowBits) & highBits
}

// maskNonZero sets the high bit of each byte that is not zero.
func maskNonZero(x uint64) uint64 { return (x&^highBits + 0x7f*lowBits | x) & highBits }

// foldedPadding is the number of zero bytes that must follow folded text, so that lookahead needs no bounds check.
const foldedPadding = 64 + 16

// appendTokens appends to tokens the hash of each token in folded, which must end in foldedPadding zero bytes.
func appendTokens(tokens []uint64, folded []byte) []uint64 {
	var inToken uint64 // a bit mask of the block's bytes that are inside a token
	for block := 0; block+foldedPadding < len(folded); block += 64 {
		carry, bytes := inToken>>63, (*[foldedPadding]byte)(folded[block:])
		inToken = 0
		for i := 0; i < 64; i += 8 {
			inToken |= maskNonZero(binary.LittleEndian.Uint64(bytes[i:])) * 0x0002040810204081 >> 56 << i
		}
		for starts := inToken &^ (inToken<<1 | carry); starts != 0; starts &= starts - 1 {
			offset := bits.TrailingZeros64(starts) & 63
			first, ended := truncateAtZero(binary.LittleEndian.Uint64(bytes[offset:]))
			second, endedLater := truncateAtZero(binary.LittleEndian.Uint64(bytes[offset+8:]))
			if ended != 0 {
				second = 0
			}
			hash := mixBits(mixBits(first) + second)
			for rest := block + offset + 16; ended|endedLater == 0; rest += 8 {
				second, ended = truncateAtZero(binary.LittleEndian.Uint64(folded[rest:]))
				hash = mixBits(hash + second)
			}
			tokens = append(tokens, hash)
		}
	}
	return tokens
}

// truncateAtZero clears the bytes of x after the first zero byte. ended is 0 if x has no zero byte.
func truncateAtZero(x uint64) (kept, ended uint64) {
	ended = (x - lowBits) &^ x & highBits
	return x & (ended ^ (ended - 1)), ended
}
