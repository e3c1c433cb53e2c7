package refs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"nbscout/notebook"
)

// A Listing is the metadata by which a Directory identifies a notebook, or a job that runs one.
type Listing struct {
	Number uint32 // an identifier assigned by the caller; never 0 for a notebook
	notebook.Address
	Name, Platform, ID string
	Checkout           bool // Path is a file path, not a workspace path
}

// NewListing returns the Listing for nb. It does not read nb.Cells.
func NewListing(number uint32, nb *notebook.Notebook) Listing {
	return Listing{
		Number: number, Address: nb.Address(), Name: nb.Name, Platform: nb.Platform, ID: nb.ID, Checkout: nb.URL == "",
	}
}

// ListKeys returns the lookup keys under which a Directory indexes l.
func (l Listing) ListKeys() []string {
	keys := []string{ComputeKey(l.Path), ComputeKey(l.Name)}
	if l.ID != "" && (l.Platform == notebook.Zeppelin || l.Platform == notebook.Fabric) {
		keys = append(keys, ComputeKey(l.ID))
	}
	return slices.Compact(keys)
}

// ComputeKey returns the lookup key of target: its last path component, case-folded and without extensions.
// A call's resolution can change only when a notebook with the key of its target is added or removed.
func ComputeKey(target string) string {
	key := path.Base(target)
	for longer := ""; longer != key; {
		longer, key = key, notebook.TrimExt(key)
	}
	return notebook.FoldName(key)
}

// An Outcome is the result of resolving a call's target.
type Outcome uint8

// The values of Outcome.
const (
	Found     Outcome = iota
	Guessed           // the target was resolved by a heuristic, not by the platform's resolution rule
	Missing           // no indexed notebook matches the target
	Ambiguous         // several notebooks match the target equally
	Variable          // the target is unknown until run time
	CodeFile          // the target of IPython's %run is a script file, not a notebook
)

func (o Outcome) String() string {
	return [...]string{"found", "guessed", "missing", "ambiguous", "variable", "code file"}[o]
}

// IsResolved reports whether o is Found or Guessed.
func (o Outcome) IsResolved() bool { return o <= Guessed }

// A Directory resolves call targets to notebooks by the rules of each platform.
type Directory struct {
	// ListByKey returns a superset of the notebooks with key. Directory does not modify the result.
	ListByKey func(key string) []Listing
	// ListInFolder returns a superset of the notebooks with key in folder, whose path ends in a slash.
	ListInFolder func(key string, folder notebook.Address) []Listing
	// ListMounts returns the workspace folders at which a checkout is deployed.
	ListMounts func(source string) []string
}

// ResolveCall resolves the target of c, a call in the notebook from.
func (d *Directory) ResolveCall(from Listing, c Call) (Listing, Outcome) {
	switch {
	case c.Dynamic:
		return Listing{}, Variable
	case c.Kind == Note:
		return d.findByID(from, c.Target)
	case from.Platform == notebook.Synapse || from.Platform == notebook.Fabric:
		return d.findByName(from, c.Target)
	}
	to, outcome := d.findByPath(from, c.Target)
	if outcome == Missing && c.Kind == Child && strings.HasPrefix(c.Target, "./") {
		// In a notebook included by %run, c.Target is relative to the including notebook, which is usually in the
		// parent directory.
		to, outcome := d.findByPath(from, "."+c.Target)
		if outcome.IsResolved() && path.Dir(to.Path) == path.Dir(from.Path) {
			return to, Guessed
		}
	}
	if outcome != Missing || from.Platform == notebook.Databricks {
		return to, outcome
	}
	if strings.HasSuffix(c.Target, ".py") {
		return to, CodeFile
	}
	// A Synapse or Fabric export may lack platform metadata.
	to, outcome = d.findByName(from, c.Target)
	return to, max(outcome, Guessed)
}

