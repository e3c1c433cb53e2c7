package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/store/query"
	"nbscout/tui/render"
)

// A queryFlag is the value of -q, which restricts a command to the cells that match a query.
type queryFlag struct{ text string }

func (q *queryFlag) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&q.text, "query", "q", "", "look only at what matches `QUERY`")
	_ = cmd.RegisterFlagCompletionFunc("query", completeQuery)
}

func (q *queryFlag) isSet() bool { return strings.TrimSpace(q.text) != "" }

// describeScope returns the qualifier for a "no results" message, or "" if -q is not set.
func (q *queryFlag) describeScope() string {
	if !q.isSet() {
		return ""
	}
	return " in what -q matches"
}

// parseQuery parses text. The error for a malformed query has a caret under the offending column.
func parseQuery(text string) (*query.Query, error) {
	q, err := query.Parse(text, time.Now())
	syntaxErr, ok := errors.AsType[*query.Error](err)
	if !ok {
		return q, err
	}
	const contextColumns = 38 // the width on each side of the caret; the line must fit in 80 columns
	offset := min(syntaxErr.Pos, len(text))
	before := render.Style{}.RenderText(text[:offset]).TrimLeft(contextColumns)
	after := render.Style{}.RenderText(text[offset:]).TrimToWidth(contextColumns)
	return nil, fmt.Errorf("%w\n  %s%s\n  %s^", err, before.PlainText(), after.PlainText(),
		strings.Repeat(" ", before.Width()))
}

// openSnapshotWithQuery parses -q and opens the index. The query is nil if -q is not set.
// It warns on stderr about unknown source names, and about cells excluded for an unknown date or permission.
func (a *app) openSnapshotWithQuery(ctx context.Context, flag queryFlag) (*service.Snapshot, *query.Query, error) {
	if !flag.isSet() {
		snap, err := a.openSnapshot()
		return snap, nil, err
	}
	q, err := parseQuery(flag.text)
	if err != nil {
		return nil, nil, err
	}
	snap, err := a.openSnapshot()
	if err != nil {
		return nil, nil, err
	}
	warnUnknownSources(a, snap, q)
	unknownCount, err := snap.Search().CountUnknownCells(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	printUnknownCountNote(a, unknownCount, "cell")
	return snap, q, nil
}

// warnUnknownSources warns even if stdout is a pipe, since a mistyped source: value would yield a silent empty result.
func warnUnknownSources(a *app, snap *service.Snapshot, q *query.Query) {
	unknown, known := snap.Search().FindUnknownSources(q)
	for _, name := range unknown {
		a.printNote("No source is named %q; the sources are %s.", name, strings.Join(known, ", "))
	}
}

// printUnknownCountNote reports that count cells or notebooks were excluded for an unknown date or permission.
func printUnknownCountNote(a *app, count int, noun string) {
	if count > 0 {
		a.printNote("%s left out, for an unknown date or permission.", render.FormatCount(count, noun))
	}
}
