package tui

import (
	"slices"

	"nbscout/service"
	"nbscout/tui/render"
)

// A markSet stores the notebooks that the user has marked, and draws addresses with their mark.
type markSet struct {
	theme     *render.Theme
	notebooks []service.Info // the marked notebooks in marking order; copy-on-write, so screens may retain the slice
}

func (m *markSet) findIndex(info service.Info) int {
	return slices.IndexFunc(m.notebooks, func(marked service.Info) bool { return marked.Address == info.Address })
}

func (m *markSet) contains(info service.Info) bool { return m.findIndex(info) >= 0 }

// toggleMark marks or unmarks info, and reports whether it is now marked.
func (m *markSet) toggleMark(info service.Info) bool {
	i := m.findIndex(info)
	if i >= 0 {
		m.notebooks = slices.Concat(m.notebooks[:i], m.notebooks[i+1:])
		return false
	}
	m.notebooks = append(slices.Clip(m.notebooks), info)
	return true
}

// listMarkedOrSelected returns the marked notebooks, or else the notebook of sel, if it has one.
func (m *markSet) listMarkedOrSelected(sel selection) []service.Info {
	if len(m.notebooks) == 0 && sel.hasNotebook() {
		return []service.Info{sel.notebook}
	}
	return m.notebooks
}

// refreshMarks replaces each marked notebook with its version in snap, and unmarks those that snap lacks.
func (m *markSet) refreshMarks(snap *service.Snapshot) {
	var notebooks []service.Info
	for _, marked := range m.notebooks {
		info, err := snap.Notebooks().LookupCurrentVersion(marked.Address)
		if err == nil {
			notebooks = append(notebooks, info)
		}
	}
	m.notebooks = notebooks
}

// renderAddress draws the prefix and the address of info within width.
func (m *markSet) renderAddress(info service.Info, width int) render.Line {
	prefix := m.renderPrefix(info)
	return render.JoinLines(prefix, m.theme.RenderAddress(info.Address, width-prefix.Width()))
}

// renderDistinctAddress is like renderAddress, but preserves the path components that distinguish info from others.
func (m *markSet) renderDistinctAddress(others *render.PathFrequencies, info service.Info, width int) render.Line {
	prefix := m.renderPrefix(info)
	return render.JoinLines(prefix, m.theme.RenderDistinctAddress(others, info.Address, width-prefix.Width()))
}

// renderPrefix draws a check mark if info is marked, and a label render.VanishedLabel if its source no longer lists it.
func (m *markSet) renderPrefix(info service.Info) render.Line {
	var prefix render.Line
	if m.contains(info) {
		prefix = m.theme.Success.Merge(m.theme.Strong).RenderText("✓ ")
	}
	if info.Vanished {
		prefix = prefix.Add(m.theme.Warn, render.VanishedLabel+" ")
	}
	return prefix
}
