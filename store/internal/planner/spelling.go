package planner

import (
	"context"
	"strings"

	"nbscout/store/internal/postings"
	"nbscout/store/internal/segment"
	"nbscout/store/match"
)

// CorrectSpelling returns the most frequent string in the segments at edit distance 1 from word.
// It returns "" if there is none, or if segments contain word itself.
func CorrectSpelling(ctx context.Context, segments segment.List, word string) (best string, _ error) {
	if estimateDocFrequency(segments, word, false) > 0 {
		return "", nil
	}
	// Whole-word matches take priority, because deleting the last letter of any word yields a matching substring.
	for _, isWholeWord := range []bool{true, false} {
		maxCount := 0
		for _, variant := range generateSingleEdits(word) {
			if err := ctx.Err(); err != nil {
				return "", err
			}
			count := estimateDocFrequency(segments, variant, isWholeWord)
			if count > maxCount {
				best, maxCount = variant, count
			}
		}
		if best != "" {
			break
		}
	}
	return best, nil
}

// estimateDocFrequency estimates the number of texts that contain literal, from a sample of the candidates. It returns
// 0 only if no sampled text matches.
func estimateDocFrequency(segments segment.List, literal string, isWholeWord bool) (count int) {
	const sampleSize = 100
	pattern := match.CompileLiteral(literal, match.Options{Word: isWholeWord})
	for _, g := range segments {
		if !g.TextPostings.MayMatch(pattern.Required) {
			continue
		}
		candidates := g.TextPostings.FindCandidates(pattern.Required, g.TextCount, postings.VerifyAll)
		readCount, matchCount := 0, 0
		for text := range candidates.All() {
			if pattern.Match(g.Text(text)) {
				matchCount++
			}
			readCount++
			if readCount == sampleSize {
				break
			}
		}
		count += matchCount * candidates.Count() / max(readCount, 1)
	}
	return count
}

// generateSingleEdits returns the variants of word with one transposition, deletion, substitution or insertion.
func generateSingleEdits(word string) []string {
	const letters = "abcdefghijklmnopqrstuvwxyz_"
	runes := []rune(word)
	var variants []string
	for i := range len(runes) + 1 {
		head, tail := string(runes[:i]), runes[i:]
		if len(tail) > 1 {
			variants = append(variants, head+string(tail[1])+string(tail[0])+string(tail[2:]))
		}
		if len(tail) > 0 {
			variants = append(variants, head+string(tail[1:]))
		}
		for letter := range strings.SplitSeq(letters, "") {
			variants = append(variants, head+letter+string(tail))
			if len(tail) > 0 {
				variants = append(variants, head+letter+string(tail[1:]))
			}
		}
	}
	return variants
}
