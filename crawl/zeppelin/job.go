package zeppelin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/notebook"
)

func buildJobPath(id string) string { return "/api/notebook/job/" + url.PathEscape(id) }

type job struct {
	Running    bool              `json:"isRunning"`
	Paragraphs []paragraphStatus `json:"paragraphs"`
}

type paragraphStatus struct{ ID, Status, Started, Finished string }

func (s *Source) fetchJob(ctx context.Context, id string) (j job, err error) {
	var body json.RawMessage
	if err := s.getJSON(ctx, buildJobPath(id), &body); err != nil {
		return j, err
	}
	if strings.HasPrefix(string(body), "[") { // servers before 0.9 return a JSON array
		err = json.Unmarshal(body, &j.Paragraphs)
	} else {
		err = json.Unmarshal(body, &j)
	}
	return j, err
}

func (j job) isActive() bool {
	return j.Running || slices.ContainsFunc(j.Paragraphs, paragraphStatus.isActive)
}

func (j job) findParagraph(id string) paragraphStatus {
	for _, p := range j.Paragraphs {
		if p.ID == id {
			return p
		}
	}
	return paragraphStatus{}
}

func (p paragraphStatus) isActive() bool { return p.Status == "PENDING" || p.Status == "RUNNING" }

func (p paragraphStatus) computeFingerprint() string {
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(p.Status+p.Started+p.Finished)))
}

type paragraph struct {
	ID, Text     string
	ErrorMessage string
	Config       struct{ Enabled *bool }
	Results      struct{ Msg []struct{ Data string } }
}

func (s *Source) fetchParagraphs(ctx context.Context, id string) ([]paragraph, error) {
	var note struct{ Paragraphs []paragraph }
	err := s.getJSON(ctx, buildNotePath(id), &note)
	return note.Paragraphs, err
}

// isRunnable reports whether a run of the note executes p. The server skips disabled and blank paragraphs, but since
// 0.9 a paragraph with properties, such as %r.shiny(type=run), is not blank.
func (p paragraph) isRunnable(legacyServer bool) bool {
	magic, code := notebook.SplitMagic(p.Text)
	blank := strings.TrimSpace(code) == "" && (legacyServer || !strings.HasSuffix(magic, ")"))
	return !blank && (p.Config.Enabled == nil || *p.Config.Enabled)
}

// fetchFailureMessage returns the error output of the failed paragraph id, or a generic message if it is unavailable.
func (s *Source) fetchFailureMessage(ctx context.Context, note, id string) string {
	paragraphs, _ := s.fetchParagraphs(ctx, note) // on error, the generic message is returned
	for i, p := range paragraphs {
		if p.ID != id {
			continue
		}
		output := ""
		n := len(p.Results.Msg)
		if n > 0 {
			output = p.Results.Msg[n-1].Data
		}
		return fmt.Sprintf("paragraph %d: %s", i+1, cmp.Or(output, p.ErrorMessage, "it gave no message"))
	}
	return "paragraph " + id + " failed"
}
