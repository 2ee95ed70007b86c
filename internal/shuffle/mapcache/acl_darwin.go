package mapcache

// hasDefaultACL need not look, as an ACL of macOS holds whatever the permissions are.
func hasDefaultACL(string) bool { return false }
