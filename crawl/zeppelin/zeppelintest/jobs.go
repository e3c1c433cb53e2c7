package zeppelintest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Submit is one request to run a note.
type Submit struct {
	Note   string
	Params map[string]string
}

// Submissions returns the runs started so far.
func (s *Server) Submissions() []Submit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.submits)
}

// A job is the state of a note's paragraphs. It advances one step per status request. As in a real note, every
// paragraph is initially FINISHED from an earlier run.
type job struct {
	paragraphs []paragraphStatus
	next       int           // index of the current paragraph
	ended      chan struct{} // the channel is closed when the run ends, and nil while no run is active
}

type paragraphStatus struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Started string `json:"started"`
}

func (s *Server) getJob(note Note) *job {
	if s.jobs[note.ID] == nil {
		j := &job{}
		for i := range note.Paragraphs {
			j.paragraphs = append(j.paragraphs, paragraphStatus{formatParagraphID(i), "FINISHED", s.advanceClock()})
		}
		s.jobs[note.ID] = j
	}
	return s.jobs[note.ID]
}

func (s *Server) advanceClock() string {
	s.clock++
	return time.Unix(1_700_000_000+int64(s.clock), 0).UTC().Format(time.UnixDate)
}

func (s *Server) handleSubmit(w http.ResponseWriter, r *http.Request, note Note) {
	var body struct{ Params map[string]string }
	_ = json.NewDecoder(r.Body).Decode(&body) // the body is optional
	s.submits = append(s.submits, Submit{Note: note.Path, Params: body.Params})
	j, ended := s.getJob(note), make(chan struct{})
	j.next, j.ended = 0, ended
	if s.opts.LoseSubmitReply {
		panic(http.ErrAbortHandler)
	}
	// The paragraphs before the first one without an interpreter are queued.
	i := slices.IndexFunc(note.Paragraphs, lacksInterpreter)
	if i >= 0 && s.hasVersion("0.7") {
		j.paragraphs[i].Status = "ERROR"
		writeJSON(w, http.StatusPreconditionFailed, nil)
		return
	}
	if s.hasVersion("0.8") {
		s.mu.Unlock()
		select {
		case <-ended:
		case <-r.Context().Done():
		}
		s.mu.Lock()
	}
	writeJSON(w, http.StatusOK, nil)
}

func lacksInterpreter(text string) bool { return strings.HasPrefix(text, "%unbound") }

func (s *Server) handleJobStatus(w http.ResponseWriter, _ *http.Request, note Note) {
	j := s.getJob(note)
	if s.hasVersion("0.7", "0.8") {
		writeJSON(w, http.StatusOK, j.paragraphs)
	} else {
		writeJSON(w, http.StatusOK, map[string]any{"id": note.ID, "isRunning": j.ended != nil, "paragraphs": j.paragraphs})
	}
	s.advanceJob(j, note)
}

func (s *Server) advanceJob(j *job, note Note) {
	if j.ended == nil {
		return
	}
	if j.next == len(j.paragraphs) {
		j.endRun()
		return
	}
	p, text := &j.paragraphs[j.next], note.Paragraphs[j.next]
	switch {
	case strings.TrimSpace(text) == "":
		j.next++
	case lacksInterpreter(text):
		p.Status = "ERROR"
		j.endRun()
	case p.Status != "RUNNING":
		p.Status, p.Started = "RUNNING", s.advanceClock()
	case strings.Contains(text, "raise"):
		p.Status = "ERROR"
		j.endRun()
	case !strings.Contains(text, "forever"):
		p.Status = "FINISHED"
		j.next++
	}
}

func (s *Server) handleStop(w http.ResponseWriter, _ *http.Request, note Note) {
	// As on a real server, only a RUNNING paragraph is aborted. Between two paragraphs, the run continues.
	j := s.getJob(note)
	if j.ended != nil && j.next < len(j.paragraphs) && j.paragraphs[j.next].Status == "RUNNING" {
		j.paragraphs[j.next].Status = "ABORT"
		j.endRun()
	}
	writeJSON(w, http.StatusOK, nil)
}

func (j *job) endRun() {
	close(j.ended)
	j.ended = nil
}
