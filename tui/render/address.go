package render

import (
	"math"
	"path"
	"slices"
	"strings"

	"nbscout/notebook"
)

// RenderAddress draws a notebook's address in at most width cells. It elides the middle directories first.
func (t *Theme) RenderAddress(a notebook.Address, width int) Line {
	return t.RenderMarkedAddress(a, nil, width)
}

// RenderMarkedAddress is like RenderAddress, but highlights matches, which are byte ranges of a.Path.
func (t *Theme) RenderMarkedAddress(a notebook.Address, matches [][2]int, width int) Line {
	name := strings.LastIndexByte(a.Path, '/') + 1
	path, _ := applyMarks(Line{{a.Path[:name], t.Plain}, {a.Path[name:], t.Strong}}, 0, matches, t.Match)
	if a.Source == "" {
		return path.TrimLeft(width)
	}
	source := t.renderSourcePrefix(a.Source, max(width-path.Width(), width/3))
	return JoinLines(source, trimFolders(path, width-source.Width()))
}

// renderSourcePrefix draws "name:" in at most width cells. Truncation preserves the colon.
func (t *Theme) renderSourcePrefix(name string, width int) Line {
	return t.Source.RenderText(name).TrimToWidth(width-1).Add(t.Source, ":").TrimToWidth(width)
}

// trimFolders truncates path to width. It preserves a prefix, which distinguishes users' copies, and as many complete
// trailing components as fit. If the prefix would be narrower than minHeadWidth, it preserves only the suffix.
func trimFolders(path Line, width int) Line {
	const minHeadWidth, maxHeadWidth = 10, 24 // the widths of "/Users/an…" and of a typical e-mail address
	if path.Width() <= width {
		return path
	}
	text := path.PlainText()
	end := max(strings.LastIndexByte(text, '/'), 0)
	availableWidth := width - Width(text[end:])
	if availableWidth < minHeadWidth {
		return path.TrimLeft(width)
	}
	headWidth := min(max(availableWidth/2, minHeadWidth), maxHeadWidth)
	for i := end; i > 0 && width-Width(text[i:]) >= headWidth; i = strings.LastIndexByte(text[:i], '/') {
		end = i
	}
	head, tail := path.splitAtByte(end)
	return JoinLines(head.TrimToWidth(width-tail.Width()), tail)
}

// PathFrequencies counts the path components of addresses that are listed together. Copies often differ in one
// directory at any depth, which truncation must preserve. The zero value is empty.
type PathFrequencies struct {
	first notebook.Address // the first address added
	parts map[string]int   // the occurrence count of each path component
	// keyCounts counts each address, and each variant with one directory omitted.
	keyCounts map[string]int
}

// Add counts the components of a.
func (l *PathFrequencies) Add(a notebook.Address) {
	if l.parts == nil {
		l.first, l.parts, l.keyCounts = a, map[string]int{}, map[string]int{}
	}
	parts := splitPath(a)
	for i, part := range parts {
		l.parts[part]++
		l.keyCounts[buildKeyWithoutFolder(a.Source, parts, i)]++
	}
}

func splitPath(a notebook.Address) []string {
	return strings.Split(strings.TrimPrefix(a.Path, "/"), "/")
}

// buildKeyWithoutFolder joins source and parts, omitting parts[i] unless it is the last.
func buildKeyWithoutFolder(source string, parts []string, i int) string {
	return strings.Join(slices.Concat([]string{source}, parts[:i], parts[min(i+1, len(parts)-1):]), "/")
}

// countPartFrequencies returns the number of occurrences of each of parts. It returns 0 for a directory whose omission
// would make the address ambiguous.
func (l *PathFrequencies) countPartFrequencies(source string, parts []string) []int {
	counts := make([]int, len(parts))
	for i, part := range parts {
		if i == len(parts)-1 || l.keyCounts[buildKeyWithoutFolder(source, parts, i)] < 2 {
			counts[i] = l.parts[part]
		}
	}
	return counts
}

// RenderDistinctAddress is like RenderAddress, but allocates width first to the directories least frequent in others.
// If the address does not fit, a name equal to that of the first address is replaced with "(same name)".
func (t *Theme) RenderDistinctAddress(others *PathFrequencies, a notebook.Address, width int) Line {
	const minFolderWidth = 14 // a shorter fragment does not identify a directory
	whole := t.RenderAddress(a, math.MaxInt32)
	if whole.Width() <= width {
		return whole
	}
	parts := splitPath(a)
	folders, name := parts[:len(parts)-1], parts[len(parts)-1]
	frequencies := others.countPartFrequencies(a.Source, parts)
	source := t.renderSourcePrefix(a.Source, width/3)
	width -= source.Width()
	rarestFirst := make([]int, len(folders))
	for i := range rarestFirst {
		rarestFirst[i] = len(folders) - 1 - i
	}
	slices.SortStableFunc(rarestFirst, func(i, j int) int { return frequencies[i] - frequencies[j] })
	nameWidth := width - Width("…/")
	last := t.Strong.RenderText(name)
	sameNameLabel := t.Muted.RenderText("(same name)")
	if a != others.first && name == path.Base(others.first.Path) && last.Width() > sameNameLabel.Width() {
		last = sameNameLabel
	} else if len(folders) > 0 && frequencies[rarestFirst[0]] < frequencies[len(folders)] {
		// The least frequent directory is more selective than the name, so reserve its width.
		nameWidth = max(width-Width("…/"+SanitizeLine(folders[rarestFirst[0]])+"/…/"), width/2)
	}
	last, visibleFolders := trimMiddle(last, nameWidth), make([]string, len(folders))
	for _, i := range rarestFirst {
		visibleFolders[i] = SanitizeLine(folders[i])
		excessWidth := t.renderFolders(visibleFolders).Width() + last.Width() - width
		if excessWidth <= 0 {
			continue
		}
		availableWidth := Width(visibleFolders[i]) - excessWidth
		if availableWidth >= minFolderWidth {
			visibleFolders[i] = trimMiddle(t.Plain.RenderText(visibleFolders[i]), availableWidth).PlainText()
			break
		}
		visibleFolders[i] = ""
	}
	return JoinLines(source, JoinLines(t.renderFolders(visibleFolders), last).TrimToWidth(width))
}

// trimMiddle elides the middle of l, because copies differ by a prefix ("old_") as often as by a suffix (" (1)").
func trimMiddle(l Line, width int) Line {
	if l.Width() <= width {
		return l
	}
	head, rest := l.Split(width / 2)
	return JoinLines(head, rest.TrimLeft(width-head.Width()))
}

// renderFolders draws the directory part of a path, with one ellipsis for each run of empty strings in folders.
func (t *Theme) renderFolders(folders []string) Line {
	var line Line
	if len(folders) == 0 || folders[0] != "" {
		line = t.Plain.RenderText("/")
	}
	for i, folder := range folders {
		if folder != "" {
			line = line.Add(t.Plain, folder+"/")
		} else if i == 0 || folders[i-1] != "" {
			line = line.Add(t.Muted, ellipsis+"/")
		}
	}
	return line
}
