package mapcache

import "syscall"

func hasDefaultACL(dir string) bool {
	size, err := syscall.Getxattr(dir, "system.posix_acl_default", nil)
	return err == nil && size > 0
}
