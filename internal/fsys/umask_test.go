package fsys

import (
	"io/fs"
	"testing"
)

func TestUmasksAreOctalOrSymbolic(t *testing.T) {
	for text, want := range map[string]fs.FileMode{
		"022": 0o022, " 0077 ": 0o077, "0": 0, "u=rwx,g=rx,o=": 0o027, "a+rwx, go-w": 0o022, "=r": 0o333, "u=rwx": 0o077,
	} {
		if got, err := ParseUmask(text); got != want || err != nil {
			t.Errorf("%q gives %o, %v; want %o", text, got, err, want)
		}
	}
	for _, text := range []string{"", "088", "1777", "u", "u=rwz", "z=r", "u=r,"} {
		if _, err := ParseUmask(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
