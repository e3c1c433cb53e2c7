package crawl

import (
	"cmp"
	"fmt"

	"nbscout/notebook/format"
	"nbscout/store"
)

const encodingRemedy = "add the source again with --encoding NAME, such as windows-1252"

// newUndecodedSkip returns the record of the notebook at path, which is indexed with undecoded bytes.
func (p *sourceSync) newUndecodedSkip(path string) store.Skip {
	reason := format.DescribeUndecodedBytes(p.Encoding) + "; " + encodingRemedy
	return store.Skip{Path: path, Reason: reason, Indexed: true, Undecoded: true}
}

// reportUndecodedNotebooks counts the notebooks with undecoded bytes in p.skips, and warns when their number changes.
func (p *sourceSync) reportUndecodedNotebooks() {
	var firstPath string
	for _, s := range p.skips {
		if s.Undecoded {
			firstPath = cmp.Or(firstPath, s.Path)
			p.report.Undecoded++
		}
	}
	subject := firstPath + " is"
	if p.report.Undecoded > 1 {
		subject = fmt.Sprintf("%d notebooks, such as %s, are", p.report.Undecoded, firstPath)
	}
	if p.report.Undecoded > 0 {
		p.addPersistentWarning(fmt.Sprintf("%s %s, so searches miss the words with invalid bytes. To decode them, %s.",
			subject, format.DescribeUndecodedBytes(p.Encoding), encodingRemedy))
	}
}
