package sources

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"nbscout/crawl"
	"nbscout/home"
	"nbscout/notebook/format"
	"nbscout/store"
)

// An AddRequest adds a source, or changes an existing one. Nil or empty settings keep their current values.
type AddRequest struct {
	Spec        string // a file or directory, databricks:PROFILE, zeppelin:URL or synapse:WORKSPACE
	AllProfiles bool   // adds each workspace in the Databricks CLI's config instead of Spec
	Name        string
	Rebind      bool // allows changing the location or identity of an existing source

	Folders, Exclude, Mounts []string // a list of one empty string clears the setting
	Permissions              *bool
	User                     string
	Encoding                 *format.Encoding // the encoding of the files that are not valid UTF-8

	// Confirm is called before a change that erases notebooks or removes an exclude pattern.
	// If it is nil, such a change is rejected.
	Confirm func(Change) error
	// Notice, if not nil, is called for each omitted profile, and if the source already exists.
	Notice func(string)

	SyncOptions // Parallel and Rate are saved with the source
}

// A Change is the old and new settings of a source.
type Change struct {
	Old, New home.Source
	Dropped  []store.Info // the notebooks that would be erased
}

// A pendingSource is a source whose access has been verified, and that is not yet saved.
type pendingSource struct {
	home.Source
	client crawl.Source
	old    *home.Source // the config entry that it replaces, or nil
}

// hasNewScope reports whether add changes the folders or exclude patterns of an existing source.
func (add *pendingSource) hasNewScope() bool {
	return add.old != nil && (!slices.Equal(add.old.Folders, add.Folders) || !slices.Equal(add.old.Exclude, add.Exclude))
}

// AddSource validates a source, saves it and syncs it. It saves the source only if sign-in succeeds and every requested
// folder exists.
// With AllProfiles, a profile that fails has a report with its error, and the others are added.
func (m *Manager) AddSource(ctx context.Context, req AddRequest) ([]crawl.Report, error) {
	known, err := m.home.ReadSources()
	if err != nil {
		return nil, err
	}
	if req.Notice == nil {
		req.Notice = func(string) {}
	}
	if req.AllProfiles {
		return m.addProfiles(ctx, known, req)
	}
	add, err := prepareSource(ctx, known, req)
	if err == nil {
		err = checkOverlap(known, add.Source)
	}
	if err == nil && add.old != nil {
		err = m.confirmChange(add, req)
	}
	if err != nil {
		return nil, err
	}
	return m.saveAndSync(ctx, []*pendingSource{add}, req.SyncOptions)
}

// prepareSource merges req with any existing settings, and verifies access to the source.
func prepareSource(ctx context.Context, known []home.Source, req AddRequest) (*pendingSource, error) {
	given, err := parseSpec(req.Spec)
	if err != nil {
		return nil, err
	}
	given.Name = cmp.Or(req.Name, given.Name)
	add := &pendingSource{Source: given}
	i := home.FindSource(known, given.Name)
	if i >= 0 {
		add.old, add.Source = &known[i], known[i]
		if add.Spec() != given.Spec() && !req.Rebind {
			return nil, fmt.Errorf("source name %s is already in use by %s. "+
				"Pass a different --name, or --rebind if the location of that source has changed", add.Name, add.Spec())
		}
		add.Kind, add.Location = given.Kind, given.Location
	}
	if err := applySettings(&add.Source, req); err != nil {
		return nil, err
	}
	if add.client, err = openClient(ctx, add.Source, req.SyncOptions); err != nil {
		return nil, err
	}
	return add, add.verifyAccess(ctx, req.Rebind)
}

func (add *pendingSource) verifyAccess(ctx context.Context, rebind bool) error {
	if _, ok := add.client.(crawl.PermissionSource); add.Permissions && !ok {
		return fmt.Errorf("--permissions is not supported for a %s source", add.Kind)
	}
	identity, err := add.client.Connect(ctx)
	if err != nil {
		return err
	}
	if err := checkIdentity(add.Source, identity); err != nil && !rebind {
		return err
	}
	add.Identity = identity
	add.Folders = slices.Clone(add.Folders) // add.old shares the array
	for i, folder := range add.Folders {
		if add.Folders[i], err = crawl.ResolveFolder(ctx, add.client, folder); err != nil {
			return fmt.Errorf("%w\nThe config was not modified. --folder is case-sensitive and relative to the source root", err)
		}
	}
	return nil
}

// confirmChange calls req.Confirm if the change erases notebooks or removes an exclude pattern.
func (m *Manager) confirmChange(add *pendingSource, req AddRequest) error {
	snap, err := m.OpenIndex()
	if err != nil {
		return err
	}
	defer snap.Close()
	change := Change{Old: *add.old, New: add.Source}
	if add.hasNewScope() {
		if change.Dropped, err = crawl.ListOutOfScope(snap, newTarget(add.Source, add.client, SyncOptions{})); err != nil {
			return err
		}
	}
	removesExclude := slices.ContainsFunc(add.old.Exclude, func(glob string) bool {
		return !slices.Contains(add.Exclude, glob)
	})
	switch {
	case len(change.Dropped) == 0 && !removesExclude:
		req.Notice("Source " + add.Name + " already exists; unspecified settings are unchanged.")
		return nil
	case req.Confirm == nil:
		return fmt.Errorf("source %s already exists; change it with 'nbscout add'", add.Name)
	}
	return req.Confirm(change)
}

func (m *Manager) saveAndSync(
	ctx context.Context, additions []*pendingSource, opts SyncOptions,
) (reports []crawl.Report, err error) {
	err = m.WithWriter(ctx, opts.OnLockWait, func(w *store.Writer) error {
		all, err := m.home.ReadSources() // reread: the previous lock holder may have changed them
		if err != nil {
			return err
		}
		var sources []home.Source
		var targets []crawl.Target
		erased := make([]int, len(additions))
		for i, add := range additions {
			if all, err = add.mergeIntoSources(all); err != nil {
				return err
			}
			target := newTarget(add.Source, add.client, opts)
			// Erase before saving the config, so that a crash cannot leave excluded notebooks in the index.
			if add.hasNewScope() {
				if erased[i], err = m.eraseOutOfScope(context.WithoutCancel(ctx), w, target); err != nil {
					return err
				}
			}
			sources, targets = append(sources, add.Source), append(targets, target)
			// Ids and versions from the previous workspace are not valid in the new one.
			opts.Full = opts.Full || add.old != nil && (add.old.Identity != add.Identity || add.old.Location != add.Location)
		}
		if err := m.home.SaveSources(all); err != nil {
			return err
		}
		reports, err = m.syncTargets(ctx, w, sources, targets, opts.Options)
		for i := range reports {
			reports[i].Erased += erased[i]
		}
		return err
	})
	return reports, err
}

// mergeIntoSources returns sources with add appended, or replacing the entry of the same name.
func (add *pendingSource) mergeIntoSources(sources []home.Source) ([]home.Source, error) {
	if err := checkOverlap(sources, add.Source); err != nil {
		return nil, err
	}
	i := home.FindSource(sources, add.Name)
	if i < 0 {
		return append(sources, add.Source), nil
	}
	if add.old == nil {
		return nil, fmt.Errorf("another process added source %s concurrently; choose another name with --name", add.Name)
	}
	return slices.Replace(sources, i, i+1, add.Source), nil
}
