package sample

// Each file of a txtar archive is one notebook, named by its address. Its first line contains its attributes:
//
//	lang=python age=3d by=maya ran=5h widgets=name:default
//
// A line "--- Title", or "---" alone, starts a cell. With copy=ADDRESS instead of lang, the notebook starts as a copy
// of an earlier one, and edits come before any new cells: "< old" and the "> new" lines after it replace text
// wherever it occurs, and "< old" alone deletes that line.

import (
	"crypto/sha512"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"nbscout/notebook"
)

//go:embed *.txtar
var archives embed.FS

const domain = "larkspur.example"

// parseAllNotebooks returns the notebooks of every workspace, with dates relative to now.
func parseAllNotebooks(now time.Time) (map[string]*notebook.Notebook, error) {
	files, err := archives.ReadDir(".")
	if err != nil {
		return nil, err
	}
	all := map[string]*notebook.Notebook{}
	for _, file := range files {
		data, err := archives.ReadFile(file.Name())
		if err != nil {
			return nil, err
		}
		for _, f := range txtar.Parse(data).Files {
			if all[f.Name], err = parseNotebook(f.Name, insertFakeSecrets(string(f.Data)), all, now); err != nil {
				return nil, fmt.Errorf("parse sample notebook %s: %w", f.Name, err)
			}
		}
	}
	return all, nil
}

// insertFakeSecrets generates credentials for "secrets" to find. As literals, they would trigger secret scanners.
func insertFakeSecrets(text string) string {
	digest := sha512.Sum512([]byte(domain))
	return strings.NewReplacer(
		"{{TOKEN}}", "dapi"+hex.EncodeToString(digest[:16]),
		"{{KEY}}", base64.StdEncoding.EncodeToString(digest[:]),
		"{{PASSWORD}}", base64.RawURLEncoding.EncodeToString(digest[20:32]),
	).Replace(text)
}

func parseNotebook(
	address, text string, earlier map[string]*notebook.Notebook, now time.Time,
) (*notebook.Notebook, error) {
	blocks := strings.Split(text, "\n---")
	head := strings.Split(strings.TrimSuffix(blocks[0], "\n"), "\n")
	attributes := map[string]string{}
	for attribute := range strings.FieldsSeq(head[0]) {
		key, value, _ := strings.Cut(attribute, "=")
		attributes[key] = value
	}
	nb := newNotebook(address)
	nb.Lang, nb.Modified = attributes["lang"], subtractAge(now, attributes["age"])
	if name, value, ok := strings.Cut(attributes["widgets"], ":"); ok {
		nb.Params = []notebook.Param{{Name: name, Default: value}}
	}
	original := earlier[attributes["copy"]]
	if original != nil {
		nb.Lang, nb.Cells = original.Lang, slices.Clone(original.Cells)
	}
	if err := applyEdits(nb.Cells, head[1:]); err != nil {
		return nil, err
	}
	for _, block := range blocks[1:] {
		title, body, _ := strings.Cut(block, "\n")
		nb.Cells = append(nb.Cells, notebook.Cell{Title: strings.TrimSpace(title), Text: strings.Trim(body, "\n")})
	}
	for i := range nb.Cells {
		c := &nb.Cells[i]
		c.Lang, c.Editor = detectCellLang(c.Text, nb.Lang), attributes["by"]+"@"+domain
		c.ID, c.Position = fmt.Sprintf("%s%02d", nb.ID, i), float64(i+1)
		if c.Lang != notebook.Markdown {
			c.Ran = subtractAge(now, attributes["ran"])
		}
	}
	return nb, nil
}

// newNotebook returns an empty notebook with the ids and links of its address.
func newNotebook(address string) *notebook.Notebook {
	a, _ := notebook.ParseAddress(address)
	nb := &notebook.Notebook{
		Source: a.Source, Path: a.Path, Name: path.Base(a.Path), ID: fmt.Sprint(crc32.ChecksumIEEE([]byte(address))),
	}
	nb.Platform, nb.Format, nb.URL = notebook.Databricks, "dbc", formatHostURL(a.Source)+"/#notebook/"+nb.ID
	if a.Source == "legacy" {
		nb.Platform, nb.Format, nb.URL = notebook.Zeppelin, "zeppelin", formatHostURL(a.Source)+"/#/notebook/"+nb.ID
	}
	return nb
}

func formatHostURL(workspace string) string { return "https://" + workspace + "." + domain }

func applyEdits(cells []notebook.Cell, lines []string) error {
	for len(lines) > 0 {
		old := strings.TrimPrefix(lines[0], "< ")
		var replacement []string
		for lines = lines[1:]; len(lines) > 0 && strings.HasPrefix(lines[0], "> "); lines = lines[1:] {
			replacement = append(replacement, lines[0][2:])
		}
		if replacement == nil {
			old = "\n" + old
		}
		if !slices.ContainsFunc(cells, func(c notebook.Cell) bool { return strings.Contains(c.Text, old) }) {
			return fmt.Errorf("apply edit: no cell of the copied notebook contains %q", old)
		}
		for i := range cells {
			cells[i].Text = strings.ReplaceAll(cells[i].Text, old, strings.Join(replacement, "\n"))
		}
	}
	return nil
}

func detectCellLang(text, fallback string) string {
	magic, _ := notebook.SplitMagic(text)
	switch magic {
	case "", "%spark", "%pyspark":
		return fallback
	case "%md":
		return notebook.Markdown
	case "%sh":
		return notebook.Shell
	default:
		return magic[1:]
	}
}

// subtractAge returns now minus an age such as "5h" or "3d".
func subtractAge(now time.Time, age string) time.Time {
	n, _ := strconv.Atoi(strings.TrimRight(age, "hd"))
	if strings.HasSuffix(age, "d") {
		n *= 24
	}
	return now.Add(-time.Duration(n) * time.Hour)
}
