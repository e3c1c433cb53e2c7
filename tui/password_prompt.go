package tui

import (
	"context"
	"fmt"
	"sync"
)

// newPasswordPrompt returns a sources.SyncOptions.AskPassword for use in workers. It serializes concurrent calls,
// because the status line supports only one prompt at a time.
func newPasswordPrompt(l *loader, nav navigator) func(ctx context.Context, server string) (string, error) {
	var mu sync.Mutex
	return func(ctx context.Context, server string) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		result := make(chan string, 1)
		l.postCallback(func() {
			p := nav.showPrompt("Password for "+server, "", func(text string) { result <- text })
			p.input.IsSecret = true
			p.onCancel = func() { close(result) }
		})
		select {
		case password, ok := <-result:
			if !ok {
				return "", fmt.Errorf("the password prompt for %s was cancelled", server)
			}
			return password, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}
