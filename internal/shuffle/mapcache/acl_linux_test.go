package mapcache

import (
	"encoding/binary"
	"os"
	"syscall"
	"testing"
)

func TestADefaultACLSharesTheFolder(t *testing.T) {
	const version, owner, group, others = 2, 0x01, 0x04, 0x20 // of linux/posix_acl.h
	acl := binary.LittleEndian.AppendUint32(nil, version)
	for _, entry := range [][2]uint16{{owner, 7}, {group, 5}, {others, 0}} {
		acl = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(acl, entry[0]), entry[1])
		acl = binary.LittleEndian.AppendUint32(acl, 1<<32-1) // no id
	}
	f := newFolder(t)
	if err := syscall.Setxattr(f.Dir.Dir().Path, "system.posix_acl_default", acl, 0); err != nil {
		t.Skip("this disk has no ACLs:", err)
	}
	entry := put(t, f, "a")
	for path, want := range map[string]os.FileMode{f.Dir.Path: 0o750, f.root().Path: 0o750, entry.Path: 0o640} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s has %v, want %v (%v)", path, info.Mode(), want, err)
		}
	}
}
