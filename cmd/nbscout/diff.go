package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
)

// maxColorTime is the total time limit for syntax highlighting. Later output is not highlighted.
const maxColorTime = 2 * time.Second

// A diffCommand stores the flags and state of one invocation of diff.
type diffCommand struct {
	*app
	output   outputFlags
	opts     diff.Options
	patterns []string
	labels   []string
	stat     bool
	full     bool
	split    bool
	unified  bool
	context  int
	width    int

	colorDeadline time.Time
}

func newDiffCommand(a *app) *cobra.Command {
	c := &diffCommand{app: a}
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two notebooks or two folders",
		Long: `Compare two notebooks cell by cell, or two folders notebook by notebook.

A and B are addresses, files, archives or folders, in any mix of formats. Language
magics, trailing white space and empty cells are never differences. The output is
side by side on a wide terminal, and otherwise unified.

The exit status is 0 if they are the same, 1 if they differ and 2 on trouble.`,
		Example: `  nbscout diff prod:/Shared/etl/orders dev:/Shared/etl/orders
  nbscout diff orders.dbc orders.ipynb -I '^# Generated'
  nbscout diff prod:/Shared/etl ~/repo/etl --stat
  git difftool -y -x 'nbscout diff'`,
		Args:              requireArgCount(2, 2),
		ValidArgsFunction: a.completeAddress,
		RunE: func(cmd *cobra.Command,
			args []string) error {
			return c.executeCommand(cmd.Context(), [2]string(args))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&c.stat, "stat", false, "list the cells or notebooks that differ, without their lines")
	f.StringArrayVarP(&c.patterns, "ignore-matching-lines", "I", nil,
		"ignore lines that match `REGEX`; may be repeated")
	f.BoolVarP(&c.opts.IgnoreSpace, "ignore-space", "w", false, "ignore all white space and blank lines")
	f.BoolVar(&c.opts.IgnoreMarkdown, "ignore-markdown", false, "ignore Markdown cells")
	f.IntVarP(&c.context, "context", "U", render.DiffContext, "show `N` unchanged lines around a change")
	f.BoolVar(&c.full, "full", false, "fold nothing: show unchanged cells, and repeated edits wherever they occur")
	f.BoolVarP(&c.split, "side-by-side", "y", false, "print two columns, whatever the width")
	f.BoolVarP(&c.unified, "unified", "u", false, "print one column, whatever the width")
	f.IntVarP(&c.width, "width", "W", 0, "lay out for `N` columns (default: the terminal's)")
	f.StringArrayVar(&c.labels, "label", nil, "call A by this `NAME`; a second one names B")
	markMutuallyExclusive(cmd, "side-by-side", "unified")
	a.encoding.registerFlags(cmd)
	c.output.registerFlags(cmd)
	return cmd
}

func (c *diffCommand) executeCommand(ctx context.Context, args [2]string) error {
	if err := c.validateFlags(args); err != nil {
		return err
	}
	resolver := service.DiffResolver{OpenSnapshot: c.openSnapshot, FindEncoding: c.getEncoding}
	sides, err := resolver.ResolveSides(ctx, args)
	if err != nil {
		return err
	}
	c.applyLabels(sides)
	defer c.printUndecodedSideNotes(sides)
	defer c.printCodeFileCounts(sides)
	c.colorDeadline = time.Now().Add(maxColorTime)
	if sides.AreFolders() {
		return c.compareFolders(ctx, sides)
	}
	return c.compareNotebooks(ctx, sides)
}

// applyLabels replaces the labels of sides with --label. Under git difftool, which passes temporary files, the
// default is the path in $BASE.
func (c *diffCommand) applyLabels(sides service.DiffSides) {
	gitPath := os.Getenv("BASE")
	isDifftool := gitPath != "" && os.Getenv("GIT_DIFF_PATH_TOTAL") != ""
	for i, side := range sides {
		if i < len(c.labels) {
			side.Label = c.labels[i]
		} else if isDifftool && !side.IsAbsent {
			side.Label = [...]string{"a/", "b/"}[i] + gitPath
		}
	}
}

func (c *diffCommand) compareNotebooks(ctx context.Context, sides service.DiffSides) error {
	result, err := sides.CompareNotebooks(c.opts)
	if err != nil {
		return err
	}
	switch {
	case !c.output.isText():
		err = printRecords(c, result.ListRows(!c.stat))
	case result.Stat.IsEqual() && !c.full:
		if isTerminal(os.Stdout) {
			c.printNote("No differences in %s.", render.FormatCount(len(result.Diff.Cells), "cell"))
		}
	case c.stat:
		c.printStat(result.Diff)
	default:
		err = c.printDiff(ctx, result.Diff, sides[0].Label, sides[1].Label)
	}
	if result.Stat.IsEqual() {
		return err
	}
	return mapDifferenceStatus(err)
}

