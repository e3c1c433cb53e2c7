package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/xref"
)

// A Preview lists the effects of a batch according to the index, for confirmation. It has no argument values.
type Preview struct {
	Target   string
	Steps    []Step
	Warnings []PreflightWarning
}

// A Step is one task of a Preview.
type Step struct {
	Index   int      `json:"child_index"`
	Source  string   `json:"source"`
	Path    string   `json:"notebook_path"`
	Args    []string `json:"args,omitzero"`       // the argument names
	Words   int      `json:"parameters,omitzero"` // the count of arguments after --
	Timeout float64  `json:"timeout_seconds,omitzero"`
	Writes  []Write  `json:"writes,omitzero"`
	Notes   []string `json:"notes,omitzero"` // other code that the step runs, and reasons why Writes may be incomplete

	declaredParameters []string // the parameters that the step's notebooks declare
	hasUnindexedCode   bool     // the step runs code whose current version is not in the index
}

// A Write is a table or storage path that a step writes.
type Write struct {
	Kind    string `json:"kind"` // "table" or "storage"
	Name    string `json:"name"`
	Dynamic bool   `json:"dynamic,omitzero"` // part of Name is computed at run time
	Via     string `json:"via,omitzero"`     // the callee that performs the write; empty if the step performs it directly
}

const tableKind = "table"

// BuildPreview returns the effects of a checked batch according to snap.
func (b *Batch) BuildPreview(ctx context.Context, snap *store.Snapshot, runner Runner) (Preview, error) {
	p := Preview{Target: runner.DescribeTarget()}
	var indexed [][]store.Info // the indexed notebooks of each step
	for i, task := range b.Tasks {
		step := Step{
			Index: i, Source: b.Source, Path: task.Path, Args: slices.Sorted(maps.Keys(task.Args)), Words: len(task.Words),
			Timeout: task.Timeout.Seconds(),
		}
		infos, err := step.loadEffects(ctx, snap, task)
		if err != nil {
			return p, err
		}
		p.Steps, indexed = append(p.Steps, step), append(indexed, infos)
	}
	copies, err := findCloneWarnings(ctx, snap, indexed)
	p.Warnings = slices.Concat(copies, findSharedWriteWarnings(p.Steps), findUndeclaredArgWarnings(p.Steps))
	return p, err
}

// loadEffects sets s.Writes and s.Notes, and returns the step's indexed notebooks.
func (s *Step) loadEffects(ctx context.Context, snap *store.Snapshot, task Task) (infos []store.Info, err error) {
	paths, unresolved := task.Notebooks, 0
	if task.IsNotebook() {
		paths = []string{task.Path}
	}
	for _, p := range paths {
		if !task.IsNotebook() {
			s.Notes = append(s.Notes, "runs "+p)
		}
		info, err := snap.LookupAddress(notebook.Address{Source: s.Source, Path: p})
		if errors.Is(err, store.ErrNotFound) {
			s.Notes, s.hasUnindexedCode = append(s.Notes, "not in the index, so what it writes is unknown"), true
			continue
		} else if err != nil {
			return nil, err
		}
		if changed, err := task.differsFromIndex(snap, info); err != nil {
			return nil, err
		} else if changed {
			s.Notes = append(s.Notes, "changed since the last sync, so these writes may be out of date")
			s.hasUnindexedCode = true
		}
		effects, err := xref.NewReader(snap).ComputeEffects(ctx, info.ID)
		if err != nil {
			return nil, err
		}
		s.addWrites(effects.Writes)
		for _, param := range effects.Params {
			s.declaredParameters = append(s.declaredParameters, param.Name)
		}
		infos, unresolved = append(infos, info), unresolved+effects.Unresolved
	}
	for _, other := range task.Others {
		s.Notes, s.hasUnindexedCode = append(s.Notes, "runs "+other+", whose writes are unknown"), true
	}
	if unresolved > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d of its writes or calls could not be resolved", unresolved))
	}
	return infos, nil
}

// differsFromIndex reports whether Runner.Check found the notebook to differ from its copy in the index.
func (t Task) differsFromIndex(snap *store.Snapshot, info store.Info) (bool, error) {
	if t.Current == nil {
		return !info.Modified.IsZero() && t.Modified.Truncate(time.Second).After(info.Modified), nil
	}
	indexed, err := snap.ReadNotebook(info.ID)
	if err != nil {
		return false, err
	}
	return !slices.EqualFunc(indexed.Cells, t.Current.Cells, func(a, b notebook.Cell) bool {
		return a.Text == b.Text && a.Disabled == b.Disabled
	}), nil
}

func (s *Step) addWrites(uses []xref.Use) {
	for _, use := range uses {
		w := Write{Kind: "storage", Name: use.Name, Dynamic: use.Dynamic}
		if use.Kind == refs.Table {
			w.Kind = tableKind
		}
		if use.Notebook.Path != s.Path {
			w.Via = use.Notebook.Path
		}
		if !slices.ContainsFunc(s.Writes, func(seen Write) bool { return seen.Kind == w.Kind && seen.Name == w.Name }) {
			s.Writes = append(s.Writes, w)
		}
	}
}
