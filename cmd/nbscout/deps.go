package main

import (
	"context"
	"errors"
	"strings"

	"charm.land/lipgloss/v2/tree"
	"github.com/spf13/cobra"

	"nbscout/service"
	"nbscout/tui/render"
)

// A depsCommand stores the flags of one invocation of deps.
type depsCommand struct {
	*app
	output          outputFlags
	query           queryFlag
	reverse, broken bool
}

func newDepsCommand(a *app) *cobra.Command {
	d := depsCommand{app: a}
	cmd := &cobra.Command{
		Use:   "deps [NOTEBOOK]",
		Short: "Print what a notebook calls, or what calls it",
		Long: `Print the tree of notebooks that NOTEBOOK starts with %run or notebook.run. With --reverse,
print the notebooks, jobs and pipelines that start it. The exit status is 1 for none.

With -q and no NOTEBOOK, print a tree for each notebook that matches. With both, keep the
branches that lead to a match.`,
		Example: `  nbscout deps etl/orders_daily
  nbscout deps --reverse lib/common
  nbscout deps --broken -q folder:/Shared`,
		Args:              requireArgCount(0, 1),
		ValidArgsFunction: completeFirstArg(a.completeAddress),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !d.query.isSet() && !d.broken {
				return newUsageError(cmd, errors.New("missing argument: pass NOTEBOOK, -q or --broken"))
			}
			return d.executeCommand(cmd.Context(), args)
		},
	}
	cmd.Flags().BoolVarP(&d.reverse, "reverse", "r", false, "print what calls the notebook")
	cmd.Flags().BoolVar(&d.broken, "broken", false, "list the calls whose target is missing or ambiguous")
	markMutuallyExclusive(cmd, "reverse", "broken")
	d.query.registerFlags(cmd)
	d.output.registerFlags(cmd)
	return cmd
}

func (d *depsCommand) executeCommand(ctx context.Context, args []string) error {
	snap, q, err := d.openSnapshotWithQuery(ctx, d.query)
	if err != nil {
		return err
	}
	request := service.DepsRequest{Query: q, Reverse: d.reverse}
	if len(args) > 0 {
		request.Notebook = &args[0]
	}
	if d.broken {
		result, err := snap.References().FindBrokenCalls(ctx, request)
		if err != nil {
			return err
		}
		return d.printBrokenCalls(result)
	}
	result, err := snap.References().FindDeps(ctx, request)
	if err != nil {
		return err
	}
	return d.printTrees(result)
}

func (d *depsCommand) printBrokenCalls(result service.BrokenCallsResult) error {
	list, theme := newListing[service.CallRow](d.app, d.output, nil), d.detectTheme()
	for _, call := range result.Calls {
		d.trackVanishedNotebook(call.From.Notebook)
		if d.output.isText() {
			line := addressStyle.RenderText(call.From.String()).Add(theme.Plain, "  "+call.Target+"  ")
			d.println(render.JoinLines(line, theme.RenderCallNotes(call)).String(),
				d.formatVanishedLabel(call.From.Notebook.Vanished))
		} else if err := list.printRow(service.NewCallRow(call)); err != nil {
			return err
		}
	}
	if len(result.Calls) == 0 {
		d.printNote("No broken call was found%s.", d.query.describeScope())
	}
	return d.printCoverageAndCheckMatches(result.Coverage, len(result.Calls))
}

func (d *depsCommand) printTrees(result service.DepsResult) error {
	list, callCount := newListing[service.CallRow](d.app, d.output, nil), 0
	for _, callTree := range result.Trees {
		if err := d.printTree(list, callTree); err != nil {
			return err
		}
		callCount += len(callTree.Calls)
	}
	switch {
	case callCount > 0:
	case d.query.isSet():
		d.printNote("No call was found in the notebooks that -q matches.")
	case d.reverse:
		d.printNote("No caller of the notebook was found in the index.")
	default:
		d.printNote("No call was found in the notebook. To list its callers, add --reverse.")
	}
	return d.printCoverageAndCheckMatches(result.Coverage, callCount)
}

func (d *depsCommand) printTree(list *listing[service.CallRow], callTree service.CallTree) error {
	for _, call := range callTree.Calls {
		d.trackVanishedNotebook(call.From.Notebook)
		d.trackVanishedNotebook(call.To.Notebook)
		if d.output.isText() {
			continue
		}
		if err := list.printRow(service.NewCallRow(call)); err != nil {
			return err
		}
	}
	if d.output.isText() && len(callTree.Calls) > 0 {
		for line := range strings.SplitSeq(d.formatTree(callTree), "\n") {
			d.println(line)
		}
	}
	_, err := d.out.Write(nil) // an empty write returns the retained error, such as errClosedPipe
	return err
}

func (d *depsCommand) formatTree(callTree service.CallTree) string {
	const maxDepth = 40 // calls deeper than maxDepth are not indented further
	theme := d.detectTheme()
	root := tree.Root(d.styleText(addressStyle, callTree.Root.String()) + d.formatVanishedLabel(callTree.Root.Vanished)).
		Enumerator(d.newPrefixFunc(theme.Muted, "├─", "└─")).
		Indenter(d.newPrefixFunc(theme.Muted, "│ ", "  "))
	ancestors := []*tree.Tree{root} // ancestors[i] is the next call's ancestor at depth i
	for _, call := range callTree.Calls {
		node, depth := tree.Root(d.formatCall(theme, call)), min(call.Depth, maxDepth)
		ancestors[depth-1].Child(node)
		ancestors = append(ancestors[:depth], node)
	}
	return root.String()
}

// newPrefixFunc returns a function that returns lastPrefix for the last child of a node, and prefix for the others.
func (d *depsCommand) newPrefixFunc(style render.Style, prefix, lastPrefix string) func(tree.Children, int) string {
	prefix, lastPrefix = d.styleText(style, prefix), d.styleText(style, lastPrefix)
	return func(children tree.Children, i int) string {
		if i == children.Length()-1 {
			return lastPrefix
		}
		return prefix
	}
}

func (d *depsCommand) formatCall(theme *render.Theme, call service.Call) string {
	name, node := call.Target, call.GetChild(d.reverse)
	if call.Outcome.IsResolved() {
		name = node.String()
	}
	line := render.JoinLines(theme.Plain.RenderText(name+"  "), theme.RenderCallNotes(call))
	return line.String() + d.formatVanishedLabel(node.Notebook.Vanished)
}
