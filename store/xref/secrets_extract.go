package xref

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"nbscout/analysis/secrets"
	"nbscout/notebook"
	"nbscout/store"
	"nbscout/store/internal/segment"
)

// A secretOrigin identifies where the value of a secret can be read again. It is stored in reference.attributes.
// The references file contains no value, only its kind, masked form and hash.
type secretOrigin uint32

const (
	originCell      secretOrigin = iota // a finding in the cell's text or title
	originDefault                       // a finding in a stored widget's default
	originEvaluated                     // a literal in the cell, which evaluation classifies as a secret
	originIndirect                      // a value used in the cell, but defined by a %run or concatenated
)

// A foundSecret is a secret in one notebook. Its value may share memory with the index.
type foundSecret struct {
	kind, value string
	cell        int // the 1-based cell number, or 0 for a widget of a notebook without cells
	origin      secretOrigin
}

func hashSecret(value string) string { return fmt.Sprintf("%x", xxh3.HashString(value)) }

func (r storedReference) secretHash() string {
	return r.text()[strings.LastIndexByte(r.text(), ' ')+1:]
}

// appendSecrets appends the findings in text to found, leaving their cell unset.
func appendSecrets(found []foundSecret, text string) []foundSecret {
	for _, f := range findSecrets(text) {
		found = append(found, foundSecret{kind: f.Kind, value: text[f.Start:f.End]})
	}
	return found
}

// visitCellTexts calls visit with the text and title of each cell, until it returns false.
func visitCellTexts(ref segment.DocRef, visit func(cell int, text, title string) bool) {
	record := ref.Segment.NewRecordReader(ref.Index)
	record.ReadHeader()
	for range record.CellCount {
		record.ReadCell()
		if !visit(record.CellNumber, ref.Segment.Text(int(record.Texts.Text)), ref.Segment.Text(int(record.Texts.Title))) {
			return
		}
	}
}

// findCellContaining returns the number of the first cell whose text contains substring, or 0.
func findCellContaining(ref segment.DocRef, substring string) (number int) {
	visitCellTexts(ref, func(cell int, text, _ string) bool {
		if strings.Contains(text, substring) {
			number = cell
		}
		return number == 0
	})
	return number
}

// recordFailure calls analyse, and records a panic in it as the script's failure.
func (s *storedScript) recordFailure(analyse func()) {
	s.failure = cmp.Or(s.failure, store.RecoverAnalysis(analyse))
}

// addCellSecrets records the findings of a cell.
func (s *storedScript) addCellSecrets(cell int, found []foundSecret) {
	for _, secret := range found {
		secret.cell = cell
		s.secrets = append(s.secrets, secret)
	}
}

// addDefaultSecrets records the secrets in widget defaults, each for the first cell that names its widget.
func (s *storedScript) addDefaultSecrets(ref segment.DocRef) {
	for _, param := range s.Params {
		for _, f := range secrets.FindInDefault(param.Name, param.Default) {
			cell := cmp.Or(findCellContaining(ref, param.Name), min(1, len(s.Cells)))
			s.secrets = append(s.secrets, foundSecret{f.Kind, param.Default[f.Start:f.End], cell, originDefault})
		}
	}
}

// collectEvaluatedSecrets makes ResolveReferences record the secrets that are not yet findings of the notebook.
func (s *storedScript) collectEvaluatedSecrets(ref segment.DocRef) {
	var seen map[string]bool
	s.OnSecret = func(cell int, kind, value string) {
		if seen == nil {
			seen = map[string]bool{}
			for _, secret := range s.secrets {
				seen[secret.value] = true
			}
		}
		if seen[value] {
			return
		}
		seen[value] = true
		secret := foundSecret{kind, value, cell, originIndirect}
		containingCell := findCellContaining(ref, value)
		if containingCell > 0 {
			secret.cell, secret.origin = containingCell, originEvaluated
		}
		s.secrets = append(s.secrets, secret)
	}
}

// minKeyBytes is the minimum length of a secret that is removed from the names stored for its notebook.
// A shorter secret may also be a table name, which must remain searchable; it is masked on output.
const minKeyBytes = 20

// maskStoredNames masks the notebook's secrets of at least minKeyBytes in the names of references.
func (s *storedScript) maskStoredNames(references []namedReference) {
	var keys []string
	for _, secret := range s.secrets {
		if len(secret.value) >= minKeyBytes {
			keys = append(keys, secret.value)
		}
	}
	if keys == nil {
		return
	}
	masker := secrets.NewMasker(keys, func(string) []notebook.Address { return nil })
	for i := range references {
		r := &references[i]
		r.text, r.via = masker.MaskValues(r.text), masker.MaskValues(r.via)
	}
}

// appendSecretReferences adds a reference for each secret of the notebook.
func (s *storedScript) appendSecretReferences(found []namedReference) []namedReference {
	for _, secret := range s.secrets {
		name := secret.kind + " " + secrets.RedactValue(secret.value) + " " + hashSecret(secret.value)
		row := reference{id: store.ID(s.Number), cell: uint32(secret.cell), attributes: uint32(secret.origin)}
		found = append(found, namedReference{row, referenceName{secretClass, name}, ""})
	}
	return found
}
