package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
)

// A showCommand stores the flags of "nbscout show".
type showCommand struct {
	*app
	output      outputFlags
	hasCellFlag bool
	cell        int
	format      string
}

func newShowCommand(a *app) *cobra.Command {
	s := showCommand{app: a}
	cmd := &cobra.Command{
		Use:   "show NOTEBOOK",
		Short: "Print a notebook, or write it back out as a file",
		Long: `Print a notebook, highlighted on a terminal. NOTEBOOK is an address, the end of
a path if only one notebook has it, a link from the browser, or a file on disk.`,
		Example: `  nbscout show prod:/Shared/etl/orders_daily
  nbscout show etl/returns --cell 3
  nbscout show export.dbc --json
  nbscout show legacy:/etl/load_orders --format ipynb > load_orders.ipynb`,
		Args:              requireArgCount(1, 1),
		ValidArgsFunction: completeFirstArg(a.completeAddress),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.hasCellFlag = cmd.Flags().Changed("cell")
			return s.executeCommand(cmd.Context(), args[0])
		},
	}
	cmd.Flags().IntVar(&s.cell, "cell", 0, "print only cell `N`, counting from 1")
	cmd.Flags().StringVar(&s.format, "format", "", "write a file in this `FORMAT`: ipynb, or Databricks source")
	completeFormat := cobra.FixedCompletions([]string{"ipynb", "source"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("format", completeFormat)
	a.encoding.registerFlags(cmd)
	s.output.registerFlags(cmd)
	markMutuallyExclusive(cmd, "format", "json", "csv")
	return cmd
}

func (s *showCommand) executeCommand(ctx context.Context, ref string) error {
	snap, err := s.openSnapshotAllowEmpty()
	if err != nil {
		return err
	}
	notebooks, err := s.resolveNotebooks(snap, ref)
	if err != nil {
		return err
	}
	if s.format != "" {
		return s.writeFile(snap, notebooks[0])
	}
	list := newListing(s.app, s.output, func(content service.NotebookContent) { s.printNotebook(ctx, content) })
	for i, nb := range notebooks {
		if i > 0 && s.output.isText() {
			s.println()
		}
		content := snap.Notebooks().BuildContent(nb, max(s.cell, 1))
		s.trackVanishedNotebook(content.Info)
		if err := cmp.Or(list.printRow(content), ctx.Err()); err != nil {
			return err
		}
		s.printUndecodedNote(nb)
		if err := snap.Notebooks().CheckLossless(nb); err != nil {
			s.printNote("%s.", render.SanitizeLine(err.Error()))
		}
	}
	return nil
}

// resolveNotebooks returns the notebooks that ref names. With --cell, the result has only that cell.
func (s *showCommand) resolveNotebooks(snap *service.Snapshot, ref string) ([]*notebook.Notebook, error) {
	if !s.hasCellFlag && s.format == "" {
		return snap.Notebooks().ResolveReference(ref, s.getEncoding(ref))
	}
	nb, err := snap.Notebooks().ResolveSingleNotebook(ref, s.getEncoding(ref))
	if err != nil {
		return nil, err
	}
	if s.hasCellFlag {
		if s.cell < 1 || s.cell > len(nb.Cells) {
			return nil, fmt.Errorf("--cell %d is out of range: %s has %s, counted from 1",
				s.cell, nb.Address(), render.FormatCount(len(nb.Cells), "cell"))
		}
		nb.Cells = nb.Cells[s.cell-1 : s.cell]
	}
	return []*notebook.Notebook{nb}, nil
}

func (s *showCommand) printNotebook(ctx context.Context, nb service.NotebookContent) {
	if s.hasCellFlag && !s.color && !isTerminal(os.Stdout) {
		s.println(render.SanitizeText(nb.Cells[0].Text))
		return
	}
	theme, columns := s.detectTheme(), min(cmp.Or(getTerminalWidth(os.Stdout), 80), 120)
	address := notebook.Address{Source: nb.Source, Path: nb.Path}
	s.println(s.styleText(addressStyle, address.String()), s.formatVanishedLabel(nb.Vanished), "  ",
		s.styleText(faintStyle, joinMetadata(nb.Lang, formatAge("modified ", nb.Modified))))
	if nb.Gone {
		s.println(s.styleText(warningStyle, "Gone from its source. To keep a copy, add --format ipynb or --format source."))
	}
	if nb.URL != "" {
		s.println(s.styleText(faintStyle, nb.URL))
	}
	for _, c := range nb.Cells {
		label := headingStyle.RenderText(joinMetadata(strconv.Itoa(c.Cell)+" "+c.Lang, c.Title, formatAge("ran ", c.Ran)))
		s.println("\n", theme.RenderRule(label, max(columns, label.Width()+4)).String())
		if !s.color {
			s.println(render.SanitizeText(c.Text))
			continue
		}
		for _, line := range theme.RenderCell(ctx, &notebook.Cell{Lang: c.Lang, Text: c.Text}, columns) {
			s.println(line.String())
		}
	}
}

// joinMetadata joins the non-empty fields with a separator.
func joinMetadata(fields ...string) string {
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), " · ")
}

// formatAge returns label followed by the age of t, or "" if t is zero.
func formatAge(label string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return label + render.FormatAge(t, time.Now())
}
