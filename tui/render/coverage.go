package render

import (
	"slices"
	"strings"

	"nbscout/notebook"
	"nbscout/service"
)

// CoverageHeading precedes the items of a coverage.
const CoverageHeading = "Not seen:"

// NoGaps follows CoverageHeading if the coverage has no items.
const NoGaps = "no known gaps"

// MaxCoverageNames is the maximum number of names in a summary. The others are only counted.
const MaxCoverageNames = 3

// A CoverageItem describes the gaps of one kind.
type CoverageItem struct {
	Summary string   // the gap count and description, such as "2 notebooks skipped"
	Names   []string // the affected addresses or sources, with control characters escaped
	Command string   // the nbscout command that prints details, without the program name; may be empty
}

const listSkippedCommand = "status --skipped"

// gapMessages maps each kind of gap to its message parts. The message is a count of noun, followed by predicate.
var gapMessages = map[service.GapKind]struct{ noun, predicate, command string }{
	service.GapNeverSynced:       {"source", "never synced", "sync"},
	service.GapIncompleteSync:    {"source", "whose last sync was incomplete", "status"},
	service.GapUnlistedDirectory: {"directory", "not listed", listSkippedCommand},
	service.GapSkipped:           {"notebook", "skipped", listSkippedCommand},
	service.GapOutdated:          {"notebook", "skipped, with an older copy indexed", listSkippedCommand},
	service.GapUndecoded:         {"notebook", "not decoded", listSkippedCommand},
	service.GapPartlyRead:        {"notebook", "read only in part", listSkippedCommand},
	service.GapAnalysisFailed:    {"notebook", "whose analysis failed", listSkippedCommand},
	service.GapAnalysisLimited:   {"notebook", "whose analysis reached a limit", listSkippedCommand},
	service.GapUnlistedJobs:      {"source", "whose jobs could not be listed", "status"},
	service.GapCodeFiles:         {"plain code file", "passed over", "status"},
}

// DescribeCoverage returns an item for each kind of gap in coverage. quoteArgument quotes a query for the shell.
func DescribeCoverage(coverage service.Coverage, quoteArgument func(string) string) (items []CoverageItem) {
	for gaps := coverage.Gaps; len(gaps) > 0; {
		end := slices.IndexFunc(gaps, func(gap service.Gap) bool { return gap.Kind != gaps[0].Kind })
		if end < 0 {
			end = len(gaps)
		}
		items, gaps = append(items, describeGaps(gaps[:end])), gaps[end:]
	}
	addItem := func(count int, summary, command string) {
		if count > 0 {
			items = append(items, CoverageItem{Summary: summary, Command: command})
		}
	}
	addItem(coverage.TextMatches, FormatCount(coverage.TextMatches, "more notebook")+" with the name in the text",
		"search -l "+SanitizeLine(quoteArgument(coverage.TextQuery)))
	unresolved := coverage.Unresolved
	addItem(unresolved.Accesses, FormatCount(unresolved.Accesses, "unresolved access")+" in "+
		FormatCount(unresolved.Notebooks, "notebook"), "uses --unresolved")
	addItem(unresolved.PartialNames, FormatCount(unresolved.PartialNames, "unresolved access")+
		" with a partly known name", "uses")
	addItem(unresolved.Includes, FormatCount(unresolved.Includes, "%run")+" not followed", "deps --broken")
	addItem(unresolved.Calls, FormatCount(unresolved.Calls, "call")+" with a variable or unknown target", "")
	return items
}

// describeGaps describes gaps, which are all of one kind.
func describeGaps(gaps []service.Gap) CoverageItem {
	message, count := gapMessages[gaps[0].Kind], 0
	item := CoverageItem{Command: message.command}
	for _, gap := range gaps {
		name := gap.Source
		if gap.Path != "" {
			name = notebook.Address{Source: gap.Source, Path: gap.Path}.String()
		}
		item.Names, count = append(item.Names, SanitizeLine(name)), count+max(gap.Count, 1)
	}
	item.Summary = FormatCount(count, message.noun) + " " + message.predicate
	return item
}

// FormatNames returns the summary and up to maxNames names, followed by a count of the other names.
func (item CoverageItem) FormatNames(maxNames int) string {
	shownCount := min(len(item.Names), maxNames)
	if shownCount == 0 {
		return item.Summary
	}
	text := item.Summary + ": " + strings.Join(item.Names[:shownCount], ", ")
	if shownCount < len(item.Names) {
		text += " and " + FormatNumber(len(item.Names)-shownCount) + " more"
	}
	return text
}

// FormatLine returns FormatNames followed by the command.
func (item CoverageItem) FormatLine(maxNames int) string {
	if item.Command == "" {
		return item.FormatNames(maxNames)
	}
	return item.FormatNames(maxNames) + "  (nbscout " + item.Command + ")"
}

// FormatLines returns FormatLine with MaxCoverageNames names or, if that exceeds 100 columns, a line for each name.
func (item CoverageItem) FormatLines() []string {
	const maxWidth = 100
	line := item.FormatLine(MaxCoverageNames)
	if Width(line) <= maxWidth {
		return []string{line}
	}
	lines := []string{item.FormatLine(0)}
	for i, name := range item.Names {
		if i == MaxCoverageNames {
			return append(lines, "  and "+FormatNumber(len(item.Names)-i)+" more")
		}
		lines = append(lines, "  "+name)
	}
	return lines
}

// VanishedLabel marks a notebook that its source no longer lists, but that remains searchable.
const VanishedLabel = "vanished"

// DescribeVanishedNotebooks explains VanishedLabel for the notebooks at addresses, and lists up to MaxCoverageNames of
// them.
func DescribeVanishedNotebooks(addresses []string) string {
	item := CoverageItem{
		Summary: FormatCount(len(addresses), "listed notebook") + " vanished from the source, kept until sync --prune",
		Names:   addresses,
	}
	return SanitizeLine(item.FormatNames(MaxCoverageNames))
}
