package xref

import (
	"cmp"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/store"
	"nbscout/store/internal/segment"
)

const (
	// maxCachedTextBytes limits the text whose analyses are cached. An analysis is a few times larger than its text.
	maxCachedTextBytes         = 24 << 20
	slotsPerNotebook, maxSlots = 32, 1 << 17
)

// The stages of analysis are variables so that tests can inject a panic.
var (
	extractFacts  = refs.ExtractFacts
	findSecrets   = secrets.FindSecrets
	resolveScript = (*refs.Script).ResolveReferences
)

// A scriptReader converts stored notebooks to refs.Script values, and caches the analyses of recent cells.
// It is safe for concurrent use inside View.Read, except for trimCache.
type scriptReader struct {
	rd            Reader
	directory     *refs.Directory
	cells         []atomic.Pointer[cachedCellAnalysis] // a direct-mapped cache, indexed by text number
	included      memo[store.ID, *storedScript]
	analyzedBytes atomic.Int64
}

// newScriptReader returns a reader whose cache is sized for notebookCount notebooks.
func (rd Reader) newScriptReader(directory *refs.Directory, notebookCount int) *scriptReader {
	slotCount := min(slotsPerNotebook*notebookCount, maxSlots)
	return &scriptReader{rd: rd, directory: directory, cells: make([]atomic.Pointer[cachedCellAnalysis], slotCount)}
}

// A cellAnalysis contains the facts and secrets extracted from one distinct cell.
type cellAnalysis struct {
	facts   refs.Facts
	secrets []foundSecret
	failure string // the description of a panic during extraction, or ""
}

type cachedCellAnalysis struct {
	key uint64 // a hash of language and text
	cellAnalysis
}

type storedScript struct {
	refs.Script
	listing refs.Listing
	secrets []foundSecret
	failure string // the failure of the first cell whose extraction panicked
	links   memo[refs.Call, resolvedCall]
}

type resolvedCall struct {
	to      store.ID
	outcome refs.Outcome
}

// trimCache clears the caches and releases mapped pages once the analysed text exceeds maxCachedTextBytes.
func (r *scriptReader) trimCache() {
	if r.analyzedBytes.Load() > maxCachedTextBytes {
		clear(r.cells)
		clear(r.included.values)
		r.analyzedBytes.Store(0)
		r.rd.view.ReleasePages()
	}
}

func (r *scriptReader) analyzeCell(seg *segment.Segment, lang string, textIndex int) cellAnalysis {
	// Most texts occur in only one notebook, and caching them would only add garbage collection work.
	postings := seg.NotebooksByText.Bytes(textIndex)
	_, n := binary.Uvarint(postings)
	if n == len(postings) {
		return r.analyzeText(lang, seg.Text(textIndex))
	}
	key := xxh3.HashStringSeed(lang, seg.Keys.Uint64(textIndex))
	slot := &r.cells[textIndex%len(r.cells)] // the cells of one notebook use adjacent slots
	analysis := slot.Load()
	if analysis == nil || analysis.key != key {
		analysis = &cachedCellAnalysis{key, r.analyzeText(lang, seg.Text(textIndex))}
		slot.Store(analysis)
	}
	return analysis.cellAnalysis
}

func (r *scriptReader) analyzeText(lang, text string) cellAnalysis {
	r.analyzedBytes.Add(int64(len(text)))
	var analysis cellAnalysis
	analysis.failure = cmp.Or(
		store.RecoverAnalysis(func() { analysis.facts = extractFacts(lang, text) }),
		store.RecoverAnalysis(func() { analysis.secrets = appendSecrets(nil, text) }))
	return analysis
}

