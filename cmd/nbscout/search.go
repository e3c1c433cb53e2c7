package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// A searchCommand stores the flags and state of "nbscout search".
type searchCommand struct {
	*app
	output    outputFlags
	isPhrase  bool
	listOnly  bool
	countOnly bool
	limit     uint

	snap  *service.Snapshot
	query *query.Query
}

func newSearchCommand(a *app) *cobra.Command {
	s := searchCommand{app: a}
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Print every matching cell",
		Long: `Print every matching cell with its matching lines, most recently modified first.
In a pipe, each line is ADDRESS:CELL:LINE:TEXT. The exit status is 1 for no match.

The arguments are joined into one query. Terms are literal and ignore case:

  orders saveAsTable    both, in one cell     -tmp            not (after --)
  '"merge into"'        a phrase              'a | b'         either
` + formatFilterHelp(),
		Example: `  nbscout search saveAsTable orders
  nbscout search -F 'merge into'
  nbscout search -l writes:sales.orders modified:30d
  nbscout search --json -- /mnt/ -lang:md`,
		Args:              requireArgCount(1, -1),
		ValidArgsFunction: completeFilter,
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.executeCommand(cmd.Context(), strings.Join(args, " "))
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if _, ok := errors.AsType[*pflag.NotExistError](err); ok {
			err = fmt.Errorf("%w\nTo search for a word that starts with -, or to negate one, "+
				"put -- after the flags and before the query", err)
		}
		return newUsageError(cmd, err)
	})
	cmd.Flags().BoolVarP(&s.isPhrase, "phrase", "F", false, "take the whole query as one phrase")
	cmd.Flags().BoolVarP(&s.listOnly, "list", "l", false, "print only the addresses of the notebooks")
	cmd.Flags().BoolVarP(&s.countOnly, "count", "c", false, "print only the number of cells")
	cmd.Flags().UintVar(&s.limit, "limit", 0, "print at most `N` cells, or with -l, N notebooks")
	markMutuallyExclusive(cmd, "list", "count")
	s.output.registerFlags(cmd)
	return cmd
}

func formatFilterHelp() string {
	var help strings.Builder
	for _, filter := range query.Filters {
		fmt.Fprintf(&help, "\n  %-21s %s", filter.Name+":"+strings.Join(filter.Values, "|"), filter.Help)
	}
	return help.String()
}

// maxBufferedHits is the largest --limit for which hits are buffered instead of streamed.
const maxBufferedHits = 10_000

func (s *searchCommand) executeCommand(ctx context.Context, text string) (err error) {
	if s.isPhrase {
		text = query.QuotePhrase(text)
	}
	s.query, err = parseQuery(text)
	if err != nil {
		return err
	}
	s.snap, err = s.openSnapshot()
	if err != nil {
		return err
	}
	warnUnknownSources(s.app, s.snap, s.query)
	err = s.printResults(ctx)
	hasNoMatch := errors.Is(err, exitNoMatch)
	if err != nil && !hasNoMatch {
		return err
	}
	if hasNoMatch && isTerminal(os.Stderr) {
		s.printSuggestions(ctx)
	}
	if !service.HasReferenceFilter(s.query) {
		return err
	}
	coverage, coverageErr := s.snap.References().ComputeQueryCoverage(ctx, s.query)
	if coverageErr == nil && (hasNoMatch || !coverage.IsComplete()) {
		s.printCoverage(coverage)
	}
	return cmp.Or(coverageErr, err)
}

func (s *searchCommand) printResults(ctx context.Context) error {
	// Totals are printed only on a terminal, or for cells with an unknown date or permission.
	needsTotals := isTerminal(os.Stdout) || s.query.UsesOptionalMetadata()
	switch {
	case s.listOnly:
		return s.printNotebooks(ctx)
	case s.countOnly:
		return s.printCount(ctx)
	case s.limit > 0 && s.limit <= maxBufferedHits && !needsTotals:
		rowCount, err := s.printHits(ctx, s.snap.Search().FindFirstHits(ctx, s.query, int(s.limit)))
		if err == nil && rowCount == 0 {
			return exitNoMatch
		}
		return err
	}
	return s.printHitsAndTotals(ctx)
}

