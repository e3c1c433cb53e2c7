package xref

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"nbscout/analysis/refs"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/bitset"
	"nbscout/store/query"
)

// A Use is a mention of a table or of storage in a notebook.
type Use struct {
	Notebook store.Info
	refs.Mention
}

// UsesOptions select mentions. The zero value selects every mention whose name is at least partly known.
type UsesOptions struct {
	Name       string       // the trailing components of a table name or, if no table matches, a substring of a path
	Direct     bool         // select only storage accesses that bypass the metastore
	Unresolved bool         // select only accesses with an entirely unknown name; Name is ignored
	Query      *query.Query // if not nil, only the notebooks that match Query are searched
}

// Uses contains the definite and possible mentions of a name, and the counts that ComputeCoverage reports for it.
type Uses struct {
	Found []Use // the definite matches, sorted by address and cell number
	// Possible are the mentions that may refer to the name: those that are less qualified, and those with a
	// placeholder whose known parts are evidence for it.
	Possible []Use
	// TextMatches counts the other notebooks that contain the name as text. They match TextQuery.
	TextMatches int
	TextQuery   string
	// PartialNames counts the mentions that are not in Possible, although their partly known name could match.
	PartialNames int

	class class // the class of the accesses that could match the name, or 0 for both tables and paths
}

// FindUses returns the mentions that opts select.
func (rd Reader) FindUses(ctx context.Context, opts UsesOptions) (*Uses, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (*Uses, error) {
		scope, err := rd.computeScope(ctx, opts.Query)
		if err != nil {
			return nil, err
		}
		names, kind := f.selectNames(opts)
		uses := &Uses{Found: f.collectUses(filterByScope(scope, f.findByName(names...))), class: kind}
		if opts.Name == "" || opts.Unresolved {
			return uses, nil
		}
		return uses, f.addPossibleMatches(ctx, uses, opts.Name, kind, scope)
	})
}

// selectNames returns the names that opts select, and their class: tableClass, pathClass, or 0 for both.
func (f *referenceFile) selectNames(opts UsesOptions) (names []nameRange, kind class) {
	firstClass := tableClass
	if opts.Direct || refs.IsPathLike(opts.Name) {
		firstClass, kind = pathClass, pathClass
	}
	if opts.Name != "" && !opts.Unresolved {
		tables := selectTableNames(opts.Name)
		if firstClass == tableClass && refs.IsFileName(opts.Name) { // raw.json may also be a table
			return append(selectStorageNames(opts.Name), tables), pathClass
		}
		if firstClass == tableClass {
			for range f.findByName(tables) {
				return []nameRange{tables}, tableClass
			}
		}
		names = selectStorageNames(opts.Name)
	} else {
		for c := firstClass; c <= settingClass; c++ {
			if opts.Unresolved {
				names = append(names, c.selectKey(unresolvedKey))
			} else {
				names = append(names, nameRange{class: c, lo: unresolvedKey + 1, hi: c.selectAllNames().hi})
			}
		}
	}
	if opts.Direct { // names[0] has pathClass
		names[0] = names[0].addPredicate(func(name string) bool {
			return refs.Mention{Kind: refs.Path, Name: name}.IsDirect()
		})
	}
	return names, kind
}

// readMention decodes r, copying its names and masking their secrets.
func (f *referenceFile) readMention(r storedReference) refs.Mention {
	return refs.Mention{
		Cell: int(r.cell), Kind: r.class().getKind(), Access: r.access(), Name: f.maskName(r.text()),
		Dynamic: r.isDynamic(), Via: f.maskName(r.readHelperName()),
	}
}

// collectUses returns the mentions in order of address and cell.
func (f *referenceFile) collectUses(references iter.Seq[storedReference]) []Use {
	type group struct {
		store.Info
		references []storedReference
	}
	all := slices.Collect(references)
	var groups []*group
	for rest := all; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].id == rest[0].id {
			n++
		}
		groups = append(groups, &group{store.ReadInfo(f.locator.findDoc(rest[0].id)), rest[:n]})
		rest = rest[n:]
	}
	slices.SortFunc(groups, func(a, b *group) int { return a.Compare(b.Address) })
	uses := slices.Grow([]Use(nil), len(all))
	for _, g := range groups {
		for _, r := range g.references {
			uses = append(uses, Use{g.Info, f.readMention(r)})
		}
	}
	return uses
}

