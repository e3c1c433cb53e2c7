package crawl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"nbscout/store"
)

// A skip is an error that this sync recorded for a path.
type skip struct {
	store.Skip
	denied bool
	root   bool
}

type skipKind int

const (
	unreadItem skipKind = iota
	subfolder
	rootFolder // a configured root, whose failure always makes the sync incomplete
)

func (p *sourceSync) recordSkip(path string, err error, kind skipKind) {
	p.skips = append(p.skips, skip{
		Path: path, Reason: err.Error(), Folder: kind != unreadItem, IsTransient: !isPermanent(err),
		denied: errors.Is(err, ErrDenied), root: kind == rootFolder,
	})
	if kind == unreadItem {
		p.report.Skipped++
	}
}

// buildUnfinishedState returns the last finished sync's state plus the data needed to resume this sync. Skipped is
// unchanged, because a skip is known only after a finished sync has reported it.
func (p *sourceSync) buildUnfinishedState() *store.SourceState {
	state := *p.indexed.state
	state.Items, state.AddedHashes, state.Mounts = p.notes, p.arrived, p.Mounts
	state.Incomplete, state.Vanished = true, p.indexed.listVanishedPaths()
	return &state
}

// saveCheckpoint adds the state of a running sync to the next commit.
func (p *sourceSync) saveCheckpoint() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirty && !p.finished {
		p.dirty = false
		p.writer.SetState(p.Name, p.buildUnfinishedState())
	}
}

// saveStoppedState records that the sync stopped early.
func (p *sourceSync) saveStoppedState(interrupted bool) {
	state := p.buildUnfinishedState()
	if !interrupted {
		state.Warnings = []string{p.report.Err.Error()}
	}
	p.writer.SetState(p.Name, state)
}

// saveFinalState completes the report and the source state of a finished sync. If signInErr is not nil, denials are
// recorded as transient.
func (p *sourceSync) saveFinalState(signInErr error) {
	old, unlisted := p.indexed.state, collectUnlistedFolders(p.skips)
	maps.DeleteFunc(p.notes, func(address string, _ store.ItemSummary) bool {
		return p.itemByAddress[address] == nil && !unlisted.containsPath(address)
	})
	state := &store.SourceState{
		Synced: time.Now(), Items: p.notes, Mounts: p.Mounts, CodeFiles: p.report.CodeFiles,
		Jobs: p.jobs, JobsError: p.jobsError, Groups: p.groups, Readers: p.collectReaders(),
		Vanished: p.indexed.listVanishedPaths(),
	}
	if p.report.Folders == 0 && len(unlisted) > 0 {
		state.Synced, state.CodeFiles = old.Synced, old.CodeFiles
	}
	for _, address := range slices.Sorted(maps.Keys(p.notes)) {
		for _, job := range p.notes[address].Jobs {
			job.Path = address
			state.Jobs = append(state.Jobs, job)
		}
	}
	p.report.Jobs = len(state.Jobs)

	slices.SortStableFunc(p.skips, func(a, b skip) int { return strings.Compare(a.Path, b.Path) })
	for _, s := range p.skips {
		s.IsTransient = s.IsTransient || s.denied && signInErr != nil
		p.reportSkip(s)
		state.Skipped = append(state.Skipped, s.Skip)
	}
	for _, s := range old.Skipped {
		if !s.IsTransient && unlisted.containsPath(s.Path) && !unlisted[strings.TrimSuffix(s.Path, "/")] &&
			p.scope.containsPath(s.Path) {
			state.Skipped = append(state.Skipped, s)
		}
	}
	slices.SortStableFunc(state.Skipped, func(a, b store.Skip) int { return strings.Compare(a.Path, b.Path) })

	p.addCoverageWarnings()
	p.reportUndecodedNotebooks()
	slices.Sort(p.persistentWarnings)
	state.Incomplete, state.Warnings = p.report.Incomplete, slices.Concat(p.report.Warnings, p.persistentWarnings)
	// A repeated warning stays in status but is omitted from the report, so that cron does not email it on every run.
	for _, warning := range p.persistentWarnings {
		if p.report.Incomplete || !slices.Contains(old.Warnings, warning) {
			p.report.Warnings = append(p.report.Warnings, warning)
		}
	}
	p.writer.SetState(p.Name, state)
}

func (p *sourceSync) reportSkip(s skip) {
	if s.Indexed {
		return
	}
	known := !s.IsTransient && !s.root && p.indexed.hasPermanentSkip(s.Path)
	out := Skip{Path: s.Path, Reason: s.Reason, Transient: s.IsTransient, Known: known}
	if !out.Known || p.opts.Strict {
		p.report.Incomplete = true
	}
	if s.Folder {
		p.report.Unlisted = append(p.report.Unlisted, out)
	} else {
		p.report.Skips = append(p.report.Skips, out)
	}
}

func (p *sourceSync) addCoverageWarnings() {
	if p.report.UnknownReaders > 0 {
		p.addPersistentWarning("The permissions of some notebooks could not be read, so readable-by: leaves them out. " +
			"Reading them may need the right to manage each notebook.")
	}
	for _, e := range p.scope.excludes {
		if !p.matchedExcludes[e.text] && p.report.Folders > 0 {
			p.addPersistentWarning(fmt.Sprintf("The exclude %q matched nothing. Check its spelling: "+
				"it is compared with whole paths, and case matters.", e.text))
		}
	}
}

// collectReaders returns the readers of each address whose permissions this sync read.
func (p *sourceSync) collectReaders() map[string][]string {
	if !p.Permissions {
		return nil
	}
	readers := map[string][]string{}
	for address, it := range p.itemByAddress {
		if it.readers != nil {
			readers[address] = it.readers
		}
	}
	return readers
}
