package xref

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/internal/column"
	"nbscout/store/internal/segment"
	"nbscout/store/internal/storetest"
	"nbscout/store/query"
)

// newDatabricksNotebook returns a Databricks notebook in which a cell that starts with %run is a call.
func newDatabricksNotebook(address string, texts ...string) *notebook.Notebook {
	nb := storetest.NewNotebook(address, texts...)
	nb.Platform = notebook.Databricks
	for i, text := range texts {
		if strings.HasPrefix(text, "%run") {
			nb.Cells[i].Lang = notebook.Run
		}
	}
	return nb
}

func generateFakeToken(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 1))
	return fmt.Sprintf("dapi%016x%016x", r.Uint64(), r.Uint64())
}

// A referenceModel is the reference implementation of the index: it resolves every notebook for each query.
type referenceModel struct {
	notebooks map[notebook.Address]*notebook.Notebook
	gone      map[notebook.Address]bool
	mounts    []string
}

func (m *referenceModel) listHits(t *query.Term) (hits []string) {
	all := slices.SortedFunc(maps.Values(m.notebooks), func(a, b *notebook.Notebook) int {
		return a.Address().Compare(b.Address())
	})
	var listings, live []refs.Listing
	var scripts []*refs.Script
	for i, nb := range all {
		listings, scripts = append(listings, refs.NewListing(uint32(i+1), nb)), append(scripts, refs.NewScript(nb))
		if !m.gone[nb.Address()] {
			live = append(live, listings[i])
		}
	}
	findByKey := func(key string) []refs.Listing {
		return slices.DeleteFunc(slices.Clone(live), func(l refs.Listing) bool { return !slices.Contains(l.ListKeys(), key) })
	}
	findInFolder := func(key string, folder notebook.Address) []refs.Listing {
		return slices.DeleteFunc(findByKey(key), func(l refs.Listing) bool {
			return segment.GetFolder(l.Path) != folder.Path
		})
	}
	directory := refs.Directory{
		ListByKey:    findByKey,
		ListInFolder: findInFolder,
		ListMounts:   func(string) []string { return m.mounts },
	}
	for i, script := range scripts {
		script.Number = listings[i].Number
		script.ResolveCallee = func(target string) *refs.Script {
			if to, outcome := directory.ResolveCall(listings[i], refs.Call{Target: target}); outcome.IsResolved() {
				return scripts[to.Number-1]
			}
			return nil
		}
	}
	for _, l := range live {
		mentions, calls, _ := scripts[l.Number-1].ResolveReferences()
		for i, c := range all[l.Number-1].Cells {
			mentioned := slices.ContainsFunc(mentions, func(m refs.Mention) bool {
				return m.Cell == i+1 && isMatchingMention(m, t)
			})
			called := slices.ContainsFunc(calls, func(c refs.Call) bool {
				to, _ := directory.ResolveCall(l, c)
				return c.Cell == i+1 && t.Field == query.Calls &&
					(refs.HasPathSuffix(c.Target, t.Value) || refs.HasPathSuffix(to.Path, t.Value))
			})
			if (mentioned || called || t.Field == query.Has && len(secrets.FindSecrets(c.Text)) > 0) != t.Not {
				hits = append(hits, fmt.Sprintf("%s#%d", l.Address, i+1))
			}
		}
	}
	return hits
}

func isMatchingMention(m refs.Mention, t *query.Term) bool {
	table := m.Kind == refs.Table && refs.MatchTable(m.Name, t.Value) == refs.Matches
	storage := m.Kind != refs.Table && refs.MatchStorage(m.Name, t.Value)
	either := table || storage && refs.IsPathLike(t.Value)
	return map[query.Field]bool{
		query.Table:   table,
		query.Storage: storage,
		query.Reads:   either && m.Access == refs.Read,
		query.Writes:  either && m.Access == refs.Write,
	}[t.Field]
}

