package tui

import (
	"cmp"
	"regexp"
	"strings"

	"nbscout/notebook/diff"
	"nbscout/tui/render"
)

// openIgnoreMenu opens a menu that edits the ignore options in opts. It calls onChange after each edit.
func openIgnoreMenu(base screenBase, opts *diff.Options, onChange func()) {
	renderCheckbox := func(isChecked bool, text string) render.Line {
		if isChecked {
			return base.theme.Success.RenderText("[x] ").Add(base.theme.Plain, text)
		}
		return base.theme.Muted.RenderText("[ ] ").Add(base.theme.Plain, text)
	}
	pattern := ""
	if opts.IgnoreLines != nil {
		pattern = opts.IgnoreLines[0].String()
	}
	setPattern := func(text string) {
		re, err := regexp.Compile(text)
		if err != nil {
			base.nav.showError(err)
			return
		}
		opts.IgnoreLines = nil
		if text != "" {
			opts.IgnoreLines = []*regexp.Regexp{re}
		}
		onChange()
	}
	newToggleItem := func(keys string, option *bool, label string) menuItem {
		return menuItem{keys: keys, text: renderCheckbox(*option, label), run: func() {
			*option = !*option
			onChange()
		}}
	}
	base.nav.openMenu("Ignore", []menuItem{
		newToggleItem("w", &opts.IgnoreSpace, "White space and blank lines"),
		newToggleItem("m", &opts.IgnoreMarkdown, "Markdown cells"),
		{
			keys: "/", text: renderCheckbox(pattern != "", "Lines that match "+cmp.Or(pattern, "a regular expression")),
			run: func() { base.nav.showPrompt("Ignore lines that match", pattern, setPattern) },
		},
	})
}

// renderIgnoreLabel draws the active ignore options of opts, for the title. It returns nil if there are none.
func renderIgnoreLabel(t *render.Theme, opts diff.Options) render.Line {
	var labels []string
	if opts.IgnoreSpace {
		labels = append(labels, "space")
	}
	if opts.IgnoreMarkdown {
		labels = append(labels, "Markdown")
	}
	for _, re := range opts.IgnoreLines {
		labels = append(labels, "/"+re.String()+"/")
	}
	if labels == nil {
		return nil
	}
	return t.Warn.RenderText("ignoring "+strings.Join(labels, ", ")).Add(t.Muted, " · ")
}
