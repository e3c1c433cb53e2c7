package refs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"nbscout/analysis/secrets"
	"nbscout/notebook"
)

// defaultLabelsPath is the path of a file of model-labelled cells. The labels specify what the code accesses, not what
// ResolveReferences reports: a known false negative remains in the file and reduces the measured recall.
const defaultLabelsPath = "testdata/labelled_cells.jsonl"

// A labelledCell is one JSON line of a labels file. Each cell is resolved as a separate notebook.
type labelledCell struct {
	Lang, Text string
	Mentions   []mentionLabel
}

// A mentionLabel is an expected mention. Names with no literal part and driver-local files are not labelled.
type mentionLabel struct {
	Kind   string // the mention kind: "table" or "storage"
	Name   string // the table name or path, with constants substituted and * for each other variable part
	Access string // the access type: "read", "write" or "unknown"
}

// accuracyCounts contains the numerator and denominators of precision and recall.
type accuracyCounts struct{ matched, reported, expected int }

// TestAccuracy asserts precision and recall on defaultLabelsPath, or on the file that $NBSCOUT_LABELS names.
// With -v it logs the measurements and each mismatch.
func TestAccuracy(t *testing.T) {
	cells := readLabels(t, cmp.Or(os.Getenv("NBSCOUT_LABELS"), defaultLabelsPath))
	t.Logf("labelled cell count = %d", len(cells))
	for _, test := range []struct {
		kind                    string
		minPrecision, minRecall float64
	}{
		{"table", 0.95, 0.90},
		{"storage", 0.90, 0.80},
	} {
		for _, compareAccess := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/access=%t", test.kind, compareAccess), func(t *testing.T) {
				counts := countMatches(t, cells, test.kind, compareAccess)
				assertRatio(t, "precision", counts.matched, counts.reported, test.minPrecision)
				assertRatio(t, "recall", counts.matched, counts.expected, test.minRecall)
			})
		}
	}
}

func assertRatio(t *testing.T, metric string, count, total int, minimum float64) {
	t.Helper()
	if total == 0 {
		t.Errorf("%s is undefined: mention count = 0, expected at least 1", metric)
		return
	}
	ratio := float64(count) / float64(total)
	t.Logf("%s = %.1f%% (%d/%d)", metric, 100*ratio, count, total)
	if ratio < minimum {
		t.Errorf("%s = %.1f%%, expected at least %.1f%%", metric, 100*ratio, 100*minimum)
	}
}

// countMatches compares the reported and expected mentions of kind in cells, and logs each mismatch.
func countMatches(t *testing.T, cells []labelledCell, kind string, compareAccess bool) (counts accuracyCounts) {
	for i, cell := range cells {
		reported := normalizeLabels(resolveLabels(cell), kind, compareAccess)
		expected := normalizeLabels(cell.Mentions, kind, compareAccess)
		counts.reported += len(reported)
		counts.expected += len(expected)
		for _, label := range reported {
			if slices.Contains(expected, label) {
				counts.matched++
			} else {
				t.Logf("labels file line %d: reported mention %v is a false positive", i+1, label)
			}
		}
		for _, label := range expected {
			if !slices.Contains(reported, label) {
				t.Logf("labels file line %d: expected mention %v is a false negative", i+1, label)
			}
		}
	}
	return counts
}

// resolveLabels returns the tables and paths that ResolveReferences reports for cell.
func resolveLabels(cell labelledCell) (labels []mentionLabel) {
	nb := &notebook.Notebook{Cells: []notebook.Cell{{Lang: cell.Lang, Text: cell.Text}}}
	mentions, _, _ := NewScript(nb).ResolveReferences()
	kindNames := map[Kind]string{Table: "table", Path: "storage"}
	for _, m := range mentions {
		if kind, ok := kindNames[m.Kind]; ok && !m.IsUnresolved() {
			labels = append(labels, mentionLabel{kind, m.Name, m.Access.String()})
		}
	}
	return labels
}

// normalizeLabels returns the distinct labels of kind, with each run of placeholders replaced by one *.
func normalizeLabels(labels []mentionLabel, kind string, compareAccess bool) (normalized []mentionLabel) {
	for _, label := range labels {
		if label.Kind != kind {
			continue
		}
		label.Name = strings.Join(splitLiterals(label.Name), "*")
		for strings.Contains(label.Name, "**") {
			label.Name = strings.ReplaceAll(label.Name, "**", "*")
		}
		label.Name = secrets.MaskSecrets(label.Name)
		if kind == "table" {
			label.Name = strings.ToLower(label.Name)
		}
		if !compareAccess {
			label.Access = ""
		}
		if !slices.Contains(normalized, label) {
			normalized = append(normalized, label)
		}
	}
	return normalized
}

func readLabels(t *testing.T, path string) (cells []labelledCell) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	for {
		var cell labelledCell
		err := decoder.Decode(&cell)
		if errors.Is(err, io.EOF) {
			return cells
		}
		if err != nil {
			t.Fatalf("decoding cell %d of labels file %s returned error %v, expected nil", len(cells)+1, path, err)
		}
		cells = append(cells, cell)
	}
}
