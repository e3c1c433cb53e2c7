package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"nbscout/analysis/secrets"
)

// A fakeRunner finishes each task with the status specified by Task.Path.
type fakeRunner struct {
	submitted     []string
	cancelCount   int
	ignoresCancel bool
	finalState    State
}

func (*fakeRunner) DescribeTarget() string             { return "here" }
func (*fakeRunner) Check(context.Context, *Task) error { return nil }

func (s *fakeRunner) Submit(_ context.Context, task Task, _ string) (Handle, error) {
	s.submitted = append(s.submitted, task.Path)
	switch task.Path {
	case "/refused":
		return Handle{}, errors.New("submit rejected")
	case "/lost":
		return Handle{}, NewLostReplyError(errors.New("submit response timed out"))
	}
	return Handle{ID: task.Path}, nil
}

func (s *fakeRunner) Poll(_ context.Context, h Handle) (State, error) {
	switch {
	case s.finalState.Outcome != "":
		return s.finalState, nil
	case h.ID == "/offline":
		return State{}, errors.New("poll response timed out")
	case h.ID != "/forever":
		return State{Outcome: Status(h.ID[1:])}, nil
	case s.cancelCount > 0 && !s.ignoresCancel:
		return State{Outcome: Cancelled}, nil
	}
	return State{Name: "RUNNING"}, nil
}

func (s *fakeRunner) Cancel(context.Context, Handle) error {
	s.cancelCount++
	return nil
}

func newEngine(t testing.TB, runner Runner) *Engine {
	return &Engine{
		Runner: runner, Log: Log{Dir: filepath.Join(t.TempDir(), "runs")}, Poll: time.Microsecond,
		cancelTimeout: 20 * time.Millisecond,
	}
}

func newBatch(paths string) Batch {
	batch := Batch{Source: "s"}
	for p := range strings.FieldsSeq(paths) {
		batch.Tasks = append(batch.Tasks, Task{Path: "/" + p})
	}
	return batch
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func joinStatuses(rows []Row) string {
	var words []string
	for _, row := range rows {
		words = append(words, string(row.Status))
	}
	return strings.Join(words, " ")
}

func TestOrderAndFailFast(t *testing.T) {
	for _, c := range []struct {
		paths, failFast, keepGoing string
		summary                    Status
	}{
		{"ok ok", "ok ok", "ok ok", OK},
		{"ok failed ok", "ok failed skipped", "ok failed ok", Failed},
		{"refused ok", "failed skipped", "failed ok", Failed},
		{"cancelled ok", "cancelled skipped", "cancelled ok", Cancelled},
		{"lost ok", "unknown skipped", "unknown skipped", Unknown},
		{"offline ok", "unknown skipped", "unknown skipped", Unknown},
	} {
		for keepGoing, want := range map[bool]string{false: c.failFast, true: c.keepGoing} {
			runner := &fakeRunner{}
			e := newEngine(t, runner)
			e.KeepGoing = keepGoing
			rows := must(e.Log.ReadRows(must(e.RunBatch(t.Context(), newBatch(c.paths)))[0].RunID))
			s := SummarizeRows(rows)
			if joinStatuses(rows) != want || s.Status != c.summary || len(runner.submitted) != len(rows)-s.Skipped ||
				runner.cancelCount > 0 {
				t.Errorf("%s, KeepGoing %v: statuses = %q, summary = %s, runner = %+v; "+
					"want %q, %s, one submit per task that is not skipped, and 0 cancels", c.paths, keepGoing, joinStatuses(rows),
					s.Status, runner, want, c.summary)
			}
		}
	}
}

func TestUnconfirmedCancelIsUnknown(t *testing.T) {
	for ignoresCancel, want := range map[bool]string{false: "timeout skipped", true: "unknown skipped"} {
		runner, batch := &fakeRunner{ignoresCancel: ignoresCancel}, newBatch("forever ok")
		batch.Tasks[0].Timeout = time.Millisecond
		got := joinStatuses(must(newEngine(t, runner).RunBatch(t.Context(), batch)))
		if got != want || runner.cancelCount != 1 {
			t.Errorf("statuses = %q, cancelCount = %d; want %q and 1", got, runner.cancelCount, want)
		}
	}
}

// The log at each event equals what SIGKILL at that moment would leave on disk.
func TestLogIsConsistentAtEveryEvent(t *testing.T) {
	e := newEngine(t, &fakeRunner{})
	var live, killed []string
	e.Events = func(event Event) {
		live = append(live, joinStatuses(must(e.Log.ReadRows(event.RunID))))
		killed = append(killed, joinStatuses(extractRows(must(e.Log.readEntries(event.RunID, false)))))
	}
	must(e.RunBatch(t.Context(), newBatch("ok ok")))
	want := []string{"running pending", "ok pending", "ok running", "ok ok"}
	if !slices.Equal(slices.Compact(live), want) {
		t.Errorf("statuses while active = %q, want %q", live, want)
	}
	want = []string{"unknown skipped", "ok skipped", "ok unknown", "ok ok"}
	if !slices.Equal(slices.Compact(killed), want) {
		t.Errorf("statuses after a kill = %q, want %q", killed, want)
	}
}

func TestPartialLogLineIsIgnored(t *testing.T) {
	e := newEngine(t, &fakeRunner{})
	id := must(e.RunBatch(t.Context(), newBatch("ok")))[0].RunID
	file := filepath.Join(e.Log.Dir, id+rowsExt)
	whole := must(os.ReadFile(file))
	if err := os.WriteFile(file, slices.Concat(whole, whole[:20]), 0o600); err != nil {
		t.Fatal(err)
	}
	if rows, err := e.Log.ReadRows(id); joinStatuses(rows) != "ok" {
		t.Errorf("ReadRows = %v, error = %v; want one row with status ok", rows, err)
	}
}

func TestRunStopsWhenLogWriteFails(t *testing.T) {
	runner := &fakeRunner{}
	e := newEngine(t, runner)
	e.Events = func(event Event) {
		if event.Kind == Finished {
			_ = os.RemoveAll(e.Log.Dir)
		}
	}
	if _, err := e.RunBatch(t.Context(), newBatch("ok ok ok")); err == nil || len(runner.submitted) != 1 {
		t.Errorf("RunBatch error = %v, submitted = %q; want an error and one submitted task", err, runner.submitted)
	}
}

func TestLogHoldsNoArgumentOrSecret(t *testing.T) {
	token := "dapi" + "3f9a1c7e5b2d48f6a0c9e1b7d3f5a2c4"
	output := `{"pw":"a\"b-secret"} a"b-secret ` + token + strings.Repeat(" filler", 1000)
	e, batch := newEngine(t, &fakeRunner{finalState: State{Outcome: Failed, ExitValue: output, Error: output}}),
		newBatch("n")
	batch.Tasks[0].Args = map[string]string{"pw": `a"b-secret`}
	row := must(e.RunBatch(t.Context(), batch))[0]
	file := filepath.Join(e.Log.Dir, row.RunID+rowsExt)
	text := string(must(os.ReadFile(file)))
	if strings.Contains(text, "b-secret") || strings.Contains(text, token) || len([]rune(row.Error)) != MaxLogged+1 {
		t.Errorf("log = %s, Error length = %d; want no occurrence of %q or %q, and length %d", text,
			len([]rune(row.Error)), "b-secret", token, MaxLogged+1)
	}
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("log file mode = %v, want 0600", mode)
	}
	err := e.Log.EraseOutput(t.Context(), "s")
	if err != nil || strings.Contains(string(must(os.ReadFile(file))), "filler") ||
		joinStatuses(must(e.Log.ReadRows(row.RunID))) != "failed" {
		t.Errorf("EraseOutput error = %v, log = %s; want nil, status failed and no occurrence of %q", err,
			must(os.ReadFile(file)), "filler")
	}
}

