package tui

import (
	"nbscout/service"
	"nbscout/store/query"
)

// A router implements navigator on the screen stack and the status line.
type router struct {
	*screenStack
	*statusLine
	search *searchScreen
	onQuit func(err error)
}

// quit exits the program with err, after a confirmation if a run is in progress.
func (r *router) quit(err error) { r.onQuit(err) }

// openNotebook shows a notebook at the 1-based cellNumber, or at its start if cellNumber is 0.
func (r *router) openNotebook(info service.Info, cellNumber int) {
	pushNotebookScreen(r.search.screenBase, r.search.preview.highlights, info, cellNumber)
}

// openMenu shows items over the top screen.
func (r *router) openMenu(title string, items []menuItem) {
	r.push(newMenuScreen(r, r.theme, title, items))
}

// query returns the search screen's query, which is never nil.
func (r *router) query() *query.Query { return r.search.query }

// setQuery replaces the search screen's query without changing the stack.
func (r *router) setQuery(text string) { r.search.setQuery(text) }

// returnToSearch pops every screen above the search screen, and replaces its query.
func (r *router) returnToSearch(text string) {
	r.moveToTop(r.search)
	r.setQuery(text)
}