// printUndecodedSideNotes prints the cause and the remedy for each of sides that had undecoded bytes.
func (c *diffCommand) printUndecodedSideNotes(sides service.DiffSides) {
	for _, side := range sides {
		addresses := side.ListUndecodedNotebooks()
		if len(addresses) > 0 {
			c.printNote("%s", c.describeEncodingProblem(addresses[0]))
		}
		if len(addresses) > 1 {
			c.printNote("%s of %s have undecoded bytes.", render.FormatCount(len(addresses), "notebook"),
				render.SanitizeLine(side.Label))
		}
	}
}

// printRecords prints rows as JSON or CSV.
func printRecords[Row any](c *diffCommand, rows []Row) error {
	list := newListing[Row](c.app, c.output, nil)
	for _, row := range rows {
		if err := list.printRow(row); err != nil {
			return err
		}
	}
	return nil
}

// mapDifferenceStatus returns the exit status for sides that differ, given the output error err. The status is still 1
// if err is errClosedPipe.
func mapDifferenceStatus(err error) error {
	if err == nil || errors.Is(err, errClosedPipe) {
		return exitNoMatch
	}
	return err
}

func (c *diffCommand) validateFlags(args [2]string) error {
	for _, pattern := range c.patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return fmt.Errorf("parse -I pattern: %w", err)
		}
		c.opts.IgnoreLines = append(c.opts.IgnoreLines, re)
	}
	const minWidth, maxWidth, pipedSplitWidth = 20, 2000, 160
	switch {
	case c.context < 0:
		return fmt.Errorf("--context is %d, expected 0 or more", c.context)
	case c.width != 0 && (c.width < minWidth || c.width > maxWidth):
		return fmt.Errorf("--width is %d, expected %d to %d", c.width, minWidth, maxWidth)
	case len(c.labels) > 2:
		return fmt.Errorf("--label is specified %d times, expected at most 2", len(c.labels))
	case args[0] == "-" && args[1] == "-":
		return errors.New(`both A and B are "-"; only one side can be standard input`)
	}
	c.width = cmp.Or(c.width, getTerminalWidth(os.Stdout))
	if c.split {
		c.width = cmp.Or(c.width, pipedSplitWidth)
	}
	c.split = c.split || !c.unified && c.width >= render.SplitWidth
	return nil
}

// printLine writes the joined parts. If colour is off, it skips encoding their styles.
func (c *diffCommand) printLine(parts ...render.Line) {
	line := render.JoinLines(parts...)
	if c.color {
		c.println(line.String())
	} else {
		c.println(line.PlainText())
	}
}

func (c *diffCommand) printDiff(ctx context.Context, d *diff.Diff, left, right string) error {
	t := c.detectTheme()
	oldHeader := t.SelectOpStyle(diff.Removed).RenderText("--- ").Add(t.Strong, left)
	newHeader := t.SelectOpStyle(diff.Added).RenderText("+++ ").Add(t.Strong, right)
	columnWidth := c.newView(d).ColumnWidth()
	if c.split && max(oldHeader.Width(), newHeader.Width()) <= columnWidth {
		c.printLine(oldHeader.FitToWidth(columnWidth+1), newHeader)
	} else {
		c.printLine(oldHeader)
		c.printLine(newHeader)
	}
	return c.printRows(ctx, d, true)
}

func (c *diffCommand) newView(d *diff.Diff) *render.DiffView {
	return &render.DiffView{
		Theme: c.detectTheme(), Diff: d, Width: c.width, Split: c.split, Context: min(c.context, 1<<30), Unfolded: c.full,
		FoldRepeats: !c.full,
	}
}

func (c *diffCommand) printRows(ctx context.Context, d *diff.Diff, includeHeaders bool) error {
	colorCtx, cancel := context.WithDeadline(ctx, c.colorDeadline)
	defer cancel()
	v := c.newView(d)
	for _, row := range v.Layout() {
		if row.Kind == render.DiffText && c.color && v.Syntax[row.Cell] == nil {
			v.Syntax = map[int]*render.DiffSyntax{row.Cell: render.LexDiffCell(colorCtx, d, row.Cell)}
		}
		if includeHeaders || row.Kind != render.DiffHeader {
			c.printLine(v.DrawRow(row))
		}
	}
	_, err := c.out.Write(nil)
	return cmp.Or(err, ctx.Err())
}

func (c *diffCommand) printColumns(rows [][]render.Line) {
	table := make([][]string, len(rows))
	for i, row := range rows {
		for _, column := range row {
			table[i] = append(table[i], column.String())
		}
	}
	c.printTable(table)
}

func (c *diffCommand) printStat(d *diff.Diff) {
	t := c.detectTheme()
	var rows [][]render.Line
	for i := range d.Cells {
		if d.Cells[i].Op != diff.Same || c.full {
			rows = append(rows, t.RenderCellStat(d, &d.Cells[i]))
		}
	}
	c.printColumns(rows)
	c.printLine(t.Plain.RenderText(render.FormatCount(len(d.Cells), "cell")+": "), t.RenderDiffStat(d.ComputeStat()))
}
