package sources

import (
	"context"
	"errors"
	"slices"

	"nbscout/analysis/secrets"
	"nbscout/store/xref"
)

// LoadMasker returns a masker for the secrets in the latest commit of the index.
func (m *Manager) LoadMasker(ctx context.Context) (*secrets.Masker, error) {
	snap, err := m.OpenIndex()
	if err != nil {
		return nil, err
	}
	defer snap.Close()
	return xref.NewReader(snap).LoadMasker(ctx)
}

// scrubSecrets removes the secrets in the index from the query history and the run log,
// where they may have been written before they became findings.
func (m *Manager) scrubSecrets(ctx context.Context) error {
	log := m.RunLog()
	ids, err := log.ListIDs()
	history := m.home.ReadHistory()
	if err != nil || len(ids)+len(history) == 0 {
		return err
	}
	masker, err := m.LoadMasker(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(history, masker.RevealsSecret) {
		err = m.home.WriteHistory(slices.DeleteFunc(m.home.ReadHistory(), masker.RevealsSecret))
	}
	return errors.Join(err, log.MaskSecrets(ctx, masker))
}
