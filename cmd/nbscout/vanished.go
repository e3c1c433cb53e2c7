package main

import (
	"maps"
	"slices"

	"nbscout/service"
	"nbscout/tui/render"
)

// trackVanishedNotebook returns info.Vanished, and records the address for printVanishedNote if it is true.
func (a *app) trackVanishedNotebook(info service.Info) bool {
	if info.Vanished {
		if a.vanishedAddresses == nil {
			a.vanishedAddresses = map[string]bool{}
		}
		a.vanishedAddresses[info.String()] = true
	}
	return info.Vanished
}

// formatVanishedLabel returns the label that follows an address in text output, or "" unless isVanished.
func (a *app) formatVanishedLabel(isVanished bool) string {
	if !isVanished {
		return ""
	}
	return "  " + a.styleText(warningStyle, render.VanishedLabel)
}

// printVanishedNote names the tracked notebooks on stderr, once, since some output formats have no field for the label.
func (a *app) printVanishedNote() {
	if len(a.vanishedAddresses) > 0 {
		a.printNote("%s", render.DescribeVanishedNotebooks(slices.Sorted(maps.Keys(a.vanishedAddresses))))
		clear(a.vanishedAddresses)
	}
}
