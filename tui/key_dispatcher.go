package tui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/tui/widget"
)

// A keyDispatcher routes each key to the focused input, the top screen, an action or a global binding, in that
// order. It queues keys while the top screen is busy.
type keyDispatcher struct {
	stack              *screenStack
	status             *statusLine
	loader             *loader
	actions            *actionTable
	listGlobalBindings func() []widget.Binding

	queue       []tea.KeyPressMsg // the type-ahead keys that have not been dispatched
	queuedAt    time.Time         // the time at which queue became non-empty
	pasteBuffer []byte            // the text that bufferPastedKey has buffered
}

// findFocusedInput returns the text field that has the focus, or nil.
func (k *keyDispatcher) findFocusedInput() *widget.Input {
	if k.status.prompt != nil {
		return &k.status.prompt.input
	}
	if s, ok := k.stack.top().(textInputScreen); ok {
		return s.inputField()
	}
	return nil
}

// handleKey dispatches msg, or queues it for drainQueue. An editing key is applied immediately if the queue is empty.
// Esc is queued in order, unless the queue has been blocked for longer than the loading indicator's delay: then it
// discards the queue.
func (k *keyDispatcher) handleKey(msg tea.KeyPressMsg) {
	input, key := k.findFocusedInput(), msg.String()
	switch {
	case key == "ctrl+c", key == "esc" && len(k.queue) == 0:
		k.dispatchKey(msg)
	case key == "esc" && time.Since(k.queuedAt) > k.loader.indicatorDelay:
		k.queue = nil
		if k.stack.depth() > 1 {
			k.dispatchKey(msg)
		}
	case len(k.queue) > 0:
		k.queue = append(k.queue, msg)
	case input == nil || !input.HandleKey(msg):
		k.queue, k.queuedAt = append(k.queue, msg), time.Now()
	}
}

// drainQueue dispatches queued keys until the top screen is busy.
func (k *keyDispatcher) drainQueue() {
	for len(k.queue) > 0 {
		if s, ok := k.stack.top().(busyScreen); ok && s.isBusy() {
			return
		}
		msg := k.queue[0]
		k.queue = k.queue[1:]
		k.dispatchKey(msg)
		k.stack.updateTopScreen()
	}
}

func (k *keyDispatcher) dispatchKey(msg tea.KeyPressMsg) {
	input := k.findFocusedInput()
	if input != nil && input.HandleKey(msg) {
		return
	}
	var bindings []widget.Binding
	if k.status.prompt != nil {
		bindings = k.status.listPromptBindings()
	} else {
		bindings = slices.Concat(k.stack.top().listBindings(), k.actions.listBindings(), k.listGlobalBindings())
	}
	i := findBinding(bindings, msg.String())
	if i >= 0 {
		bindings[i].Run()
	}
}

// findBinding returns the index of the first enabled binding for key, or -1.
func findBinding(bindings []widget.Binding, key string) int {
	return slices.IndexFunc(bindings, func(b widget.Binding) bool { return b.HasKey(key) && b.IsEnabled() })
}