// applyRandomChange makes one random change to the model and the index.
func (m *referenceModel) applyRandomChange(t *testing.T, r *rand.Rand, w *storetest.Writer) {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	pickName := func() string { return pick("setup", "config", "load") }
	address := notebook.Address{
		Source: pick("a", "a", "b"),
		Path:   path.Join(pick("/", "/etl", "/lib"), pickName()) + pick("", "", ".py"),
	}
	_, isIndexed := m.notebooks[address]
	switch {
	case r.IntN(12) == 0:
		m.mounts = strings.Fields(pick("", "/Repos/x", "/Repos/x/etl"))
		w.SetState("a", &store.SourceState{Mounts: m.mounts})
		w.SetState("b", &store.SourceState{Mounts: m.mounts})
	case isIndexed && r.IntN(4) == 0:
		w.Delete(address)
		delete(m.notebooks, address)
	case isIndexed && r.IntN(3) == 0:
		m.gone[address] = !m.gone[address]
		w.SetGone(address, m.gone[address])
	default:
		cells := make([]string, 1+r.IntN(4))
		for i := range cells {
			target := pick("./", "../lib/", "/etl/", "/Repos/x/", "/Repos/x/etl/") + pickName()
			cells[i] = pick("%run "+target, "%run "+target, "dbutils.notebook.run('"+target+"')",
				"db = '"+pick("sales", "crm")+"'", "spark.table(f'{db}.orders')",
				"def save(t): df.write.saveAsTable(db + '.' + t)", "save('"+pick("orders", "Orders_tmp")+"')",
				"df.write.csv(f'/mnt/{db}/orders')", "token = '"+generateFakeToken(r.Uint64N(2))+"'")
		}
		m.notebooks[address], m.gone[address] = newDatabricksNotebook(address.String(), cells...), false
		storetest.Must(t, w.Put(m.notebooks[address], store.Origin{}))
	}
}

func TestReferenceFiltersMatchFullScan(t *testing.T) {
	t.Parallel()
	queries := strings.Fields(`table:orders table:sales.orders table:crm.ORDERS reads:orders writes:orders
		writes:crm.orders_tmp writes:/mnt/crm storage:mnt/sales storage:db calls:setup calls:lib/config
		calls:etl/load.py has:secret -table:orders`)
	matchedCases := map[string]bool{}
	for seed := range uint64(3) {
		r, w := rand.New(rand.NewPCG(seed, 7)), storetest.OpenWriter(t, t.TempDir(), Index{})
		m := &referenceModel{notebooks: map[notebook.Address]*notebook.Notebook{}, gone: map[notebook.Address]bool{}}
		// The additional notebooks keep a change below the patch size limit.
		for i := range 60 * seed {
			nb := newDatabricksNotebook(fmt.Sprint("c:/other", i), "spark.table('crm.orders')")
			m.notebooks[nb.Address()] = nb
			storetest.Must(t, w.Put(nb, store.Origin{}))
		}
		for round := range 25 {
			for range 1 + r.IntN(3) + 12*(1-min(round, 1)) {
				m.applyRandomChange(t, r, w)
			}
			// After Commit without FinishSync, the reader updates the references in memory.
			if round%3 == 1 {
				storetest.Must(t, w.Commit(t.Context()))
			} else {
				storetest.Must(t, w.FinishSync(t.Context()))
			}
			s := w.OpenSnapshot(t)
			for _, text := range queries {
				got := storetest.FormatHits(t, s, text)
				want := strings.Join(m.listHits(&storetest.ParseQuery(t, text).Clauses[0][0]), " ")
				if got != want {
					t.Fatalf("seed %d, round %d: hits for query %s:\n got %s\nwant %s", seed, round, text, got, want)
				}
				matchedCases[text] = matchedCases[text] || got != ""
			}
			checkReferencesEqualRebuild(t, s)
			matchedCases["a patch"] = matchedCases["a patch"] || getStoredColumns(s).Base != nil
		}
	}
	for text, hasMatched := range matchedCases {
		if !hasMatched && text != "storage:db" { // a placeholder's label is not part of the path
			t.Errorf("query %q had no hits in any round, want at least one hit", text)
		}
	}
}

