package render

import "nbscout/run"

// SelectRunStatusStyle returns the style for status.
func (t *Theme) SelectRunStatusStyle(status run.Status) Style {
	switch status {
	case run.OK:
		return t.Success
	case run.Running:
		return t.Accent
	case run.Failed, run.TimedOut:
		return t.Error
	case run.Skipped, run.Pending:
		return t.Muted
	}
	return t.Warn
}

// SelectRunToneStyle returns the style for a line of a run's preview.
func (t *Theme) SelectRunToneStyle(tone run.Tone) Style {
	switch tone {
	case run.Strong:
		return t.Strong
	case run.Faint:
		return t.Muted
	case run.Alert:
		return t.Warn
	}
	return t.Plain
}
