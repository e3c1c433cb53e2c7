package databricks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"nbscout/crawl"
	"nbscout/crawl/httpclient"
	"nbscout/notebook"
	"nbscout/notebook/format"
)

const (
	// maxExportBytes is the workspace's size limit for one export.
	maxExportBytes = 10 << 20
	// maxReplyBytes is sufficient for a base64 export of maxExportBytes, or a listing of 50,000 objects.
	maxReplyBytes = 16 << 20
	// maxUnpackedBytes limits the uncompressed size of one export. A larger export fails with ErrTooLarge.
	maxUnpackedBytes = 64 << 20

	archiveExtension = ""
)

// Fetch exports one notebook as DBC, the only format with the IDs that cell URLs need. DBC includes outputs, so if that
// export is too large or is rejected, Fetch falls back to the SOURCE format.
func (s *Source) Fetch(ctx context.Context, item crawl.Entry) (crawl.Content, error) {
	var result format.Result
	saveResult := func(exported format.Result) { result = exported }
	size, err := s.exportPath(ctx, item.Path, archiveExtension, maxAttempts, saveResult)
	s.recordExportSize(path.Dir(item.Path), 1, size, err)
	if errors.Is(err, crawl.ErrTooLarge) || isBadRequest(err) || err == nil && len(result.Notebooks) == 0 {
		_, err = s.exportPath(ctx, item.Path, getSourceExtension(item.Lang), maxAttempts, saveResult)
	}
	if err != nil {
		return crawl.Content{}, explainNotFound(err)
	}
	if len(result.Notebooks) != 1 {
		return crawl.Content{}, fmt.Errorf("%w: the export contains %d notebooks, expected 1",
			crawl.ErrMalformed, len(result.Notebooks))
	}
	content := s.buildContent(item, result.Notebooks[0])
	for _, problem := range result.Problems {
		content.Problems = append(content.Problems, format.Problem{Path: item.Path, Reason: problem.Reason, Indexed: true})
	}
	return content, nil
}

// FetchFolder exports folder as one DBC archive, and matches its entries to items by ID, or else by path.
func (s *Source) FetchFolder(
	ctx context.Context, folder string, items []crawl.Entry, found func(int, crawl.Content),
) error {
	count := len(items)
	size, err := s.exportPath(ctx, folder, archiveExtension, maxArchiveAttempts, func(archive format.Result) {
		count = max(count, len(archive.Notebooks))
		for i, nb := range matchArchiveEntries(folder, items, archive) {
			found(i, s.buildContent(items[i], nb))
		}
	})
	s.recordExportSize(folder, count, size, err)
	return err
}

// EstimateArchiveCapacity estimates how many of folder's notebooks fit in one export.
func (s *Source) EstimateArchiveCapacity(folder string) int { return s.sizes.estimateCapacity(folder) }

// recordExportSize updates the size estimate with the result of exporting count notebooks of folder as DBC.
func (s *Source) recordExportSize(folder string, count, size int, err error) {
	if errors.Is(err, crawl.ErrTooLarge) {
		s.sizes.addSample(folder, count, maxExportBytes*3/2)
	} else if err == nil {
		s.sizes.addSample(folder, count, size)
	}
}

// getSourceExtension returns the extension that identifies lang to the parser. Python and R have the same header.
func getSourceExtension(lang string) string {
	if lang == notebook.Scala || lang == notebook.SQL || lang == notebook.R {
		return "." + lang
	}
	return ".py"
}

// unpackSemaphore limits the exports being parsed or stored, across all workspaces. If the index writer is slower, the
// other exports wait in compressed form, within the response memory budget.
var unpackSemaphore = make(chan struct{}, 4)

// exportPath exports p in memory: as DBC if extension is archiveExtension, else as SOURCE. It passes the notebooks,
// without outputs, to consume and returns the size of the exported file.
func (s *Source) exportPath(
	ctx context.Context, p, extension string, attemptLimit int, consume func(format.Result),
) (size int, err error) {
	exportFormat := "SOURCE"
	if extension == archiveExtension {
		exportFormat = "DBC"
	}
	query := url.Values{"path": {toRequestPath(p)}, "format": {exportFormat}, "direct_download": {"true"}}
	req := httpclient.Request{
		Path: "/api/2.0/workspace/export", Query: query,
		Endpoint: exportEndpoint, MaxReply: maxReplyBytes, Attempts: attemptLimit,
	}
	err = s.sendRequest(ctx, req, func(reply *httpclient.Reply) error {
		unpackSemaphore <- struct{}{}
		defer func() { <-unpackSemaphore }()
		file, err := unwrapExport(reply)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		result, err := parseExport(p+extension, file)
		if err == nil {
			size = len(file)
			consume(result)
		}
		return err
	})
	return size, err
}

func parseExport(name string, file []byte) (format.Result, error) {
	if sumUncompressedSizes(file) > maxUnpackedBytes {
		return format.Result{}, fmt.Errorf("%w: the uncompressed export size exceeds %d MiB",
			crawl.ErrTooLarge, maxUnpackedBytes>>20)
	}
	result, err := format.Read(name, bytes.NewReader(file), int64(len(file)))
	switch {
	case errors.Is(err, format.ErrTooLarge):
		return result, fmt.Errorf("%w: %w", crawl.ErrTooLarge, err)
	case err != nil || len(result.Notebooks)+len(result.Problems) == 0 && !bytes.HasPrefix(file, []byte("PK")):
		// Truncation or a gateway's HTML page is more likely than corruption in the workspace, so retry.
		cause := cmp.Or(err, errors.New("it contains 0 notebooks"))
		return result, httpclient.MarkErrorRetryable(fmt.Errorf("the export is corrupt: %w", cause))
	}
	return result, nil
}

// unwrapExport returns the exported file. A server that ignores direct_download wraps it in JSON.
func unwrapExport(reply *httpclient.Reply) ([]byte, error) {
	if !bytes.HasPrefix(reply.Body, []byte("{")) {
		return reply.Body, nil
	}
	var wrapped struct{ Content []byte }
	err := decodeReply(reply, &wrapped)
	return wrapped.Content, err
}

// buildContent sets the metadata of nb from item, so that single and archive exports give equal results.
func (s *Source) buildContent(item crawl.Entry, nb *notebook.Notebook) crawl.Content {
	if !strings.Contains(nb.Name, "/") || !strings.HasSuffix(item.Path, "/"+nb.Name) {
		nb.Name = path.Base(item.Path)
	}
	nb.Path, nb.ID, nb.Modified, nb.Platform = item.Path, item.ID, item.Modified, notebook.Databricks
	nb.Lang = cmp.Or(nb.Lang, item.Lang)
	if item.ID != "" {
		nb.URL = s.buildURL("/", "#notebook/"+item.ID)
	}
	return crawl.Content{Notebooks: []*notebook.Notebook{nb}}
}
