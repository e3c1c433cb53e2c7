package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// evictFromPageCache drops a file from the page cache with fadvise, which is why bench builds only on Linux.
func evictFromPageCache(name string, _ int64) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}
