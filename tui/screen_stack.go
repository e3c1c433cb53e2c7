package tui

import "slices"

// minWidth and minHeight are the minimum layout size. In a smaller window, screens are drawn at this size and
// truncated.
const (
	minWidth  = 20
	minHeight = 4
)

// A screenStack stores the open screens and the window size. The search screen is at index 0.
type screenStack struct {
	entries       []*stackEntry
	width, height int
	onPopLast     func() // the callback that replaces popping the search screen
}

// A stackEntry is a screen and the state that it was last notified of.
type stackEntry struct {
	screen        screen
	isStale       bool
	width, height int
}

func (s *screenStack) depth() int { return len(s.entries) }

func (s *screenStack) top() screen { return s.entries[len(s.entries)-1].screen }

func (s *screenStack) push(next screen) { s.entries = append(s.entries, &stackEntry{screen: next}) }

// pop closes and removes the top screen.
func (s *screenStack) pop() {
	if len(s.entries) == 1 {
		s.onPopLast()
		return
	}
	if c, ok := s.top().(closer); ok {
		c.close()
	}
	s.entries = slices.Delete(s.entries, len(s.entries)-1, len(s.entries))
}

// moveToTop pops the screens above target, or pushes target if it is not on the stack.
func (s *screenStack) moveToTop(target screen) {
	if !slices.ContainsFunc(s.entries, func(e *stackEntry) bool { return e.screen == target }) {
		s.push(target)
	}
	for s.top() != target {
		s.pop()
	}
}

// isOnTop reports whether the top screen has type T.
func isOnTop[T screen](stack interface{ top() screen }) bool {
	_, ok := stack.top().(T)
	return ok
}

// invalidateScreens schedules a refresh of each screen for the next time that it is on top.
func (s *screenStack) invalidateScreens() {
	for _, entry := range s.entries {
		entry.isStale = true
	}
}

// updateTopScreen refreshes and resizes the top screen if the snapshot or the window size changed since it was last on
// top.
func (s *screenStack) updateTopScreen() {
	entry := s.entries[len(s.entries)-1]
	if r, ok := entry.screen.(refresher); ok && entry.isStale {
		entry.isStale = false
		r.reloadData()
	}
	if s.top() != entry.screen { // refresh popped the screen
		s.updateTopScreen()
		return
	}
	width, height := s.bodySize()
	if r, ok := entry.screen.(resizer); ok && (entry.width != width || entry.height != height) {
		entry.width, entry.height = width, height
		r.resize(width, height)
	}
}

// bodySize returns the size at which screens are drawn.
func (s *screenStack) bodySize() (width, height int) {
	return max(s.width, minWidth), max(s.height-1, minHeight)
}
