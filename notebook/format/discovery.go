package format

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"nbscout/notebook"
)

// An IndexRow is one cell in a Parquet index. The columns up to cUrl are Notebook Discovery's, in its order. The
// remaining columns are nbscout extensions that make the export lossless.
type IndexRow struct {
	NbLang    string  `parquet:"nbLang,dict"`
	NbName    string  `parquet:"nbName,dict"`
	NbFolder  string  `parquet:"nbFolder,dict"`
	NbOrigID  int64   `parquet:"nbOrigId"`
	NbURL     string  `parquet:"nbUrl,dict"`
	CPos      float64 `parquet:"cPos"`
	COrigID   int64   `parquet:"cOrigId"`
	CDateTime int64   `parquet:"cDateTime"`
	CText     string  `parquet:"cText"`
	CLang     string  `parquet:"cLang,dict"`
	CURL      string  `parquet:"cUrl"`

	NbSource    string `parquet:"nbSource,dict"`
	NbPath      string `parquet:"nbPath,dict"`
	NbPlatform  string `parquet:"nbPlatform,dict"`
	NbID        string `parquet:"nbId,dict"`
	NbModified  int64  `parquet:"nbModified"`
	CNumber     int64  `parquet:"cNumber"`
	CID         string `parquet:"cId"`
	CLanguage   string `parquet:"cLanguage,dict"`
	CTitle      string `parquet:"cTitle"`
	CEditor     string `parquet:"cEditor,dict"`
	CParameters bool   `parquet:"cParameters"`
	CDisabled   bool   `parquet:"cDisabled"`
}

// A SimilarityRow lists the clones of one notebook by ascending distance. The last two columns are nbscout extensions.
type SimilarityRow struct {
	NbURL    string      `parquet:"nbUrl"`
	Similar  []Neighbour `parquet:"similar,list"`
	NbSource string      `parquet:"nbSource,dict"`
	NbPath   string      `parquet:"nbPath"`
}

// A Neighbour is one clone in a SimilarityRow.
type Neighbour struct {
	JaccardDistance float32 `parquet:"JaccardDistance"`
	NbURL           string  `parquet:"nbUrl,dict"`
}

// GetRowURL returns the value of the nbUrl column, the join key of the two exports: nb.URL, or the address if nb has no
// URL.
func GetRowURL(nb *notebook.Notebook) string { return cmp.Or(nb.URL, nb.Address().String()) }

// NewIndexRow returns the row for nb.Cells[i].
func NewIndexRow(nb *notebook.Notebook, i int) IndexRow {
	c := &nb.Cells[i]
	folder, _ := path.Split(nb.Path)
	return IndexRow{
		NbLang: nb.Lang, NbName: nb.Name, NbFolder: folder, NbOrigID: parseNumericID(nb.ID), NbURL: GetRowURL(nb),
		CPos: getCellPosition(nb, i), COrigID: parseNumericID(c.ID), CDateTime: convertTimeToMillis(c.Ran), CText: c.Text,
		CLang: mapDiscoveryLang(c.Lang, nb.Lang), CURL: cmp.Or(nb.BuildCellURL(c), GetRowURL(nb)),

		NbSource: nb.Source, NbPath: nb.Path, NbPlatform: nb.Platform, NbID: nb.ID,
		NbModified: convertTimeToMillis(nb.Modified),
		CNumber:    int64(i + 1), CID: c.ID, CLanguage: c.Lang, CTitle: c.Title, CEditor: c.Editor,
		CParameters: c.Parameters, CDisabled: c.Disabled,
	}
}

// mapDiscoveryLang maps lang to one of Notebook Discovery's eight languages, defaulting to notebookLang.
func mapDiscoveryLang(lang, notebookLang string) string {
	switch lang {
	case notebook.Python, notebook.Scala, notebook.SQL, notebook.R, notebook.Markdown, notebook.Run, notebook.Shell:
		return lang
	case notebook.FS:
		return "dbfs"
	}
	return notebookLang
}

// buildNotebookHeader returns the row's notebook, without cells.
func (r *IndexRow) buildNotebookHeader() *notebook.Notebook {
	nb := &notebook.Notebook{
		Name:     r.NbName,
		Lang:     cmp.Or(normalizeLang(r.NbLang), notebook.Python),
		Platform: cmp.Or(r.NbPlatform, notebook.Databricks),
		Format:   "parquet",
		ID:       cmp.Or(r.NbID, formatID(r.NbOrigID)),
		Modified: convertMillisToTime(float64(r.NbModified)),
	}
	nb.Path = path.Join("/", r.NbPath)
	if r.NbPath == "" {
		nb.Path = path.Join("/", r.NbFolder, cmp.Or(r.NbName, "unnamed"))
		if rest, ok := strings.CutPrefix(nb.Path, "/Workspace/"); ok {
			nb.Path = "/" + rest
		}
	}
	if strings.HasPrefix(r.NbURL, "https://") || strings.HasPrefix(r.NbURL, "http://") {
		nb.URL = r.NbURL
	}
	return nb
}

func (r *IndexRow) buildCell() notebook.Cell {
	c := notebook.Cell{
		Lang:       strings.Replace(normalizeLang(r.CLang), "dbfs", notebook.FS, 1),
		Title:      r.CTitle,
		ID:         cmp.Or(r.CID, formatID(r.COrigID)),
		Position:   r.CPos,
		Ran:        convertMillisToTime(float64(r.CDateTime)),
		Editor:     r.CEditor,
		Parameters: r.CParameters,
		Disabled:   r.CDisabled,
	}
	if r.CLanguage == "" {
		setCode(&c, []byte(r.CText))
	} else {
		c.Lang = normalizeLang(r.CLanguage)
		c.Text = normalizeCellText([]byte(r.CText), c.Lang)
	}
	return c
}

func formatID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
