package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"nbscout/notebook"
	"nbscout/service"
	"nbscout/tui/render"
)

// A hitPrinter prints hits grouped by notebook on a terminal, and as ADDRESS:CELL:LINE:TEXT in a pipe.
type hitPrinter struct {
	app         *app
	isTerminal  bool
	columnCount int
	lastAddress notebook.Address // the address in the most recently printed heading
}

func newHitPrinter(a *app) *hitPrinter {
	return &hitPrinter{app: a, isTerminal: isTerminal(os.Stdout), columnCount: max(getTerminalWidth(os.Stdout), 60)}
}

func (p *hitPrinter) printHit(hit service.SearchHit) {
	if p.isTerminal {
		p.printForTerminal(&hit)
	} else {
		p.printForPipe(&hit)
	}
}

func (p *hitPrinter) printForPipe(hit *service.SearchHit) {
	a := p.app
	prefix := render.SanitizeLine(hit.Notebook.String()) + ":" + strconv.Itoa(hit.Cell) + ":"
	for _, line := range hit.SelectLines() {
		number := strconv.Itoa(line.Number)
		if !a.color {
			a.println(prefix, number, ":", render.SanitizeText(line.Text))
			continue
		}
		text := render.Style{}.MarkRanges(line.Text, line.Spans, matchStyle)
		a.println(a.styleText(addressStyle, prefix), a.styleText(successStyle, number), ":", text.String())
	}
}

func (p *hitPrinter) printForTerminal(hit *service.SearchHit) {
	a, address := p.app, hit.Notebook.Address
	if address != p.lastAddress {
		if p.lastAddress.Path != "" {
			a.println()
		}
		a.println(a.styleText(addressStyle, address.String()), a.formatVanishedLabel(hit.Vanished), "  ",
			a.styleText(faintStyle, render.FormatAge(hit.Modified, time.Now())))
		p.lastAddress = address
	}
	heading := successStyle.RenderText(fmt.Sprintf("  cell %d ", hit.Cell)).Add(faintStyle, hit.Lang+"  ")
	lines, title := hit.SelectLines(), headingStyle.RenderText(hit.Title)
	if lines[0].Number == 0 {
		title, lines = headingStyle.MarkRanges(hit.Title, lines[0].Spans, matchStyle), lines[1:]
	}
	a.println(render.JoinLines(heading, title).TrimToWidth(p.columnCount).String())
	for _, line := range lines {
		gutter := faintStyle.RenderText(fmt.Sprintf("%7d  ", line.Number))
		a.println(render.JoinLines(gutter, truncateAroundMatch(line, p.columnCount-gutter.Width())).String())
	}
}

// truncateAroundMatch truncates line to columnCount, keeping its first match visible.
func truncateAroundMatch(line service.HitLine, columnCount int) render.Line {
	styled := render.Style{}.MarkRanges(line.Text, line.Spans, matchStyle)
	if len(line.Spans) == 0 || styled.Width() <= columnCount {
		return styled.TrimToWidth(columnCount)
	}
	start, end := line.Spans[0][0], line.Spans[0][1]
	if render.Width(render.SanitizeLine(line.Text[:end])) >= columnCount {
		widthFromMatch := render.Width(render.SanitizeLine(line.Text[start:]))
		styled = styled.TrimLeft(max(columnCount, widthFromMatch+columnCount/3))
	}
	return styled.TrimToWidth(columnCount)
}