// ResolveStep resolves the notebook that step runs. from specifies the job's source and its file path, if any.
func (d *Directory) ResolveStep(from Listing, step notebook.Step) (Listing, Outcome) {
	switch {
	case step.Dynamic:
		return Listing{}, Variable
	case step.Kind == notebook.NotebookByName:
		return d.findByName(from, step.Target)
	case step.Kind == notebook.NotebookByID:
		return d.findByID(from, step.Target)
	case step.Kind == notebook.NotebookByGitPath: // the index may contain any checkout of the repository
		return d.findBySuffix(from, step.Target, func(l Listing) bool { return HasPathSuffix(l.Path, step.Target) })
	}
	to, outcome := d.findByPath(from, path.Join("/", step.Target))
	if outcome == Missing && from.Platform != notebook.Databricks { // a pipeline's notebooks are in another source
		return d.findBySuffix(from, step.Target, func(l Listing) bool {
			return l.Platform == notebook.Databricks && HasPathSuffix(step.Target, l.Path)
		})
	}
	return to, outcome
}

// ResolveArgument resolves word as a notebook name. word is an argument that a job step passes to the notebook started.
func (d *Directory) ResolveArgument(started Listing, word string) (Listing, bool) {
	to, outcome := d.ResolveCall(started, Call{Kind: Child, Target: word})
	if !outcome.IsResolved() && started.Platform == notebook.Fabric {
		to, outcome = d.findByID(started, word)
	}
	return to, outcome.IsResolved() && to.Number != started.Number
}

func (d *Directory) findByID(from Listing, id string) (Listing, Outcome) {
	return findNearestListings(from, d.ListByKey(ComputeKey(id)), func(l Listing) bool {
		return strings.EqualFold(l.ID, id)
	})
}

// findByName matches only the last component of target, since names are unique in a Synapse or Fabric workspace.
func (d *Directory) findByName(from Listing, target string) (Listing, Outcome) {
	name := path.Base(target)
	return findNearestListings(from, d.ListByKey(ComputeKey(name)), func(l Listing) bool {
		return notebook.EqualNames(l.Name, name) || notebook.EqualNames(l.Name, notebook.TrimExt(name))
	})
}

// findNearestListings returns the candidate in from.Source that satisfies matches and shares the most parent
// directories with from.Path, since a checkout may contain several workspaces.
func findNearestListings(
	from Listing, candidates []Listing, matches func(Listing) bool,
) (best Listing, outcome Outcome) {
	outcome, maxShared := Missing, -1
	for _, l := range candidates {
		if l.Source != from.Source || !matches(l) {
			continue
		}
		shared := countSharedFolders(l.Path, from.Path)
		switch {
		case shared > maxShared:
			best, outcome, maxShared = l, Found, shared
		case shared == maxShared:
			outcome = Guessed
			if compareByFormat(from, l, best) < 0 {
				best = l
			}
		}
	}
	return best, outcome
}

func countSharedFolders(a, b string) (n int) {
	a, b = notebook.Normalize(a), notebook.Normalize(b)
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' {
			n++
		}
	}
	return n
}

// compareByFormat orders a and b, copies of one notebook in different formats, so that the format of from is first.
func compareByFormat(from, a, b Listing) int {
	rankFormat := func(l Listing) int {
		if path.Ext(l.Path) == path.Ext(from.Path) {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rankFormat(a), rankFormat(b)), a.Compare(b.Address))
}