func (f *referenceFile) countUnresolvedAccesses(kind class, scope bitset.Set) (counts Unresolved) {
	for _, l := range f.layers {
		for row := l.unresolved.Bytes(); len(row) > 0; row = row[unresolvedRowSize:] {
			id := int(le.Uint32(row))
			if l.hidden.Has(id) || !scope.Has(id) {
				continue
			}
			unresolved := 0
			for c := tableClass; c <= pathClass; c++ {
				if kind == 0 || kind == c {
					unresolved += int(le.Uint32(row[4*c:]))
				}
			}
			counts.Accesses += unresolved
			counts.Notebooks += min(unresolved, 1)
			counts.Includes += int(le.Uint32(row[4*unresolvedIncludesField:]))
		}
	}
	return counts
}

// addPossibleMatches sets the fields of uses that describe possible and text-only matches of requested.
func (f *referenceFile) addPossibleMatches(
	ctx context.Context, uses *Uses, requested string, kind class, scope bitset.Set,
) error {
	uses.TextQuery = query.QuotePhrase(requested)
	if kind != pathClass && refs.TrimQualifiers(requested) != "" {
		uses.TextQuery = query.FormatFilter(string(query.Word), refs.TrimQualifiers(requested))
	}
	q, err := query.Parse(uses.TextQuery, time.Now())
	if err != nil {
		return err
	}
	textMatchIDs, err := f.rd.computeScope(ctx, q)
	if err != nil {
		return err
	}
	textMatchIDs.Intersect(scope)
	candidates := filterByScope(scope, f.findByName(selectCandidateNames(requested, kind)...))
	uses.Possible = f.collectUses(filterReferences(candidates, func(r storedReference) bool {
		evidence := classifyNameMatch(r.class(), r.text(), requested)
		if evidence == refs.NameEvidence || evidence == refs.ParentEvidence && textMatchIDs.Has(int(r.id)) {
			return true
		}
		uses.PartialNames++
		return false
	}))
	for _, listed := range [...][]Use{uses.Found, uses.Possible} {
		for i := range listed {
			textMatchIDs.Remove(int(listed[i].Notebook.ID))
		}
	}
	uses.TextMatches = textMatchIDs.Count()
	return nil
}

// isDBFSAlias reports whether name matches requested only with another DBFS prefix: /mnt/raw for dbfs:/mnt/raw.
func isDBFSAlias(name, requested string) bool {
	name, requested = notebook.Normalize(name), notebook.Normalize(requested)
	unprefixed := refs.TrimDBFSPrefix(requested)
	return len(unprefixed) > 1 && unprefixed != requested &&
		strings.HasPrefix(refs.TrimDBFSPrefix(name), unprefixed) && !refs.MatchStorage(name, requested)
}

// classifyNameMatch classifies a name of class c, which is tableClass or pathClass, as a possible match of requested.
func classifyNameMatch(c class, name, requested string) refs.Evidence {
	switch {
	case c == tableClass:
		return refs.ClassifyTableMatch(name, requested)
	case isDBFSAlias(name, requested):
		return refs.NameEvidence
	}
	return refs.ClassifyPathMatch(name, requested)
}

// selectCandidateNames selects the names, at least partly known, that are compatible with requested.
// A kind of 0 means both tables and paths.
func selectCandidateNames(requested string, kind class) (ranges []nameRange) {
	if kind != pathClass {
		ranges = append(ranges, nameRange{class: tableClass, lo: schemaOnlyKey, hi: patternKey},
			tableClass.selectKey(max(tableClass.computeKey(requested), patternKey)))
	}
	if kind != tableClass {
		ranges = append(ranges, pathClass.selectKey(patternKey))
	}
	for i, names := range ranges {
		ranges[i] = names.addPredicate(func(name string) bool {
			return classifyNameMatch(names.class, name, requested) != refs.Incompatible
		})
	}
	return ranges
}
