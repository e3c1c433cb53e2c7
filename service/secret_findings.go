package service

import (
	"context"

	"nbscout/store/query"
	"nbscout/store/xref"
)

// A SecretsResult lists hard-coded secrets, those with the most copies first.
type SecretsResult struct {
	Secrets  []SecretRow
	Coverage Coverage
}

// A SecretRow is one secret value, with every cell that contains it.
type SecretRow struct {
	Secret int          `json:"secret"` // the secret's number in this result; masked values are not unique
	Kind   string       `json:"kind"`
	Masked string       `json:"masked"`
	Copies []SecretCopy `json:"copies" csv:"rows"`
}

// A SecretCopy is a cell that contains a secret.
type SecretCopy struct {
	Source   string `json:"source"`
	Path     string `json:"path"`
	Cell     int    `json:"cell"`
	Vanished bool   `json:"vanished,omitempty" csv:"-"`
	Notebook Info   `json:"-"`
}

// FindSecrets returns the secrets in the notebooks that match q, or in all if q is nil.
func (r References) FindSecrets(ctx context.Context, q *query.Query) (SecretsResult, error) {
	leaks, err := r.newReader().ListSecrets(ctx, q)
	if err != nil {
		return SecretsResult{}, err
	}
	var result SecretsResult
	for i, leak := range leaks {
		row := SecretRow{Secret: i + 1, Kind: leak.Kind, Masked: leak.Masked}
		for _, leakCopy := range leak.Copies {
			info := leakCopy.Notebook
			row.Copies = append(row.Copies, SecretCopy{
				Source: info.Source, Path: info.Path, Cell: leakCopy.Cell, Vanished: info.Vanished, Notebook: info,
			})
		}
		result.Secrets = append(result.Secrets, row)
	}
	result.Coverage, err = r.computeCoverage(ctx, xref.CoverageRequest{Topics: xref.TopicSecrets, Query: q})
	return result, err
}
