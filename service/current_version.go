package service

import (
	"errors"
	"fmt"

	"nbscout/notebook"
)

// LookupCurrentVersion is LookupAddress for an address from an earlier snapshot. If the address is no longer indexed,
// the error names a sync as the cause.
func (n Notebooks) LookupCurrentVersion(address notebook.Address) (Info, error) {
	info, err := n.LookupAddress(address)
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("a sync has moved or removed %s; repeat the search", address)
	}
	return info, err
}

// ReadCurrentVersion is LookupCurrent, and also returns the notebook with its cells.
func (n Notebooks) ReadCurrentVersion(address notebook.Address) (Info, *notebook.Notebook, error) {
	info, err := n.LookupCurrentVersion(address)
	if err != nil {
		return info, nil, err
	}
	nb, err := n.Read(info.ID)
	return info, nb, err
}