func checkReferencesEqualRebuild(t *testing.T, s *store.Snapshot) {
	t.Helper()
	storetest.Must(t, s.View().Read(func() error {
		updated, err := s.View().LoadColumns(t.Context(), Index{})
		storetest.Must(t, err)
		compacted, err := updateReferences(t.Context(), NewReader(s), updated)
		storetest.Must(t, err)
		rebuilt, err := updateReferences(t.Context(), NewReader(s), nil)
		for name, data := range rebuilt {
			if !bytes.Equal(data, compacted[name]) {
				t.Fatalf("column %q after an incremental update = %.64x, expected %.64x", name, compacted[name], data)
			}
		}
		liveIDs := bitset.Subtract(s.View().NewIDSet(rebuilt["held"]), s.View().CollectGoneIDs())
		got := NewReader(s).readReferences(updated).countUnresolvedAccesses(0, liveIDs)
		want := NewReader(s).readReferences(column.NewSetInMemory(rebuilt)).countUnresolvedAccesses(0, liveIDs)
		if got != want {
			t.Fatalf("unresolved counts = %+v, want %+v as in a rebuild", got, want)
		}
		return err
	}))
}

func TestEraseDeletesNamesOfRemovedSource(t *testing.T) {
	t.Parallel()
	notebooks := []*notebook.Notebook{newDatabricksNotebook("a:/x", "spark.table('payroll.salaries')")}
	for i := range 2 * store.PatchDivisor {
		notebooks = append(notebooks, newDatabricksNotebook(fmt.Sprint("b:/x", i), "spark.table('t')"))
	}
	s, w := buildIndex(t, notebooks...)
	basePath := getStoredColumns(s).Path
	w.RemoveSource("a")
	storetest.Must(t, w.FinishSync(t.Context()))
	base := getStoredColumns(w.OpenSnapshot(t)).Base
	if base == nil || base.Path != basePath {
		t.Errorf("Base after RemoveSource = %+v, expected Path %s", base, basePath)
	}
	storetest.Must(t, w.EraseSupersededText(t.Context()))
	if storetest.ContainsText(t, w.Dir, "salaries") {
		t.Errorf("directory %s contains %q after EraseSuperseded, expected no occurrence", w.Dir, "salaries")
	}
}

func TestUsesReportsPossibleMatchesAndCoverage(t *testing.T) {
	t.Parallel()
	s, _ := buildIndex(t,
		newDatabricksNotebook("a:/sure",
			"spark.table('main.sales.orders')", "spark.table(f'{c}.{d}.orders')", "spark.table('sales.orders_tmp')"),
		newDatabricksNotebook("a:/bare", "spark.table('orders')", "spark.table('crm.orders')"),
		newDatabricksNotebook("a:/listed", "names = load('orders')", "spark.table(names[0])"),
		newDatabricksNotebook("a:/blind", "spark.table(name)", "%run ./lost"),
		newDatabricksNotebook("a:/prose", "# orders are late"))
	uses, err := NewReader(s).FindUses(t.Context(), UsesOptions{Name: "sales.orders"})
	storetest.Must(t, err)
	formatUses := func(uses []Use) (s string) {
		for _, u := range uses {
			s += fmt.Sprintf("%s#%d ", u.Notebook.Path, u.Cell)
		}
		return s
	}
	coverage, err := NewReader(s).ComputeCoverage(t.Context(), CoverageRequest{Topics: TopicAccesses, Uses: uses})
	storetest.Must(t, err)
	got := fmt.Sprint(formatUses(uses.Found), "| ", formatUses(uses.Possible), "| ",
		coverage.TextMatches, coverage.Unresolved)
	if want := "/sure#1 /sure#2 | /bare#1 | 2 {2 2 0 1 0}"; got != want {
		t.Errorf("Found | Possible | TextMatches Unresolved = %s, want %s", got, want)
	}
}

func TestUsesReportsDBFSAliasesAsPossibleMatches(t *testing.T) {
	t.Parallel()
	s, _ := buildIndex(t, newDatabricksNotebook("a:/x", "spark.read.csv('dbfs:/mnt/raw/a')"),
		newDatabricksNotebook("a:/y",
			"open('/dbfs/mnt/raw/b')", "spark.read.csv('/mnt/raw/c')", "spark.read.csv('/mnt/gold')"))
	uses, err := NewReader(s).FindUses(t.Context(), UsesOptions{Name: "dbfs:/mnt/raw"})
	storetest.Must(t, err)
	if len(uses.Found) != 1 || len(uses.Possible) != 2 {
		t.Errorf("uses = %+v, want 1 definite and 2 possible matches", uses)
	}
}

