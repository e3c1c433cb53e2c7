package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"nbscout/service/sources"
	"nbscout/tui/render"
)

// A progressBar is the last line of the terminal during a sync. It uses one line for all sources, so a resize cannot
// corrupt it.
type progressBar struct {
	mu          sync.Mutex // also locked during a password prompt
	bySource    map[string]sources.Progress
	currentLine string
}

func (b *progressBar) updateProgress(p sources.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bySource == nil {
		b.bySource = map[string]sources.Progress{}
	}
	b.bySource[p.Source] = p
	b.drawLine(render.Style{}.RenderText(b.formatLine()).TrimToWidth(cmp.Or(getTerminalWidth(os.Stderr),
		80) - 1).PlainText())
}

func (b *progressBar) formatLine() string {
	var sum sources.Progress
	running := 0
	for _, p := range b.bySource {
		sum.Found, sum.Done, sum.Folders = sum.Found+p.Found, sum.Done+p.Done, sum.Folders+p.Folders
		if !p.Finished {
			running++
			sum.Source, sum.Listing = p.Source, sum.Listing || p.Listing
		}
	}
	if running == 0 {
		return "Finishing the index…"
	}
	if running > 1 {
		sum.Source = render.FormatCount(running, "source")
	}
	const barWidth = 24
	filledWidth := min(barWidth, barWidth*sum.Done/max(sum.Found, 1))
	line := fmt.Sprintf("%s %s%s %s of %s", sum.Source, strings.Repeat("█", filledWidth),
		strings.Repeat("░", barWidth-filledWidth), render.FormatNumber(sum.Done), render.FormatNumber(sum.Found))
	if sum.Listing {
		line += ", still listing (" + render.FormatCount(sum.Folders, "folder") + ")"
	}
	return line
}

func (b *progressBar) drawLine(line string) {
	if line != b.currentLine {
		fmt.Fprint(os.Stderr, "\r", line, "\x1b[K")
		b.currentLine = line
	}
}

func (b *progressBar) showLine(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drawLine(line)
}

func (b *progressBar) eraseLine() { b.showLine("") }