func (r *scriptReader) readScript(ref segment.DocRef) *storedScript {
	record := ref.Segment.NewRecordReader(ref.Index)
	rec := record.ReadHeader()
	script := &storedScript{listing: refs.NewListing(uint32(rec.ID), &rec.Notebook)}
	script.Params, script.Cells = rec.Notebook.Params, make([]refs.ScriptCell, record.CellCount)
	for i := range script.Cells {
		record.ReadCell()
		c := &record.Cell
		analysis := r.analyzeCell(ref.Segment, c.Lang, int(record.Texts.Text))
		script.failure = cmp.Or(script.failure, analysis.failure)
		if !c.Disabled {
			script.Cells[i] = refs.ScriptCell{Facts: analysis.facts, Parameters: c.Parameters}
		}
		script.addCellSecrets(i+1, analysis.secrets)
		if record.Texts.Title != 0 {
			title := ref.Segment.Text(int(record.Texts.Title))
			script.recordFailure(func() { script.addCellSecrets(i+1, appendSecrets(nil, title)) })
		}
	}
	script.recordFailure(func() { script.addDefaultSecrets(ref) })
	script.Number = script.listing.Number
	script.ResolveCallee = func(target string) *refs.Script {
		to := r.resolveCall(script, refs.Call{Kind: refs.Include, Target: target}).to
		if to == 0 {
			return nil
		}
		return &r.included.get(to, func() *storedScript {
			ref, _ := r.rd.view.Segments.FindByID(to) // FindByID cannot fail: resolveCall returned this ID
			return r.readScript(ref)
		}).Script
	}
	return script
}

func (r *scriptReader) resolveCall(from *storedScript, c refs.Call) resolvedCall {
	c.Cell = 0
	return from.links.get(c, func() resolvedCall {
		to, outcome := r.directory.ResolveCall(from.listing, c)
		return resolvedCall{store.ID(to.Number), outcome}
	})
}

// appendReferences adds a notebook's mentions, then its calls, then the gaps in its analysis, then its secrets.
func (r *scriptReader) appendReferences(found []namedReference, ref segment.DocRef) []namedReference {
	script, id := r.readScript(ref), ref.ID()
	script.collectEvaluatedSecrets(ref)
	limit, first := refs.NoLimit, len(found)
	resolve := func() { found, limit = r.appendMentionsAndCalls(found, script) }
	failure := cmp.Or(script.failure, store.RecoverAnalysis(resolve))
	script.maskStoredNames(found[first:])
	if failure != "" {
		found = append(found, newGapReference(id, store.GapAnalysisFailed, failure))
	}
	if limit != refs.NoLimit {
		found = append(found, newGapReference(id, store.GapAnalysisLimited, limit.String()))
	}
	return script.appendSecretReferences(found)
}

// appendMentionsAndCalls adds the mentions and calls of script, and returns the limit that its analysis reached.
func (r *scriptReader) appendMentionsAndCalls(
	found []namedReference, script *storedScript,
) ([]namedReference, refs.Limit) {
	id := store.ID(script.Number)
	mentions, calls, limit := resolveScript(&script.Script)
	for _, m := range mentions {
		dynamicFlag := uint8(0)
		if m.Dynamic {
			dynamicFlag = 1
		}
		mention := reference{id: id, cell: uint32(m.Cell), attributes: packAttributes(uint8(m.Access), dynamicFlag)}
		found = append(found, namedReference{mention, referenceName{classByKind[m.Kind], m.Name}, m.Via})
	}
	for _, c := range calls {
		link := r.resolveCall(script, c)
		attributes := packAttributes(uint8(c.Kind), uint8(link.outcome))
		call := reference{id: id, cell: uint32(c.Cell), link: uint32(link.to), attributes: attributes}
		found = append(found, namedReference{call, referenceName{callClass, c.Target}, ""})
	}
	return found, limit
}

// A memo is a cache that is safe for concurrent use. The zero value is empty.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// get returns the cached value for key, calling compute on a miss.
// Concurrent callers may each call compute, but all receive the first stored value.
func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	v, ok := m.values[key]
	m.mu.Unlock()
	if ok {
		return v
	}
	v = compute()
	m.mu.Lock()
	defer m.mu.Unlock()
	if first, ok := m.values[key]; ok {
		return first
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = v
	return v
}
