package main

import (
	"context"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/zoekt"
	"github.com/sourcegraph/zoekt/index"
	zq "github.com/sourcegraph/zoekt/query"
	"github.com/sourcegraph/zoekt/search"
)

// buildZoekt indexes the extracted text in args[0] into args[1], with no symbols and at least a shard for each core.
func buildZoekt(args []string) error {
	text, dir := args[0], args[1]
	list, err := os.ReadFile(text + ".list")
	if err != nil {
		return err
	}
	size, err := sumFileSizes(text)
	if err != nil {
		return err
	}
	const defaultShard = 100 << 20
	builder, err := index.NewBuilder(index.Options{
		IndexDir: dir, RepositoryDescription: zoekt.Repository{Name: "bench"}, DisableCTags: true,
		Parallelism: runtime.NumCPU(), ShardMax: min(int(size+int64(len(list)))/runtime.NumCPU()+1, defaultShard),
		SizeMax: math.MaxInt32, TrigramMax: math.MaxInt32,
	})
	if err != nil {
		return err
	}
	for i, path := range strings.Split(string(list), "\x00") {
		content, err := os.ReadFile(getTextFilePath(text, i))
		if err == nil {
			err = builder.AddFile(path, content)
		}
		if err != nil {
			return err
		}
	}
	return builder.Finish()
}

func (b *bench) newZoektBuildCommand() program {
	self, _ := os.Executable() // on failure, executing the empty path returns an error
	return b.newProgram(self, "-child-zoekt", b.getWorkPath("text"), b.getWorkPath("zoekt"))
}

type zoektIndex struct{ zoekt.Streamer }

func (b *bench) openZoekt() (zoektIndex, error) {
	err := b.createIfMissing("zoekt", func() error {
		_, err := b.newZoektBuildCommand().captureOutput()
		return err
	})
	if err != nil {
		return zoektIndex{}, err
	}
	searcher, err := search.NewDirectorySearcher(b.getWorkPath("zoekt"))
	return zoektIndex{searcher}, err
}

// searchFirstPage runs q without ranking, and stops after pageSize matching lines.
func (z zoektIndex) searchFirstPage(ctx context.Context, q zq.Q) error {
	_, err := z.Search(ctx, q, &zoekt.SearchOptions{
		ShardMaxMatchCount: pageSize, TotalMaxMatchCount: pageSize, MaxMatchDisplayCount: pageSize,
	})
	return err
}

// searchAllFiles requests only file names, so Zoekt does not collect matching lines.
func (z zoektIndex) searchAllFiles(ctx context.Context, q zq.Q) (*zoekt.SearchResult, error) {
	options := &zoekt.SearchOptions{ShardMaxMatchCount: math.MaxInt32, TotalMaxMatchCount: math.MaxInt32}
	return z.Search(ctx, &zq.Type{Type: zq.TypeFileName, Child: q}, options)
}

func listZoektPaths(result *zoekt.SearchResult) (paths []string) {
	for _, file := range result.Files {
		paths = append(paths, file.FileName)
	}
	slices.Sort(paths)
	return paths
}
