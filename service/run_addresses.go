package service

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"nbscout/crawl/databricks"
	"nbscout/home"
	"nbscout/notebook"
	"nbscout/run"
	"nbscout/service/sources"
	"nbscout/store"
)

// PrepareRun validates batch against its platform, and returns a preview of its effects. It starts no run.
// A notebook's Path may be an address or URL; it is replaced with a path in the batch's Source.
func (s *Snapshot) PrepareRun(
	ctx context.Context, batch *run.Batch, compute run.Compute, opts sources.SyncOptions,
) (run.Runner, run.Preview, error) {
	if err := s.resolveBatchAddresses(batch); err != nil {
		return nil, run.Preview{}, err
	}
	runner, err := s.service.sources.NewRunner(ctx, batch.Source, compute, opts)
	if err == nil {
		err = batch.CheckTasks(ctx, runner)
	}
	if err != nil {
		return nil, run.Preview{}, err
	}
	preview, err := batch.BuildPreview(ctx, s.index, runner)
	return runner, preview, err
}

func (s *Snapshot) resolveBatchAddresses(batch *run.Batch) error {
	if len(batch.Tasks) > run.MaxTasks {
		return fmt.Errorf("the batch has %d notebooks, expected at most %d; split the list", len(batch.Tasks), run.MaxTasks)
	}
	addresses, names := make([]notebook.Address, len(batch.Tasks)), []string{batch.Source}
	for i, task := range batch.Tasks {
		if task.IsNotebook() {
			var err error
			if addresses[i], err = s.parseFullAddress(batch.Source, task.Path); err != nil {
				return err
			}
			names = append(names, addresses[i].Source)
		}
	}
	sources, err := s.service.home.SelectSources(slices.DeleteFunc(names, func(name string) bool { return name == "" })...)
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return fmt.Errorf("the notebooks of a run must belong to one source, but belong to %s; "+
			"restrict the search with source:NAME", strings.Join(home.ListNames(sources), ", "))
	}
	batch.Source = sources[0].Name
	for i, address := range addresses {
		task := &batch.Tasks[i]
		if task.IsNotebook() {
			if task.Path, task.ID, err = s.findListedPath(sources[0], address.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// findListedPath returns the path of a notebook as its source lists it, and its id if it is in the index.
// Among Zeppelin notes of one name, the id identifies the one at this address.
func (s *Snapshot) findListedPath(source home.Source, p string) (listed, id string, err error) {
	candidates := []string{p}
	if source.Kind == home.Databricks { // try p unchanged first, since a top-level folder may be named Workspace
		candidates = []string{path.Clean(p), databricks.CleanPath(path.Clean(p))}
	}
	for _, listed = range candidates {
		info, err := s.index.LookupAddress(notebook.Address{Source: source.Name, Path: listed})
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return "", "", err
		}
		header, err := s.index.ReadHeader(info.ID)
		if err != nil {
			return "", "", err
		}
		return listed, header.ID, nil
	}
	return s.findEquivalentPath(notebook.Address{Source: source.Name, Path: listed})
}

// findEquivalentPath is findListedPath for an address that may be indexed in another Unicode normalization form.
func (s *Snapshot) findEquivalentPath(address notebook.Address) (listed, id string, err error) {
	all, err := s.index.ListNotebooks(address.Source)
	normalized := notebook.Normalize(address.Path)
	found := slices.DeleteFunc(all, func(info store.Info) bool { return notebook.Normalize(info.Path) != normalized })
	if err != nil || len(found) == 0 {
		return address.Path, "", err
	}
	if found, err = requireUniqueMatch(address.String(), found); err != nil {
		return "", "", err
	}
	header, err := s.index.ReadHeader(found[0].ID)
	if err != nil {
		return "", "", err
	}
	return found[0].Path, header.ID, nil
}

// parseFullAddress rejects a path suffix, unlike other commands, because a wrong match would run the wrong notebook.
func (s *Snapshot) parseFullAddress(source, ref string) (notebook.Address, error) {
	if address, ok := notebook.ParseAddress(ref); ok {
		return address, nil
	}
	if source != "" && path.IsAbs(ref) {
		return notebook.Address{Source: source, Path: ref}, nil
	}
	found, err := s.Notebooks().ResolveInIndex(ref)
	switch {
	case isLink(ref) && err != nil:
		return notebook.Address{}, err
	case isLink(ref):
		return found[0].Address, nil
	case err == nil && len(found) == 1:
		return notebook.Address{}, fmt.Errorf("%s: only a full address or URL can be run; did you mean %s?", ref,
			found[0].Address)
	}
	return notebook.Address{}, errors.New(ref +
		": only a full address (SOURCE:/PATH) or URL can be run; list addresses with: nbscout search -l QUERY")
}
