package run

import (
	"slices"
	"strings"
	"time"
)

// An EventKind is the type of an Event.
type EventKind string

// The kinds of event.
const (
	Submitting EventKind = "submitting"
	Started    EventKind = "started" // the task was submitted, or AttachToRun resumed polling it
	Linked     EventKind = "link"    // the run URL became known after the run id
	OnCluster  EventKind = "cluster"
	Changed    EventKind = "state"
	Warning    EventKind = "warning"
	Cancelling EventKind = "cancelling"
	Finished   EventKind = "finished" // the task ended or was skipped
)

// An Event is a state change of a task. Its text comes from servers: sanitize it before display.
type Event struct {
	Time   time.Time `json:"time"`
	Kind   EventKind `json:"event"`
	RunID  string    `json:"pipeline_run_id"`
	Index  int       `json:"child_index"`
	Source string    `json:"source"`
	Path   string    `json:"notebook_path"`

	RemoteID   string `json:"remote_id,omitzero"`
	URL        string `json:"url,omitzero"`
	Cluster    string `json:"cluster_id,omitzero"`
	State      string `json:"state,omitzero"`
	Message    string `json:"message,omitzero"`
	Status     Status `json:"status,omitzero"`
	DurationMS *int64 `json:"duration_ms,omitzero"`
	ExitValue  string `json:"exit_value,omitzero"`
	ErrorClass string `json:"error_class,omitzero"`
	Error      string `json:"error_message,omitzero"`
	LogFolder  string `json:"log_folder,omitzero"`
}

// FormatLines formats the event for display, without its time.
func (e Event) FormatLines() []string {
	switch e.Kind {
	case Submitting:
		return []string{"submitting " + FormatTaskName(e.Source, e.Path)}
	case Started:
		return []string{joinNonEmpty("  ", "run id "+e.RemoteID, e.URL)}
	case Linked:
		return []string{e.URL}
	case OnCluster:
		return []string{"cluster " + e.Cluster}
	case Changed:
		return []string{joinNonEmpty(": ", e.State, e.Message)}
	case Finished:
		return e.formatResultLines()
	}
	return []string{joinNonEmpty(": ", string(e.Kind), e.Message)}
}

func (e Event) formatResultLines() []string {
	if e.Status == Skipped {
		return []string{joinNonEmpty(": ", "skipped "+FormatTaskName(e.Source, e.Path), e.Error)}
	}
	lines := []string{string(e.Status)}
	if e.DurationMS != nil {
		lines[0] += " after " + FormatDuration(time.Duration(*e.DurationMS)*time.Millisecond)
	}
	return slices.Concat(lines, prefixLines("exit value: ", e.ExitValue),
		prefixLines("error: ", joinNonEmpty(": ", e.ErrorClass, e.Error)), prefixLines("logs: ", e.LogFolder))
}

// FormatDetails formats the exit value, error and URL of the row for display.
func (r Row) FormatDetails() []string {
	if r.Status == Skipped {
		return prefixLines("", r.Error)
	}
	return slices.Concat(prefixLines("exit value: ", r.ExitValue),
		prefixLines("error: ", joinNonEmpty(": ", r.ErrorClass, r.Error)), prefixLines("", r.URL))
}

func prefixLines(label, text string) []string {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	return strings.Split(label+text, "\n")
}

// FormatDuration formats d to 100 ms if it is under 10 s, and otherwise to the second.
func FormatDuration(d time.Duration) string {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	text := d.Round(time.Second).String()
	if minutes, ok := strings.CutSuffix(text, "m0s"); ok {
		return minutes + "m"
	}
	return text
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
