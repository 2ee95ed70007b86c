package extsort

import (
	"bytes"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// retiredPages retires the second of a file's three huge pages, and reports which of them are cached and which still hold data.
func retiredPages(t *testing.T, f *os.File) (cached, stored [3]bool) {
	retireRange(f, hugePage, hugePage)
	page := make([]byte, hugePage)
	for i := range cached {
		var pages unix.Cachestat_t
		if err := unix.Cachestat(uint(f.Fd()), &unix.CachestatRange{Off: uint64(i * hugePage), Len: hugePage}, &pages, 0); err != nil {
			t.Skip("the kernel does not tell what is cached:", err)
		}
		cached[i] = pages.Cache > 0
	}
	for i := range stored {
		if _, err := f.ReadAt(page, int64(i*hugePage)); err != nil {
			t.Fatal(err)
		}
		stored[i] = bytes.Count(page, []byte{1}) == hugePage
	}
	return cached, stored
}

func TestARetiredRangeLeavesMemoryAndStaysOnlyOnARoomyDisk(t *testing.T) {
	for name, c := range map[string]struct {
		dir          string
		synced, disk bool
	}{
		"not yet written": {dir: t.TempDir()},
		"on the disk":     {t.TempDir(), true, true},
		"in tmpfs":        {dir: "/dev/shm", synced: true},
	} {
		t.Run(name, func(t *testing.T) {
			spill, err := CreateSpill(c.dir)
			if err != nil {
				t.Skip(err)
			}
			defer spill.Close()
			f := spill.(*os.File)
			if _, err = f.Write(bytes.Repeat([]byte{1}, 3*hugePage)); err == nil && c.synced {
				err = f.Sync()
			}
			if err != nil {
				t.Fatal(err)
			}
			if c.disk && !(writtenOut(f, 0, hugePage) && onRoomyDisk(f)) {
				t.Skip("the folder is not on a disk with room that shows its cache")
			}
			cached, stored := retiredPages(t, f)
			if cached[1] || stored != [3]bool{true, c.disk, true} {
				t.Errorf("cached %v, stored %v", cached, stored)
			}
		})
	}
}
