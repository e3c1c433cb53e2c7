package main

import (
	"context"
	"fmt"

	"nbscout/notebook/diff"
	"nbscout/service"
	"nbscout/tui/render"
)

func (c *diffCommand) compareFolders(ctx context.Context, sides service.DiffSides) error {
	f, err := sides.CompareFolders(ctx, c.opts)
	if err != nil {
		return err
	}
	if len(f.Pairs) == 0 {
		c.printNote("Neither %s nor %s contains a notebook.", sides[0].Label, sides[1].Label)
		return nil
	}
	if c.output.isText() {
		err = c.printFolders(ctx, f)
	} else {
		err = printRecords(c, f.ListRows())
	}
	for i := range f.Pairs {
		p := &f.Pairs[i]
		if p.Err != nil {
			c.printNote("nbscout: %s was not compared: %v", render.SanitizeLine(p.Path()), p.Err)
			err = exitError
		}
	}
	if f.CountByOp()[diff.Same] == len(f.Pairs) {
		return err
	}
	return mapDifferenceStatus(err)
}

// printCodeFileCounts prints how many plain code files each of sides contains, since they are not compared.
func (c *diffCommand) printCodeFileCounts(sides service.DiffSides) {
	for _, side := range sides {
		if side.CodeFiles.Count > 0 {
			c.printNote("%s: diff reads only notebooks.", render.DescribeCodeFiles(side))
		}
	}
}

// printFolders prints the list of differing pairs, each repeated edit once, and the other differences of each pair.
func (c *diffCommand) printFolders(ctx context.Context, f *service.FolderDiff) error {
	t := c.detectTheme()
	for i := range f.Pairs {
		p := &f.Pairs[i]
		if p.Op == diff.Same && p.Err == nil && !c.full {
			continue
		}
		row := render.JoinLines(t.RenderPairStatus(p).FitToWidth(len("unreadable ")), t.Plain.RenderText(p.Path()))
		details := t.RenderPairDetails(p)
		if details != nil && p.Err == nil {
			row = render.JoinLines(row, render.RepeatSpace(2), details)
		}
		c.printLine(row)
	}
	for i := range f.Edits {
		e := &f.Edits[i]
		if i == 0 || !c.stat {
			c.println()
		}
		c.printLine(t.Strong.RenderText(fmt.Sprintf("edit %d, in %s: ", i+1, render.FormatCount(e.PairCount, "notebook"))),
			t.RenderEditSummary(e))
		if !c.stat {
			if err := c.printRows(ctx, render.BuildExampleDiff(e), false); err != nil {
				return err
			}
		}
	}
	for i := range f.Pairs {
		p := &f.Pairs[i]
		if !c.stat && p.Op == diff.Changed && p.Err == nil && (!p.OnlyRepeats || c.full) {
			if err := c.printPair(ctx, f, p); err != nil {
				return err
			}
		}
	}
	if c.full || f.CountByOp()[diff.Same] < len(f.Pairs) {
		c.println()
	}
	c.printLine(t.Plain.RenderText(render.FormatCount(len(f.Pairs), "notebook")+": "),
		t.RenderNotebookCounts(f.CountByOp()))
	return nil
}

func (c *diffCommand) printPair(ctx context.Context, f *service.FolderDiff, p *diff.NotebookPair) error {
	d, err := f.ComparePair(p)
	if err != nil {
		return err
	}
	f.MarkRepeats(d)
	c.println()
	return c.printDiff(ctx, d, f.Sides[0].FormatEntry(p.A), f.Sides[1].FormatEntry(p.B))
}
