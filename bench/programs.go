package main

import (
	"fmt"
	"slices"
	"time"

	"nbscout/store/query"
)

// A searcher is a peer that runs as a program.
type searcher struct {
	name    string
	idle    program // a command that exits immediately, to measure start-up time
	word    func(text string) program
	pattern func(expr string) program
}

func (b *bench) listSearchers() (peers []searcher, err error) {
	if b.isInstalled("rg") {
		rg := func(args ...string) program {
			flags := []string{"-l", "--no-config", "--no-ignore", "--text"}
			return b.newProgram("rg", slices.Concat(flags, args, []string{b.getWorkPath("text")})...)
		}
		peers = append(peers, searcher{
			name: "ripgrep", idle: b.newProgram("rg", "--version"),
			word:    func(text string) program { return rg("-i", "-F", "-e", text) },
			pattern: func(expr string) program { return rg("--no-unicode", "-e", expr) },
		})
	}
	if b.isInstalled("csearch") {
		index := "CSEARCHINDEX=" + b.getWorkPath("csearch")
		err = b.createIfMissing("csearch", func() error {
			_, err := b.newProgram("cindex", b.getWorkPath("text")).addEnv(index).captureOutput()
			return err
		})
		peers = append(peers, searcher{
			name: "csearch", idle: b.newProgram("csearch"),
			word:    func(text string) program { return b.newProgram("csearch", "-l", "-i", text).addEnv(index) },
			pattern: func(expr string) program { return b.newProgram("csearch", "-l", expr).addEnv(index) },
		})
	}
	return peers, err
}

// comparePrograms times whole processes, including start-up.
func (b *bench) comparePrograms() error {
	peers, err := b.listSearchers()
	if err != nil {
		return err
	}
	word, err := b.findRareWord()
	if err != nil {
		return err
	}
	version, ours := b.newNbscoutCommand("--version"), b.newNbscoutCommand("search", "-l", word)
	times := timeInterleaved(version, b.newProgram(b.getWorkPath("floor")), ours)
	b.printSingleComparison("`nbscout --version`", "a program that only imports glamour:", times[0], times[1])
	b.printSingleComparison("`search -l` for a rare word", "`nbscout --version`", times[2], times[0])
	for _, peer := range peers {
		if err := b.checkListing(peer.name, ours, peer.word(word)); err != nil {
			return err
		}
		times := timeInterleaved(ours, peer.word(word))
		b.printSingleComparison("`search -l` for a rare word", peer.name, times[0], times[1])
	}
	for _, expr := range []string{`\d{4}-\d{2}-\d{2}`, `[A-Z]{4}[0-9A-Z]{16}`, `[0-9a-f]{32}`, `\d+\.\d+\.\d+\.\d+`} {
		ours := b.newNbscoutCommand("search", "-l", "case:yes", query.FormatFilter("re", expr))
		var best []time.Duration
		var name string
		for _, peer := range peers {
			if err := b.checkListing(peer.name, ours, peer.pattern(expr)); err != nil {
				return err
			}
			times := timeInterleaved(ours, version, peer.pattern(expr), peer.idle)
			if best == nil || times[2] < best[2] {
				best, name = times, peer.name
			}
		}
		if best != nil {
			ourTimes := []time.Duration{best[0] - best[1], best[0]}
			peerTimes := []time.Duration{best[2] - best[3], best[2]}
			b.printComparison("`"+expr+"`, net of start-up and whole", name, ourTimes, peerTimes)
		}
	}
	return nil
}

// findRareWord returns a word whose notebook count is at most 1 plus 0.2% of the corpus.
func (b *bench) findRareWord() (string, error) {
	word := b.newWordSampler(5)
	for range 10_000 {
		w := word()
		found, err := searchAllNotebooks(b.ctx, b.snap, w)
		if err != nil {
			return "", err
		}
		if len(w) >= 6 && w[0] < 0x80 && len(found) <= 1+len(b.notebooks)/500 {
			return w, nil
		}
	}
	return "", fmt.Errorf("none of 10,000 sampled words has at least 6 bytes and matches at most %d notebooks",
		1+len(b.notebooks)/500)
}

func (b *bench) checkListing(peer string, ours, theirs program) error {
	listing, err := ours.captureOutput()
	if err != nil {
		return err
	}
	found := parseAddressListing(listing)
	listing, err = theirs.captureOutput()
	if err != nil {
		return err
	}
	theirFound, err := b.parseFileListing(listing)
	if err != nil {
		return err
	}
	if peer == "csearch" {
		found, err = b.filterIndexedByCsearch(found)
		if err != nil {
			return err
		}
	}
	b.recordCheck(peer, ours.args[len(ours.args)-1], found, theirFound)
	return nil
}

// filterIndexedByCsearch removes the paths that cindex skips for a long line or too many trigrams.
func (b *bench) filterIndexedByCsearch(paths []string) ([]string, error) {
	listing, err := b.newProgram("csearch", "-l",
		`\x1f`).addEnv("CSEARCHINDEX=" + b.getWorkPath("csearch")).captureOutput()
	if err != nil {
		return nil, err
	}
	known, err := b.parseFileListing(listing)
	b.addNote("csearch indexed %d of the %d notebooks, and is checked on those.", len(known), len(b.notebooks))
	return slices.DeleteFunc(paths, func(path string) bool {
		_, ok := slices.BinarySearch(known, path)
		return !ok
	}), err
}
