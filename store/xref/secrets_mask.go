package xref

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"nbscout/analysis/refs"
	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store"
)

// LoadMasker returns a masker for the value of every finding in the index, those of gone notebooks included.
// It stays valid after the snapshot is closed.
func (rd Reader) LoadMasker(ctx context.Context) (*secrets.Masker, error) {
	return rd.queryReferences(ctx, func(f *referenceFile) (*secrets.Masker, error) { return f.loadMasker(), nil })
}

// loadMasker returns the cached masker. The first call builds it by reading one occurrence of each secret.
func (f *referenceFile) loadMasker() *secrets.Masker {
	if f.masker != nil {
		return f.masker
	}
	copies := map[string][]storedReference{} // the secret references, keyed by secret hash
	for r := range f.findByName(secretClass.selectAllNames()) {
		copies[r.secretHash()] = append(copies[r.secretHash()], r)
	}
	var values []string
	isRead := map[string]bool{} // the hashes of the secrets that have been read
	for hash, references := range copies {
		if isRead[hash] {
			continue
		}
		cheapest := slices.MinFunc(references, func(a, b storedReference) int {
			return cmp.Compare(a.attributes, b.attributes)
		})
		for _, secret := range f.readSecrets(cheapest) {
			hash := hashSecret(secret.value)
			if !isRead[hash] {
				isRead[hash] = true
				values = append(values, strings.Clone(secret.value))
			}
		}
	}
	f.masker = secrets.NewMasker(values, func(value string) []notebook.Address {
		return f.listContainingNotebooks(copies[hashSecret(value)])
	})
	return f.masker
}

// readSecrets returns the secret that r refers to, possibly with other secrets of its notebook.
func (f *referenceFile) readSecrets(r storedReference) (found []foundSecret) {
	ref := f.locator.findDoc(r.id)
	// After a panic, which the coverage reports, the secrets found so far are the same as those that were stored.
	if secretOrigin(r.attributes) == originCell {
		visitCellTexts(ref, func(cell int, text, title string) bool {
			if cell == int(r.cell) {
				store.RecoverAnalysis(func() { found = appendSecrets(found, text) })
				store.RecoverAnalysis(func() { found = appendSecrets(found, title) })
			}
			return cell < int(r.cell)
		})
		return found
	}
	script := f.rd.newScriptReader(f.rd.newDirectory(f.layers), 1).readScript(ref)
	script.collectEvaluatedSecrets(ref)
	store.RecoverAnalysis(func() { resolveScript(&script.Script) })
	return script.secrets
}

// listContainingNotebooks returns the notebooks of references and, for an indirect secret, their %run callees.
func (f *referenceFile) listContainingNotebooks(references []storedReference) (addresses []notebook.Address) {
	expanded := map[store.ID]bool{}
	var addNotebook func(id store.ID, withCallees bool)
	addNotebook = func(id store.ID, withCallees bool) {
		addresses = append(addresses, f.readNode(id).Notebook.Address)
		if !withCallees || expanded[id] {
			return
		}
		expanded[id] = true
		for call := range f.findByNotebook(id, callClass, callClass) {
			if call.link != 0 && call.callKind() == refs.Include {
				addNotebook(store.ID(call.link), true)
			}
		}
	}
	for _, r := range references {
		addNotebook(r.id, secretOrigin(r.attributes) == originIndirect)
	}
	return addresses
}

// maskName returns a copy of a stored name, with every indexed secret masked.
func (f *referenceFile) maskName(name string) string {
	return strings.Clone(f.loadMasker().MaskValues(name))
}

// findSecretReferences yields the secret references to report. It omits an indirect use of a secret
// that also occurs as a literal, since that use is not a copy.
func (f *referenceFile) findSecretReferences() iter.Seq[storedReference] {
	hasLiteral := map[string]bool{} // the hashes of the secrets that occur as a literal
	for r := range f.findByName(secretClass.selectAllNames()) {
		if secretOrigin(r.attributes) != originIndirect {
			hasLiteral[r.secretHash()] = true
		}
	}
	return filterReferences(f.findByName(secretClass.selectAllNames()), func(r storedReference) bool {
		return secretOrigin(r.attributes) != originIndirect || !hasLiteral[r.secretHash()]
	})
}
