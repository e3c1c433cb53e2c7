package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"nbscout/tui/widget"
)

const (
	// minBufferedInputBytes is the input length in bytes above which subsequent text keys are buffered.
	minBufferedInputBytes = 256
	// pasteFlushInterval is the delay before buffered text is inserted, approximately one frame interval.
	pasteFlushInterval = 16 * time.Millisecond
)

// handlePaste inserts a bracketed paste into the focused input.
func (k *keyDispatcher) handlePaste(text string) {
	input := k.findFocusedInput()
	switch {
	case input == nil:
	case len(text) > widget.MaxInputBytes:
		k.reportOversizedPaste()
	default:
		input.PasteText(text)
	}
}

// bufferPastedKey buffers the text of a paste that the terminal sends as key presses, and reports whether it consumed
// msg. Any other message flushes the buffer. Without buffering, each key would cause a search and a redraw, and a 1 MB
// paste would take an hour.
func (k *keyDispatcher) bufferPastedKey(msg tea.Msg) bool {
	input := k.findFocusedInput()
	key, isKey := msg.(tea.KeyPressMsg)
	if isKey && widget.IsText(key) && input != nil && len(input.Text) > minBufferedInputBytes && len(k.queue) == 0 {
		if len(k.pasteBuffer) == 0 {
			k.loader.startWorker(func(context.Context) {
				time.Sleep(pasteFlushInterval)
				k.loader.postCallback(func() {})
			})
		}
		k.pasteBuffer = append(k.pasteBuffer, key.Text...)
		return true
	}
	if len(k.pasteBuffer) > 0 {
		if len(input.Text)+len(k.pasteBuffer) > widget.MaxInputBytes {
			k.reportOversizedPaste()
		}
		input.ReplaceText(input.Cursor, input.Cursor, string(k.pasteBuffer))
		k.pasteBuffer = nil
	}
	return false
}

func (k *keyDispatcher) reportOversizedPaste() {
	const format = "The pasted text exceeds the input limit of %d bytes. Paste a single line."
	k.status.setStatus(format, widget.MaxInputBytes)
}
