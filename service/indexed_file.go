package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nbscout/notebook"
	"nbscout/store"
)

// ResolveIndexedOrFile is ResolveIndexed, but resolves a file on disk to the notebooks indexed from it.
func (n Notebooks) ResolveIndexedOrFile(ref string) ([]Info, error) {
	stat, err := os.Stat(ref)
	if err != nil || stat.IsDir() {
		return n.ResolveInIndex(ref)
	}
	infos, err := n.FindIndexedFile(ref)
	if err != nil {
		return nil, err
	}
	if len(infos) == 0 {
		return nil, fmt.Errorf("%s is not in the index, which is required to resolve calls. "+
			"Sync its source, or add its directory with: nbscout add %s", ref, QuoteShellWord(filepath.Dir(ref)))
	}
	return infos, nil
}

// FindIndexedFile returns the notebooks, except gone ones, that local sources have indexed from file.
// If none was indexed under the name of file, and file is a symbolic link, it returns those of the link's target.
func (n Notebooks) FindIndexedFile(file string) ([]store.Info, error) {
	fileStat, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	all, err := n.snapshot.index.ListNotebooks("")
	if err != nil {
		return nil, err
	}
	name := "/" + fileStat.Name()
	found := slices.DeleteFunc(all, func(info store.Info) bool {
		end := strings.LastIndex(info.Path+"/", name+"/") // the path of an archive entry continues after the archive name
		if end < 0 || info.Gone {
			return true
		}
		address := notebook.Address{Source: info.Source, Path: info.Path[:end] + name}
		indexedFile, ok := n.snapshot.service.home.FindFile(address)
		indexed, err := os.Stat(indexedFile)
		return !ok || err != nil || !os.SameFile(indexed, fileStat)
	})
	target, err := filepath.EvalSymlinks(file)
	if len(found) == 0 && err == nil && "/"+filepath.Base(target) != name {
		return n.FindIndexedFile(target)
	}
	return found, nil
}

// FindSourceFile returns the file that the notebook at address was read from.
// ok is false for a notebook on a server or inside an archive.
func (svc *Service) FindSourceFile(address notebook.Address) (file string, ok bool) {
	return svc.home.FindFile(address)
}
