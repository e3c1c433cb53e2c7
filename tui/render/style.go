package render

import (
	"os"
	"strings"
)

// A Color is an entry of the terminal's palette. The zero value is the terminal's default.
type Color uint8

// These colours are ANSI palette entries, so the terminal's colour scheme defines their RGB values.
const (
	Red Color = iota + 1
	Green
	Yellow
	Blue
	Magenta
	Cyan
)

// An Attr is a set of text attributes. Unlike colours, they are still emitted under NO_COLOR.
type Attr uint8

// These constants are the bit flags of Attr.
const (
	Bold Attr = 1 << iota
	Faint
	Italic
	Underline
	Reverse
	Strike
)

// attrCodes contains the SGR parameter of each attribute, in the order of their bits.
const attrCodes = "123479"

// A Style is a foreground colour and text attributes. The zero value is plain text.
type Style struct {
	FG   Color
	Attr Attr
	// IsMatch marks text that the query matched. It has no effect on the escape sequence.
	IsMatch bool
}

// Merge merges top into s: the colour of top if it has one, and the union of their attributes.
func (s Style) Merge(top Style) Style {
	if top.FG != 0 {
		s.FG = top.FG
		s.Attr &^= Faint
	}
	s.Attr |= top.Attr
	s.IsMatch = s.IsMatch || top.IsMatch
	return s
}

// RenderText returns text as a line in style s, with its control characters escaped.
func (s Style) RenderText(text string) Line { return Line(nil).Add(s, text) }

// appendSGR appends the sequence that switches to s from any other style.
func (s Style) appendSGR(b []byte) []byte {
	b = append(b, "\x1b[0"...)
	for i := range len(attrCodes) {
		if s.Attr&(1<<i) != 0 {
			b = append(b, ';', attrCodes[i])
		}
	}
	if s.FG != 0 {
		b = append(b, ';', '3', '0'+byte(s.FG))
	}
	return append(b, 'm')
}

// A Theme assigns a style to each UI role. It uses only palette colours and the default foreground.
type Theme struct {
	Plain    Style
	Strong   Style
	Muted    Style // the style of separators, counts and hints
	Accent   Style // the style of the prompt, the cursor marker and key names
	Source   Style // the style of source names
	Match    Style // the style of text that the query matched
	Selected Style
	Success  Style
	Warn     Style
	Error    Style

	syntax [classCount]Style
}

// DetectTheme returns a theme without querying the terminal, which could block. Unless $COLORFGBG indicates a dark
// background, it is the light theme, which is legible on both.
func DetectTheme() Theme {
	colours := os.Getenv("COLORFGBG")
	return SelectTheme(strings.HasSuffix(colours, ";0") || strings.HasSuffix(colours, ";8"))
}

// SelectTheme returns NewTheme(dark), unless $NBSCOUT_THEME overrides dark. The override exists because tmux often
// cannot report the background colour.
func SelectTheme(dark bool) Theme {
	override := os.Getenv("NBSCOUT_THEME")
	return NewTheme(override == "dark" || dark && override != "light")
}

// NewTheme returns the theme for a dark or a light background.
func NewTheme(dark bool) Theme {
	// Yellow has the highest contrast on a dark background, and the lowest on a light one.
	emphasis := Yellow
	if !dark {
		emphasis = Red
	}
	return Theme{
		Strong:   Style{Attr: Bold},
		Muted:    Style{Attr: Faint},
		Accent:   Style{FG: Cyan},
		Source:   Style{FG: Magenta},
		Match:    Style{FG: emphasis, Attr: Bold | Underline, IsMatch: true},
		Selected: Style{Attr: Reverse},
		Success:  Style{FG: Green},
		Warn:     Style{FG: emphasis},
		Error:    Style{FG: Red, Attr: Bold},
		syntax: [classCount]Style{
			keywordClass:  {FG: Magenta},
			stringClass:   {FG: Green},
			numberClass:   {FG: Cyan},
			functionClass: {FG: Blue},
			commentClass:  {Attr: Faint},
			magicClass:    {FG: Cyan},
		},
	}
}
