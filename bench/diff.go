package main

import (
	"errors"
	"fmt"
	"strconv"

	"nbscout/store"
	"nbscout/store/clones"
)

// findLargestPair returns the pair of non-identical clones with the most cells.
func (b *bench) findLargestPair() (pair [2]store.Info, err error) {
	families, err := clones.NewReader(b.snap).ListFamilies(b.ctx, clones.DefaultOptions())
	for _, f := range families {
		for _, member := range f.Members[1:] {
			if member.Distance > 0 && min(f.Centre().Cells, member.Cells) > min(pair[0].Cells, pair[1].Cells) {
				pair = [2]store.Info{f.Centre(), member.Info}
			}
		}
	}
	if err == nil && pair[0].Cells == 0 {
		err = errors.New("found no clone pair with a distance above 0 in the corpus")
	}
	return pair, err
}

// compareDiffs runs nbscout and nbdiff on the same two ipynb files, without outputs.
func (b *bench) compareDiffs() error {
	if !b.isInstalled("nbdiff") {
		return nil
	}
	pair, err := b.findLargestPair()
	if err != nil {
		return err
	}
	var files [2]string
	for i, info := range pair {
		files[i] = b.getWorkPath("side" + strconv.Itoa(i) + ".ipynb")
		text, err := b.newNbscoutCommand("show", "--format", "ipynb", info.Address.String()).captureOutput()
		if err == nil {
			err = writeFile(files[i], []byte(text))
		}
		if err != nil {
			return err
		}
	}
	ours := b.newNbscoutCommand("diff", files[0], files[1])
	theirs := b.newProgram("nbdiff", "--sources", "--no-color", "--no-git", "--no-use-diff", files[0], files[1])
	for _, p := range []program{ours, theirs} {
		out, err := p.captureOutput()
		if err != nil || out == "" {
			return errors.Join(fmt.Errorf("%s printed no diff of %s and %s", p.args[0], files[0], files[1]), err)
		}
	}
	times := timeInterleaved(ours, theirs)
	b.printSingleComparison(fmt.Sprintf("`diff` of %d and %d cells", pair[0].Cells, pair[1].Cells), "nbdime", times[0],
		times[1])
	return nil
}
