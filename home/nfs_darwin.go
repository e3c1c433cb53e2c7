package home

import "golang.org/x/sys/unix"

func isOnNFS(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "nfs"
}
