package local

import "golang.org/x/sys/unix"

// WriteBack ignores errors: the kernel keeps them for Sync.
func (w writer) WriteBack() {
	unix.SyncFileRange(int(w.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
