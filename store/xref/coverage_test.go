package xref

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/store"
	"nbscout/store/internal/storetest"
)

func formatGaps(t *testing.T, s *store.Snapshot, request CoverageRequest) string {
	t.Helper()
	coverage, err := NewReader(s).ComputeCoverage(t.Context(), request)
	storetest.Must(t, err)
	var gaps []string
	for _, gap := range coverage.Gaps {
		gaps = append(gaps, fmt.Sprintf("%s=%s:%s", gap.Kind, gap.Source, gap.Path))
	}
	return strings.Join(gaps, " ")
}

func TestCoverageReportsEveryKindOfSyncGap(t *testing.T) {
	t.Parallel()
	_, w := buildIndex(t, newDatabricksNotebook("a:/old", "x"), newDatabricksNotebook("a:/latin", "x"),
		newDatabricksNotebook("a:/part", "x"))
	w.SetState("a", &store.SourceState{
		Synced: time.Now(), Incomplete: true, CodeFiles: 2, JobsError: "denied",
		Skipped: []store.Skip{
			{Path: "/bad"}, {Path: "/denied", Folder: true}, {Path: "/latin", Indexed: true, Undecoded: true},
			{Path: "/old"}, {Path: "/part", Indexed: true},
		},
	})
	storetest.Must(t, w.FinishSync(t.Context()))
	request := CoverageRequest{Topics: TopicCalls, ConfiguredSources: []string{"a", "b"}}
	actual := formatGaps(t, w.OpenSnapshot(t), request)
	expected := "never_synced=b: incomplete_sync=a: unlisted_directory=a:/denied skipped=a:/bad outdated=a:/old " +
		"undecoded=a:/latin partly_read=a:/part unlisted_jobs=a: code_files=a:"
	if actual != expected {
		t.Errorf("gaps = %s, expected %s", actual, expected)
	}
}

func TestCoverageOmitsOnlyGapsThatTheQueryExcludes(t *testing.T) {
	t.Parallel()
	_, w := buildIndex(t,
		newDatabricksNotebook("a:/lib/old", "db = 'x'"), newDatabricksNotebook("a:/app/main", "%run ../lib/old"))
	w.SetState("a", &store.SourceState{
		Synced:  time.Now(),
		Skipped: []store.Skip{{Path: "/etl/all.dbc"}, {Path: "/lib/old"}, {Path: "/team", Folder: true}},
	})
	storetest.Must(t, w.FinishSync(t.Context()))
	s := w.OpenSnapshot(t)
	const directory, archive, included = "unlisted_directory=a:/team ", "skipped=a:/etl/all.dbc ", "outdated=a:/lib/old"
	for text, expected := range map[string]string{
		"source:b":                  "",
		"-source:a":                 "",
		"source:b | orders":         directory + archive + included,
		"lang:sql modified:7d":      directory + archive + included,
		"folder:/app":               included,
		"folder:/etl":               archive + included,
		"folder:/etl/all.dbc/inner": archive + included,
		"folder:/team/ann":          directory + included,
		"folder:/Workspace/team/x":  directory + included,
		"folder:/t*/ann":            directory + archive + included,
		"-folder:/team":             archive + included,
		"-folder:/team/ann":         directory + archive + included,
		"-path:etl":                 directory + included,
		"path:report":               directory + archive + included,
	} {
		actual := formatGaps(t, s, CoverageRequest{Topics: TopicAccesses, Query: storetest.ParseQuery(t, text)})
		if actual != expected {
			t.Errorf("query %q: gaps = %q, expected %q", text, actual, expected)
		}
	}
}

// replaceVariable sets *variable to value until the test ends.
func replaceVariable[T any](t *testing.T, variable *T, value T) {
	original := *variable
	*variable = value
	t.Cleanup(func() { *variable = original })
}

// This test replaces package variables, so it must not call t.Parallel.
func TestAnalysisPanicAffectsOnlyItsNotebook(t *testing.T) {
	replaceVariable(t, &extractFacts, func(lang, text string) refs.Facts {
		if strings.Contains(text, "parser_bug") {
			panic(text)
		}
		return refs.ExtractFacts(lang, text)
	})
	replaceVariable(t, &findSecrets, func(text string) []secrets.Finding {
		if strings.Contains(text, "scanner_bug") {
			_ = text[len(text)]
		}
		return secrets.FindSecrets(text)
	})
	replaceVariable(t, &resolveScript, func(script *refs.Script) ([]refs.Mention, []refs.Call, refs.Limit) {
		if len(script.Cells) == 3 {
			panic("injected panic in the interpreter")
		}
		return script.ResolveReferences()
	})
	for name, save := range map[string]func(*storetest.Writer) error{
		"sync": func(w *storetest.Writer) error { return w.FinishSync(t.Context()) },
		"read": func(w *storetest.Writer) error { return w.Commit(t.Context()) }, // leaves the derived files stale
	} {
		w, token := storetest.OpenWriter(t, t.TempDir(), Index{}), generateFakeToken(1)
		for address, cells := range map[string][]string{
			"a:/parser":      {"parser_bug = '" + token + "'", "spark.table('orders')"},
			"a:/scanner":     {"scanner_bug"},
			"a:/interpreter": {"1", "2", "3"},
			"a:/valid":       {"spark.table('orders')"},
		} {
			storetest.Must(t, w.Put(newDatabricksNotebook(address, cells...), store.Origin{}))
		}
		w.SetState("a", &store.SourceState{Synced: time.Now()})
		storetest.Must(t, save(w))
		s := w.OpenSnapshot(t)
		expected := "analysis_failed=a:/interpreter analysis_failed=a:/parser analysis_failed=a:/scanner"
		actual := formatGaps(t, s, CoverageRequest{Topics: TopicSecrets})
		if actual != expected {
			t.Errorf("case %s: gaps = %s, expected %s", name, actual, expected)
		}
		uses, err := NewReader(s).FindUses(t.Context(), UsesOptions{Name: "orders"})
		storetest.Must(t, err)
		leaks, err := NewReader(s).ListSecrets(t.Context(), nil)
		storetest.Must(t, err)
		gaps, err := NewReader(s).ListAnalysisGaps(t.Context())
		storetest.Must(t, err)
		if len(uses.Found) != 2 || len(leaks) != 1 || strings.Contains(fmt.Sprint(gaps), token) {
			t.Errorf("case %s: use count = %d, secret count = %d; expected 2, 1 and no secret in a gap reason",
				name, len(uses.Found), len(leaks))
		}
	}
}

func TestCoverageReportsAnalysisLimit(t *testing.T) {
	t.Parallel()
	longLoop := "for t in [" + strings.Repeat("'t', ", 300) + "]:\n  spark.table(t)"
	_, w := buildIndex(t, newDatabricksNotebook("a:/long", longLoop))
	w.SetState("a", &store.SourceState{Synced: time.Now()})
	storetest.Must(t, w.FinishSync(t.Context()))
	s := w.OpenSnapshot(t)
	for topic, expected := range map[Topic]string{TopicAccesses: "analysis_limited=a:/long", TopicSecrets: ""} {
		actual := formatGaps(t, s, CoverageRequest{Topics: topic})
		if actual != expected {
			t.Errorf("topic %d: gaps = %q, expected %q", topic, actual, expected)
		}
	}
}