func TestLogHoldsNoKnownSecretValue(t *testing.T) {
	value := fmt.Sprintf("k%x", rand.New(rand.NewPCG(1, 2)).Uint64())
	output := "denied for " + value
	e, batch := newEngine(t, &fakeRunner{finalState: State{Outcome: Failed, ExitValue: output, Error: output}}),
		newBatch("n")
	e.Log.LoadMasker = func(context.Context) (*secrets.Masker, error) {
		return secrets.NewMasker([]string{value}, nil), nil
	}
	batch.Name, batch.Tasks[0].Args = value, map[string]string{"part": value[:3]}
	row := must(e.RunBatch(t.Context(), batch))[0]
	text := string(must(os.ReadFile(filepath.Join(e.Log.Dir, row.RunID+rowsExt))))
	if strings.Contains(text, value[3:]) || row.Error != "denied for ********" {
		t.Errorf("log = %s, Error = %q; want no occurrence of %q, and %q", text, row.Error, value[3:], "denied for ********")
	}
	e.Log.LoadMasker = func(context.Context) (*secrets.Masker, error) { return nil, errors.New("corrupt index") }
	if row := must(e.RunBatch(t.Context(), batch))[0]; !strings.HasPrefix(row.ExitValue, "[not logged") {
		t.Errorf("ExitValue after a LoadMasker error = %q, want prefix \"[not logged\"", row.ExitValue)
	}
}

func TestRedactArgumentsHandlesEveryEscaping(t *testing.T) {
	const value = "pä'\"\\ 𝄞\n&"
	for _, echo := range []string{
		value, `pä'"\ 𝄞 &`, `pä'\"\\ 𝄞\n&`, `p\u00e4'\"\\ \ud834\udd1e\n&`, `pä\'"\\ 𝄞\n&`,
		`p%C3%A4%27%22%5C+%F0%9D%84%9E%0A%26`, `p%C3%A4%27%22%5C%20%F0%9D%84%9E%0A%26`,
	} {
		if got := redactArguments("<"+echo+">", []string{value, "", "   "}); got != "<[argument]>" {
			t.Errorf("redactArguments(%s) = %s, want <[argument]>", echo, got)
		}
	}
}

