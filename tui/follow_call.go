package tui

import (
	"context"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
)

// isOnRunCell reports whether sel is a %run cell in the notebook screen.
func isOnRunCell(base screenBase, sel selection) bool {
	s, ok := base.nav.top().(*notebookScreen)
	return ok && sel.cell > 0 && s.doc.nb.Cells[sel.cell-1].Lang == notebook.Run
}

// followCall opens the notebook that the selected cell calls, or a menu if it calls several notebooks.
// If the cell has no call, it uses all of the notebook's calls.
func followCall(base screenBase, sel selection) {
	origin := base.nav.top()
	base.loader.startLoad(new(task), func(ctx context.Context, snap *service.Snapshot) ([]service.Call, error) {
		info, err := snap.Notebooks().LookupCurrentVersion(sel.notebook.Address)
		if err != nil {
			return nil, err
		}
		return snap.References().FindCellCalls(ctx, info.ID, sel.cell)
	}, func(calls []service.Call) {
		switch {
		case base.nav.top() != origin:
		case len(calls) == 0:
			base.nav.setStatus("No call was found in this notebook. Press ^l for its callers and the coverage.")
		case len(calls) == 1:
			openCallee(base, calls[0])
		default:
			openCalleeMenu(base, calls)
		}
	})
}

func openCalleeMenu(base screenBase, calls []service.Call) {
	items := make([]menuItem, len(calls))
	for i, call := range calls {
		text := render.JoinLines(base.theme.Plain.RenderText(call.Target+"  "), base.theme.RenderCallNotes(call))
		items[i] = menuItem{text: text, run: func() { openCallee(base, call) }}
	}
	base.nav.openMenu("Follow", items)
}

func openCallee(base screenBase, call service.Call) {
	if !call.Outcome.IsResolved() {
		base.nav.setStatus("%s", describeUnresolvedCall(call))
		return
	}
	base.nav.openNotebook(call.To.Notebook, 0)
	if call.Outcome == refs.Guessed {
		base.nav.setStatus("The call target %s was resolved heuristically to this notebook.", call.Target)
	}
}

func describeUnresolvedCall(call service.Call) string {
	switch call.Outcome {
	case refs.Variable:
		return call.Target + " is resolved only at run time."
	case refs.Ambiguous:
		return call.Target + " is ambiguous. Set the workspace path with add --mount."
	case refs.CodeFile:
		return call.Target + " is a script, not a notebook."
	}
	return call.Target + " is not in the index; check its path, or sync."
}
