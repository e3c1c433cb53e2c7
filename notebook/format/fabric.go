package format

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/go-faster/jx"

	"nbscout/notebook"
)

// readFabric parses text, the content after the header of a Fabric source file. Each section starts with a marker line.
func readFabric(nb *notebook.Notebook, s *readBuffers, text []byte) {
	comment := getCommentPrefix(nb.Lang)
	isMarker := func(line []byte) bool { return parseFabricKeyword(line) != "" }
	var keyword string
	for more := true; more && hasCellCapacity(nb); {
		var body, marker []byte
		body, marker, text, more = cutAtLine(text, comment+" ", isMarker)
		switch keyword {
		case "CELL", "PARAMETERS CELL":
			c := notebook.Cell{Lang: nb.Lang, Parameters: keyword != "CELL"}
			setCode(&c, s.uncommentLines(body, comment+" MAGIC"))
			addCell(nb, c)
		case "MARKDOWN":
			var c notebook.Cell
			setMarkdown(&c, s.uncommentLines(body, comment))
			addCell(nb, c)
		case "METADATA": // the metadata of the preceding cell, or of the notebook if no cell precedes it
			n := len(nb.Cells)
			if n > 0 {
				readFabricMetadata(&nb.Cells[n-1], s.uncommentLines(body, comment+" META"))
			}
		}
		keyword = parseFabricKeyword(marker)
	}
}

func parseFabricKeyword(line []byte) string {
	if keyword, ok := bytes.CutSuffix(line, []byte(" ********************")); ok {
		switch string(keyword) {
		case "CELL", "PARAMETERS CELL", "MARKDOWN", "METADATA", "ATTACHMENTS":
			return string(keyword)
		}
	}
	return ""
}

// readFabricMetadata sets c.Lang and c.Disabled from the JSON in data. It ignores syntax errors, since the metadata is
// optional.
func readFabricMetadata(c *notebook.Cell, data []byte) {
	d := &decoder{json: jx.DecodeBytes(data)}
	for key := range d.iterateFields {
		switch string(key) {
		case "language":
			magic, _ := notebook.SplitMagic(c.Text)
			if c.Lang != notebook.Markdown && lookupMagicLang(strings.ToLower(magic)) == "" {
				c.Lang = cmp.Or(normalizeLang(d.readString()), c.Lang)
			}
		case "frozen":
			c.Disabled = d.readBool()
		}
	}
}

type fabricItem struct{ name, id string }

// readFabricItem returns the name and id of a Fabric KIND-content.EXT file. It reads the sibling .platform file, and
// falls back to the directory name, which is the item name plus suffix.
func (in *input) readFabricItem(suffix string) (fabricItem, bool) {
	base := notebook.TrimExt(path.Base(in.name))
	if base != "notebook-content" && base != "pipeline-content" {
		return fabricItem{}, false
	}
	var item fabricItem
	if in.openSibling != nil {
		if f, err := in.openSibling(".platform"); err == nil {
			item, _ = readObject(f, readPlatformFile) // on error, fall back to the directory name
			f.Close()
		}
	}
	if name, ok := strings.CutSuffix(path.Base(path.Dir(in.name)), suffix); ok {
		item.name = cmp.Or(item.name, strings.ToValidUTF8(name, replacement))
	}
	return item, item.name != ""
}

func readPlatformFile(_ *input, d *decoder) (item fabricItem) {
	for key := range d.iterateFields {
		switch string(key) {
		case "metadata":
			item.name = d.readKey("displayName", d.readString)
		case "config":
			item.id = d.readKey("logicalId", d.readString)
		}
	}
	return item
}

func (in *input) applyFabricIdentity(nb *notebook.Notebook) {
	if item, ok := in.readFabricItem(".Notebook"); ok {
		nb.Platform, nb.Name, nb.ID = notebook.Fabric, item.name, item.id
	}
}
