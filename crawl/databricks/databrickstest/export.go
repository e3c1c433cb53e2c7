package databrickstest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"

	"nbscout/notebook"
	"nbscout/notebook/format"
)

// prebuiltExports caches a notebook's export formats, so that serving them adds little CPU time to a benchmark.
type prebuiltExports struct {
	source          []byte
	entry           *zip.File // the compressed archive entry
	omitFromArchive bool
}

// must returns value, or panics if err is not nil, which means that a test notebook cannot be serialized.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("databrickstest: %w", err))
	}
	return value
}

func buildExports(input Notebook, id int64) *prebuiltExports {
	nb := *input.Notebook
	nb.ID, nb.Cells = strconv.FormatInt(id, 10), slices.Clone(nb.Cells)
	if nb.Name == "" {
		nb.Name = path.Base(nb.Path)
	}
	for i := range nb.Cells {
		nb.Cells[i].ID, nb.Cells[i].Position = strconv.Itoa(1001+i), float64(i+1)
	}
	var source, archive bytes.Buffer
	must(format.Write(&source, &nb, "source"))
	must(0, format.WriteDBC(&archive, []*notebook.Notebook{&nb}))
	entry := readFirstZipEntry(archive.Bytes())
	if input.Output != nil {
		results := fmt.Sprintf(`"results":{"type":"html","data":%s},"command":`, must(json.Marshal(string(input.Output))))
		text := bytes.Replace(must(io.ReadAll(must(entry.Open()))), []byte(`"command":`), []byte(results), 1)
		var rezipped bytes.Buffer
		zw := zip.NewWriter(&rezipped)
		must(must(zw.Create(entry.Name)).Write(text))
		must(0, zw.Close())
		entry = readFirstZipEntry(rezipped.Bytes())
	}
	return &prebuiltExports{source: source.Bytes(), entry: entry, omitFromArchive: input.OmitFromArchive}
}

func readFirstZipEntry(archive []byte) *zip.File {
	return must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File[0]
}

// An archiveMember is a notebook and its entry name in one archive.
type archiveMember struct {
	name string
	*prebuiltExports
}

// appendMembers appends the notebooks at and below o to list, with prefix removed from their names.
func (o *object) appendMembers(list []archiveMember, prefix string) []archiveMember {
	if o.stored != nil {
		list = append(list, archiveMember{strings.TrimPrefix(strings.TrimPrefix(o.path, prefix), "/"), o.stored})
	}
	for _, child := range o.children {
		if child.stored == nil || !child.stored.omitFromArchive {
			list = child.appendMembers(list, prefix)
		}
	}
	return list
}

func (w *Workspace) handleExport(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	o := w.findObject(rw, r)
	if o == nil {
		w.mu.Unlock()
		return
	}
	prefix := path.Dir(o.path)
	if w.opts.RelativeEntries && o.isFolder() {
		prefix = o.path
	}
	members := o.appendMembers(nil, prefix)
	w.mu.Unlock()

	var file []byte
	exportFormat := r.URL.Query().Get("format")
	switch {
	case exportFormat == "DBC" && (o.isFolder() || o.kind == "NOTEBOOK"):
		file = buildArchive(members, w.opts.SizeLimit)
	case exportFormat == "SOURCE" && o.kind == "NOTEBOOK":
		file = members[0].source
	default:
		Reply{Status: 400, Body: `{"error_code":"BAD_REQUEST","message":"Cannot be exported in this format."}`}.Write(rw)
		return
	}
	switch {
	case len(file) > w.opts.SizeLimit:
		w.mu.Lock()
		w.counts["oversize"]++
		w.mu.Unlock()
		w.opts.TooLarge.Write(rw)
	case w.opts.Base64 || r.URL.Query().Get("direct_download") != "true":
		WriteJSON(rw, map[string]any{"content": file})
	default:
		rw.Header().Set("Content-Length", strconv.Itoa(len(file)))
		_, _ = rw.Write(file) // the client may have disconnected
	}
}

// buildArchive returns a DBC archive of members. It stops adding entries once the size exceeds limit.
func buildArchive(members []archiveMember, limit int) []byte {
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	must(io.WriteString(must(zw.CreateHeader(&zip.FileHeader{Name: "manifest.mf"})), `{"version":"Manifest"}`))
	for _, m := range members {
		if archive.Len() > limit {
			break
		}
		header := m.entry.FileHeader
		header.Name = m.name + path.Ext(header.Name)
		must(io.Copy(must(zw.CreateRaw(&header)), must(m.entry.OpenRaw())))
	}
	must(0, zw.Close())
	return archive.Bytes()
}
