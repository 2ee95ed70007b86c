//go:build !linux

package local

// WriteBack does nothing: only Linux can start a write without waiting for it.
func (writer) WriteBack() {}