func TestCallTreesMarkCyclesAndIncludeJobs(t *testing.T) {
	t.Parallel()
	_, w := buildIndex(t,
		newDatabricksNotebook("a:/main",
			"%run ./one", "%run ./two", "dbutils.notebook.run(step)", "df.write.saveAsTable(name)"),
		newDatabricksNotebook("a:/one", "%run ./two", "dbutils.widgets.text('env', 'dev')"),
		newDatabricksNotebook("a:/two", "%run ./main", "df.write.saveAsTable('t')"), newDatabricksNotebook("a:/child"))
	w.SetState("a", &store.SourceState{Jobs: []notebook.Job{
		{Platform: notebook.Databricks, ID: "1", Name: "inner", Steps: []notebook.Step{
			{Kind: notebook.NotebookByPath, Target: "/main", Args: []string{"child", "prod"}},
		}},
		{Platform: notebook.Databricks, ID: "2", Name: "outer", Steps: []notebook.Step{
			{Kind: notebook.PipelineByID, Target: "1"},
		}},
	}})
	storetest.Must(t, w.FinishSync(t.Context()))
	s := w.OpenSnapshot(t)
	findNotebook := func(path string) store.Info {
		info, err := s.LookupAddress(notebook.Address{Source: "a", Path: path})
		storetest.Must(t, err)
		return info
	}
	for _, c := range []struct {
		root    string
		reverse bool
		want    string
	}{
		{"/main", false, "1 a:/one, 2 a:/two, 3 a:/main cycle, 1 a:/two again, 1 , "},
		{"/child", true, "1 a:job/inner, 2 a:job/outer, "},
	} {
		trees, err := NewReader(s).BuildCallTrees(t.Context(), []store.Info{findNotebook(c.root)}, c.reverse)
		storetest.Must(t, err)
		got := ""
		for _, l := range trees[0] {
			got += fmt.Sprintf("%d %s", l.Depth, l.GetChild(c.reverse))
			if l.Cycle {
				got += " cycle"
			}
			if l.Repeated {
				got += " again"
			}
			got += ", "
		}
		if got != c.want {
			t.Errorf("call tree of root %s = %q, want %q", c.root, got, c.want)
		}
	}
	effects, err := NewReader(s).ComputeEffects(t.Context(), findNotebook("/main").ID)
	storetest.Must(t, err)
	if len(effects.Writes) != 1 || effects.Writes[0].Notebook.Path != "/two" || effects.Unresolved != 2 ||
		fmt.Sprint(effects.Params) != "[{env dev}]" {
		t.Errorf("effects = %+v, want 1 write in /two, 2 unresolved and parameter env=dev", effects)
	}
}

func TestSecretsAreGroupedByValue(t *testing.T) {
	t.Parallel()
	repeatedToken, singleToken := generateFakeToken(1), generateFakeToken(2)
	s, _ := buildIndex(t,
		newDatabricksNotebook("a:/x", "t = '"+singleToken+"'", "# "+repeatedToken+" "+repeatedToken),
		newDatabricksNotebook("b:/y", "get(token='"+repeatedToken+"')"))
	leaks, err := NewReader(s).ListSecrets(t.Context(), nil)
	storetest.Must(t, err)
	if len(leaks) != 2 || len(leaks[0].Copies) != 2 || leaks[0].Copies[0].Cell != 2 ||
		leaks[0].Masked != "dapi********" || len(leaks[1].Copies) != 1 {
		t.Errorf("ListSecrets() = %+v, want a masked token with 2 copies from cell 2, and a secret with 1 copy", leaks)
	}
}

func getStoredColumns(s *store.Snapshot) *column.Set {
	set, _ := s.View().GetStoredColumns(Index{})
	return set
}

// The classes are stored, so they must not change when the refs.Kind values change.
func TestEachMentionKindHasAFixedClass(t *testing.T) {
	t.Parallel()
	for kind, want := range map[refs.Kind]class{refs.Table: 1, refs.Path: 2, refs.Client: 3, refs.Setting: 4} {
		got := classByKind[kind]
		if got != want || got.getKind() != kind {
			t.Errorf("classByKind[%v] = %d, getKind() = %v; want class %d and the same kind", kind, got, got.getKind(), want)
		}
	}
}
