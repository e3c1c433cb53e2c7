package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"nbscout/analysis/secrets"
	"nbscout/notebook"
)

const (
	// MaxLogged is the maximum character count of an exit value or error in the log.
	MaxLogged = 1000
	// MaxShown is the maximum character count of an exit value or error in an Event.
	MaxShown = 64_000
	// minRedactedLength is the length of the shortest argument that is redacted from exit values and errors.
	// Redacting every "1" would make them unreadable, and would also reveal the value.
	minRedactedLength = 3
)

// MaskSecrets returns r with the secrets that m matches masked.
func (r Row) MaskSecrets(m *secrets.Masker) Row {
	address := r.getAddress()
	for _, text := range [...]*string{&r.ExitValue, &r.ErrorClass, &r.Error} {
		*text = m.MaskText(address, *text)
	}
	for _, name := range [...]*string{&r.Name, &r.Path, &r.URL} {
		*name = m.MaskText(notebook.Address{}, *name)
	}
	return r
}

func (r Row) getAddress() notebook.Address { return notebook.Address{Source: r.Source, Path: r.Path} }

// loadMasker returns nil if the log has no LoadMasker.
func (l Log) loadMasker(ctx context.Context) (*secrets.Masker, error) {
	if l.LoadMasker == nil {
		return nil, nil
	}
	return l.LoadMasker(ctx)
}

// MaskSecrets rewrites the runs that contain a secret. It skips a run that is active or cannot be read.
func (l Log) MaskSecrets(ctx context.Context, m *secrets.Masker) error {
	ids, err := l.ListIDs()
	for _, id := range ids {
		rows, _ := l.ReadRows(id)
		if slices.ContainsFunc(rows, func(r Row) bool { return r.MaskSecrets(m) != r }) && !l.isRunActive(id) {
			err = errors.Join(err, l.rewriteRows(ctx, id, func(r *Row) { *r = r.MaskSecrets(m) }))
		}
	}
	return err
}

// truncateMiddle shortens text to limit characters. Mask the text first, or half a secret could remain.
// It keeps the prefix and the suffix, since the cause is at the start of a JVM stack trace and at the end in Python.
func truncateMiddle(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes, tail := []rune(text), limit/3
	return string(runes[:limit-tail]) + "…" + string(runes[len(runes)-tail:])
}

// listArgumentValues returns all argument and parameter values of the task.
func (t Task) listArgumentValues() []string {
	values := slices.Concat(t.Values, t.Words)
	for _, word := range t.Words {
		if _, value, ok := strings.Cut(word, "="); ok {
			values = append(values, value)
		}
	}
	for _, value := range t.Args {
		values = append(values, value)
	}
	return values
}

// redactArguments replaces each of values in text, also in its escaped forms, with "[argument]".
func redactArguments(text string, values []string) string {
	var variants []string
	for _, value := range values {
		if len(value) >= minRedactedLength {
			variants = append(variants, secrets.ListEncodings(value)...)
		}
	}
	slices.SortFunc(variants, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, variant := range variants {
		if len(variant) >= minRedactedLength {
			pairs = append(pairs, variant, "[argument]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