func (s *searchCommand) isAtLimit(rowCount int) bool { return s.limit > 0 && uint(rowCount) >= s.limit }

func (s *searchCommand) printNotebooks(ctx context.Context) error {
	infos, unknownCount, err := s.snap.Notebooks().ListMatchingNotebooks(ctx, s.query)
	if err != nil {
		return err
	}
	list := newListing(s.app, s.output, func(hit service.NotebookHit) {
		s.println(render.SanitizeLine(notebook.Address{Source: hit.Source, Path: hit.Path}.String()))
	})
	for i := 0; i < len(infos) && !s.isAtLimit(i); i++ {
		s.trackVanishedNotebook(infos[i])
		if err := list.printRow(service.NewNotebookHit(infos[i])); err != nil {
			return err
		}
	}
	printUnknownCountNote(s.app, unknownCount, "notebook")
	return list.getExitStatus()
}

func (s *searchCommand) printCount(ctx context.Context) error {
	result, err := s.snap.Search().FindAllHits(ctx, s.query)
	if err != nil {
		return err
	}
	list := newListing(s.app, s.output, func(counts service.SearchCounts) { s.println(strconv.Itoa(counts.Cells)) })
	err = list.printRow(result.SearchCounts)
	printUnknownCountNote(s.app, result.UnknownCells, "cell")
	if result.Cells == 0 {
		return exitNoMatch
	}
	return err
}

// printHits prints hits up to --limit, and returns the number printed.
func (s *searchCommand) printHits(ctx context.Context, hits iter.Seq2[service.SearchHit, error]) (int, error) {
	list := newListing(s.app, s.output, newHitPrinter(s.app).printHit)
	rowCount := 0
	for hit, err := range hits {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return rowCount, err
		}
		s.trackVanishedNotebook(hit.Notebook)
		if err := list.printRow(hit); err != nil {
			return rowCount, err
		}
		rowCount++
		if s.isAtLimit(rowCount) {
			break
		}
	}
	return rowCount, nil
}

func (s *searchCommand) printHitsAndTotals(ctx context.Context) error {
	result, err := s.snap.Search().FindAllHits(ctx, s.query)
	if err != nil {
		return err
	}
	// Printed hits are garbage and the live heap is small, so the default GOGC would cause hundreds of collections.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	rowCount, err := s.printHits(ctx, result.IterateHits())
	if err != nil {
		return err
	}
	if s.output.isText() && isTerminal(os.Stdout) && rowCount > 0 {
		total := render.FormatCount(result.Cells, "cell") + " in " + render.FormatCount(result.Notebooks, "notebook")
		if rowCount < result.Cells {
			total = "The first " + render.FormatNumber(rowCount) + " of " + total
		}
		s.printNote("\n%s", total)
	}
	printUnknownCountNote(s.app, result.UnknownCells, "cell")
	if rowCount == 0 {
		return exitNoMatch
	}
	return nil
}

// printSuggestions prints the variants of the query that have hits to stderr.
func (s *searchCommand) printSuggestions(ctx context.Context) {
	s.printNote("No cell matches.")
	// Suggestions are optional, so an error does not change the exit status.
	suggestions, _ := s.snap.Search().SuggestQueries(ctx, s.query, time.Now())
	for _, suggestion := range suggestions {
		argument := render.SanitizeLine(service.QuoteShellWord(suggestion.Query))
		if strings.HasPrefix(suggestion.Query, "-") {
			argument = "-- " + argument
		}
		s.printNote("For %s, try: nbscout search %s", render.FormatCount(suggestion.Cells, "cell"), argument)
	}
}