func (d *Directory) findByPath(from Listing, target string) (Listing, Outcome) {
	if !path.IsAbs(target) {
		joined := path.Join(path.Dir(from.Path)[1:], target)
		if strings.HasPrefix(joined, "../") { // target is outside the checkout
			return Listing{}, Missing
		}
		to, outcome := d.findAtPath(from, "/"+joined)
		// A target such as Users/ann/setup may be an absolute path without its leading slash.
		if outcome == Missing && !strings.HasPrefix(target, ".") && strings.Contains(target, "/") {
			to, outcome := d.findByPath(from, "/"+target)
			if outcome.IsResolved() {
				return to, Guessed
			}
		}
		return to, outcome
	}
	cleaned := path.Clean(target)
	target = trimWorkspacePrefix(cleaned)
	mounted := false
	for _, mount := range d.ListMounts(from.Source) {
		relativePath, ok := notebook.CutEquivalentPrefix(target+"/", strings.TrimSuffix(trimWorkspacePrefix(mount), "/")+"/")
		if ok {
			to, outcome := d.findAtPath(from, path.Join("/", relativePath))
			if outcome.IsResolved() {
				return to, outcome
			}
			mounted = true
		}
	}
	for _, p := range [...]string{target, cleaned} {
		to, outcome := d.findAtPath(from, p)
		if outcome.IsResolved() {
			return to, outcome
		}
	}
	if mounted || !from.Checkout {
		return Listing{}, Missing
	}
	return d.findBySuffix(from, target, func(l Listing) bool { return l.Source == from.Source })
}

func trimWorkspacePrefix(p string) string {
	if notebook.IsBelow(p, "/Workspace") {
		return p[len("/Workspace"):]
	}
	return p
}

// findAtPath finds the notebook at the path target in from.Source. The file extension is optional in both paths.
func (d *Directory) findAtPath(from Listing, target string) (Listing, Outcome) {
	folder, _ := path.Split(target)
	const otherCase, none = 5, 6
	normalized := notebook.Normalize(target)
	rankMatch := func(l Listing) int {
		if l.Source != from.Source {
			return none
		}
		listed := notebook.Normalize(l.Path)
		stem := notebook.TrimExt(listed)
		return slices.Index([]bool{
			l.Path == target, listed == normalized, notebook.TrimExt(l.Path) == target, stem == normalized,
			stem == notebook.TrimExt(normalized), strings.EqualFold(stem, normalized), true,
		}, true)
	}
	candidates := d.ListInFolder(ComputeKey(target), notebook.Address{Source: from.Source, Path: folder})
	if len(candidates) == 0 {
		return Listing{}, Missing
	}
	best := slices.MinFunc(candidates, func(a, b Listing) int {
		return cmp.Or(cmp.Compare(rankMatch(a), rankMatch(b)), compareByFormat(from, a, b))
	})
	switch rankMatch(best) {
	case none:
		return Listing{}, Missing
	case otherCase:
		return best, Guessed
	}
	return best, Found
}

// findBySuffix returns the unique notebook that satisfies matches and shares the longest path suffix with target.
func (d *Directory) findBySuffix(from Listing, target string, matches func(Listing) bool) (Listing, Outcome) {
	var best Listing
	outcome, longest := Missing, 0
	for _, l := range d.ListByKey(ComputeKey(target)) {
		if !matches(l) {
			continue
		}
		shared := countSharedSuffix(l.Path, target)
		switch {
		case shared > longest:
			best, outcome, longest = l, Guessed, shared
		case shared < longest || shared == 0:
		case l.Source != best.Source || notebook.TrimExt(l.Path) != notebook.TrimExt(best.Path):
			outcome = Ambiguous
		case compareByFormat(from, l, best) < 0:
			best = l
		}
	}
	if outcome == Ambiguous {
		best = Listing{}
	}
	return best, outcome
}

// countSharedSuffix counts the equal trailing components of the paths a and b, ignoring case and extensions.
func countSharedSuffix(a, b string) (n int) {
	if ComputeKey(a) != ComputeKey(b) {
		return 0
	}
	for {
		i, j := strings.LastIndexByte(a, '/'), strings.LastIndexByte(b, '/')
		if n > 0 && !notebook.EqualNames(a[i+1:], b[j+1:]) {
			return n
		}
		n++
		if i <= 0 || j <= 0 {
			return n
		}
		a, b = a[:i], b[:j]
	}
}

// HasPathSuffix reports whether the path p ends with all components of suffix, ignoring case and extensions.
func HasPathSuffix(p, suffix string) bool {
	suffix = strings.Trim(suffix, "/")
	return countSharedSuffix(p, suffix) == strings.Count(suffix, "/")+1
}