func TestLongErrorKeepsBothEndsWithoutANSICodes(t *testing.T) {
	output := "Traceback\n" + strings.Repeat("  File x\n", 1000) + "\x1b[31mKeyError\x1b[0m: day"
	row := must(newEngine(t, &fakeRunner{finalState: State{Outcome: Failed, Error: output}}).RunBatch(t.Context(),
		newBatch("n")))[0]
	if !strings.HasPrefix(row.Error, "Traceback") || !strings.HasSuffix(row.Error, "\nKeyError: day") {
		t.Errorf("row.Error = %q, want prefix %q and suffix %q", row.Error, "Traceback", "\nKeyError: day")
	}
}

func TestLateAttachDoesNotCancel(t *testing.T) {
	runner := &fakeRunner{}
	e := newEngine(t, runner)
	j := must(e.createJournal(t.Context(), newBatch("forever")))
	first := &j.entries[0]
	first.Status, first.RemoteID, first.Started, first.Timeout = Running, "/forever", time.Now().Add(-2*time.Hour), 3600
	if err := j.saveEntries(); err != nil {
		t.Fatal(err)
	}
	j.close()
	e.Poll = 10 * time.Millisecond
	e.Events = func(Event) { runner.finalState = State{Outcome: OK} }
	if rows := must(e.AttachToRun(t.Context(), first.RunID)); joinStatuses(rows) != "ok" || runner.cancelCount > 0 {
		t.Errorf("status = %s, cancelCount = %d; want ok and 0", joinStatuses(rows), runner.cancelCount)
	}
}

func TestPreflightWarningFormatsRanges(t *testing.T) {
	for want, steps := range map[string][]int{
		"1": {0}, "1 and 2": {0, 1}, "1 to 3": {0, 1, 2}, "1, 3 to 6 and 9": {0, 2, 3, 4, 5, 8},
	} {
		if got := (PreflightWarning{Steps: steps, Message: "x"}).String(); got != want+" x" {
			t.Errorf("PreflightWarning.String for Steps %v = %q, want %q", steps, got, want+" x")
		}
	}
}

func TestAttachOmitsExitValueOfTaskWithArguments(t *testing.T) {
	runner, batch := &fakeRunner{}, newBatch("offline ok")
	batch.Tasks[0].Args = map[string]string{"pw": "hunter2"}
	e := newEngine(t, runner)
	id := must(e.RunBatch(t.Context(), batch))[0].RunID
	runner.finalState = State{Outcome: OK, ExitValue: "hunter2"}
	rows := must(e.AttachToRun(t.Context(), id))
	if joinStatuses(rows) != "ok skipped" || strings.Contains(rows[0].ExitValue, "hunter2") || len(runner.submitted) != 1 {
		t.Errorf("rows = %+v, submitted = %q; want ok and skipped, no %q in ExitValue, and 1 submit", rows,
			runner.submitted, "hunter2")
	}
}

func TestFind(t *testing.T) {
	e := newEngine(t, &fakeRunner{})
	first, second := must(e.RunBatch(t.Context(), newBatch("ok")))[0].RunID,
		must(e.RunBatch(t.Context(), newBatch("failed")))[0].RunID
	if err := os.WriteFile(filepath.Join(e.Log.Dir, "99990101-000000-broken"+rowsExt), []byte("{\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for ref, want := range map[string]string{
		first: first, second[len(second)-6:]: second, "/failed": second, "broken": "corrupt", "../x": "no such run",
	} {
		rows, err := e.Log.FindRun(ref)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && rows[0].RunID != want {
			t.Errorf("FindRun(%q) = %v, error = %v; want %s", ref, rows, err, want)
		}
	}
}

func TestParsePlan(t *testing.T) {
	const plan = `[{"path":"s:/a","args":{"n":12345678901234567890,"s":"x"},"timeout_seconds":1.5},{"path":"s:/b"}]`
	tasks := must(ParsePlan([]byte(plan), time.Hour))
	if tasks[0].Args["n"] != "12345678901234567890" || tasks[0].Args["s"] != "x" ||
		tasks[0].Timeout != 1500*time.Millisecond || tasks[1].Timeout != time.Hour {
		t.Errorf("ParsePlan = %+v, want Args n=12345678901234567890 and s=x, and timeouts 1.5s and 1h", tasks)
	}
	for _, bad := range []string{
		``, `{}`, `[{}]`, `[{"path":"a","arg":{}}]`, `[{"path":"a","timeout_seconds":-1}]`, `[] []`,
	} {
		if _, err := ParsePlan([]byte(bad), 0); err == nil {
			t.Errorf("ParsePlan(%s) error = nil, want non-nil", bad)
		}
	}
}

// BenchmarkLongestRun measures the log overhead for MaxTasks tasks that end immediately.
func BenchmarkLongestRun(b *testing.B) {
	batch := newBatch(strings.Repeat("ok ", MaxTasks))
	for b.Loop() {
		must(newEngine(b, &fakeRunner{}).RunBatch(b.Context(), batch))
	}
}
