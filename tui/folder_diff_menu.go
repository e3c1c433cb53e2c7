package tui

import (
	"path"
	"slices"

	"nbscout/notebook"
	"nbscout/tui/render"
)

// openFolderDiffMenu opens a menu of directory pairs to compare, with an item that prompts for an arbitrary pair. For
// two notebooks, the pairs are their ancestors at each level. For one, they are its ancestors and the same paths in
// other sources.
func openFolderDiffMenu(base screenBase, sel selection) {
	folders := listSelectedFolders(base, sel)
	var pairs [][2]notebook.Address
	var defaultRefs [2]string
	switch len(folders) {
	case 0:
	case 1:
		defaultRefs = [2]string{folders[0].String(), folders[0].String()}
		// The error is ignored: pairs is then empty, and the prompt item remains available.
		pairs, _ = base.loader.snapshot().Diffs().SuggestFolderPairs(folders[0])
	default:
		defaultRefs = [2]string{folders[0].String(), folders[1].String()}
		pairs = listAncestorPairs(folders[0], folders[1])
	}
	promptForFolders := func() {
		base.nav.showPrompt("Compare the folder (SOURCE:/PATH)", defaultRefs[0], func(left string) {
			base.nav.showPrompt("with the folder", defaultRefs[1], func(right string) {
				base.nav.push(newFolderDiffScreen(base, left, right))
			})
		})
	}
	if len(pairs) == 0 {
		promptForFolders()
		return
	}
	var items []menuItem
	for _, pair := range pairs {
		items = append(items, newFolderPairItem(base, pair[0], pair[1]))
	}
	items = append(items, menuItem{
		keys: "/", text: base.theme.Plain.RenderText("Type two folders"), run: promptForFolders,
	})
	base.nav.openMenu("Compare folders", items)
}

// listSelectedFolders returns the parent directories of both sides of an open diff, or else of the marked notebooks and
// sel.
func listSelectedFolders(base screenBase, sel selection) []notebook.Address {
	infos := slices.Clone(base.marks.notebooks)
	if s, ok := base.nav.top().(*diffScreen); ok {
		infos = s.result.Sides[:]
	} else if !base.marks.contains(sel.notebook) {
		infos = append(infos, sel.notebook)
	}
	var folders []notebook.Address
	for _, info := range infos {
		if info.Path != "" {
			folders = append(folders, getParentFolder(info.Address))
		}
	}
	return folders
}

// listAncestorPairs pairs left and right, and then their parents, until they are equal or either is a root.
func listAncestorPairs(left, right notebook.Address) [][2]notebook.Address {
	var pairs [][2]notebook.Address
	for left != right {
		pairs = append(pairs, [2]notebook.Address{left, right})
		if left.Path == "/" || right.Path == "/" {
			break
		}
		left, right = getParentFolder(left), getParentFolder(right)
	}
	return pairs
}

func getParentFolder(address notebook.Address) notebook.Address {
	return notebook.Address{Source: address.Source, Path: path.Dir(address.Path)}
}

func newFolderPairItem(base screenBase, left, right notebook.Address) menuItem {
	t := base.theme
	width, _ := base.nav.bodySize()
	return menuItem{
		text: render.JoinLines(renderFolder(t, left, width/2-7), t.Muted.RenderText("  and  "),
			renderFolder(t, right, width/2-7)),
		run: func() { base.nav.push(newFolderDiffScreen(base, left.String(), right.String())) },
	}
}

func renderFolder(t *render.Theme, folder notebook.Address, width int) render.Line {
	const minFolderWidth = 8
	return t.RenderAddress(folder, max(width, minFolderWidth))
}
