//go:build !linux

package local

import "os"

// WriteBack does nothing: only Linux can start a write without waiting for it.
func (*writer) WriteBack() {}

func reserve(*os.File, int64, int64) bool { return false }
