package diff

import "strings"

// minUnchangedPercent is the percentage of the shorter line that must be unchanged for spans to be reported.
const minUnchangedPercent = 40

// CompareWords returns the byte spans in which oldLine and newLine differ. The lists correspond by index, so the span
// opposite an insertion is empty. Both are nil if less than minUnchangedPercent is unchanged.
func CompareWords(oldLine, newLine string) (oldSpans, newSpans [][2]int) {
	a, startsA := splitTokens(oldLine)
	b, startsB := splitTokens(newLine)
	unchangedBytes := len(trimStart(oldLine))
	for gap := range (block{0, len(a), 0, len(b)}).iterateGaps(linkCommonItems(a, b)) {
		if gap.a0 == gap.a1 && gap.b0 == gap.b1 {
			continue
		}
		x, y := [2]int{startsA[gap.a0], startsA[gap.a1]}, [2]int{startsB[gap.b0], startsB[gap.b1]}
		// Two edits separated only by white space or one punctuation character are merged.
		last := len(oldSpans) - 1
		if last >= 0 && isSeparator(oldLine[oldSpans[last][1]:x[0]]) {
			oldSpans[last][1], newSpans[last][1] = x[1], y[1]
		} else {
			oldSpans, newSpans = append(oldSpans, x), append(newSpans, y)
		}
	}
	alignSpansToSpaces(oldLine, oldSpans, newSpans)
	alignSpansToSpaces(newLine, newSpans, oldSpans)
	for _, span := range oldSpans {
		unchangedBytes -= len(strings.TrimSpace(oldLine[span[0]:span[1]]))
	}
	shorterLength := min(len(trimStart(oldLine)), len(trimStart(newLine)))
	if unchangedBytes*100 < minUnchangedPercent*shorterLength && min(len(a), len(b)) > maxShortLineTokens {
		return nil, nil
	}
	return oldSpans, newSpans
}

// alignSpansToSpaces shifts each span whose opposite is empty to the left, if it then starts and ends at space
// boundaries: "lib-‹a lib-›b" becomes "‹lib-a ›lib-b".
func alignSpansToSpaces(line string, spans, opposite [][2]int) {
	lowerBound := 0
	for k, span := range spans {
		from, to := span[0], span[1]
		if opposite[k][0] == opposite[k][1] && line[from] != ' ' {
			for from > lowerBound && line[from-1] != ' ' && line[from-1] == line[to-1] {
				from, to = from-1, to-1
			}
			if line[to-1] == ' ' && (from == 0 || line[from-1] == ' ') {
				offset := opposite[k][0] - (span[0] - from)
				spans[k], opposite[k] = [2]int{from, to}, [2]int{offset, offset}
			}
		}
		lowerBound = spans[k][1]
	}
}

// maxShortLineTokens is the token count up to which minUnchangedPercent does not apply, as in `env = "production"`.
const maxShortLineTokens = 8

func isSeparator(s string) bool {
	_, word := scanToken(s)
	return strings.TrimSpace(s) == "" || len(s) == 1 && !word
}

// splitTokens splits line into words, runs of spaces and single characters. starts contains the offset of each token,
// followed by len(line).
func splitTokens(line string) (list []string, starts []int) {
	list, starts = make([]string, 0, len(line)/2+1), make([]int, 0, len(line)/2+2)
	for offset := 0; offset < len(line); {
		n, _ := scanToken(line[offset:])
		for line[offset] == ' ' && offset+n < len(line) && line[offset+n] == ' ' {
			n++
		}
		list, starts = append(list, line[offset:offset+n]), append(starts, offset)
		offset += n
	}
	return list, append(starts, len(line))
}
