package fsys

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// UmaskProperty names the permissions that new files and folders do not get.
const UmaskProperty = "fs.permissions.umask-mode"

// ParseUmask reads a value of UmaskProperty. An octal number gives the permissions that are taken away,
// and the symbolic form those that are left: 027 and "u=rwx,g=rx,o=" are the same.
func ParseUmask(text string) (fs.FileMode, error) {
	if mask, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), "+"), 8, 9); err == nil {
		return fs.FileMode(mask), nil
	}
	bitsOf := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(letters string) (bits fs.FileMode) {
		for _, letter := range letters {
			bits |= bitsOf[letter]
		}
		return bits
	}
	var left fs.FileMode
	for clause := range strings.SplitSeq(text, ",") {
		clause = strings.TrimSpace(clause)
		at := strings.IndexAny(clause, "+-=")
		if at < 0 || strings.Trim(clause[:at], "ugoa") != "" || strings.Trim(clause[at+1:], "rwx") != "" {
			return 0, fmt.Errorf("%s is %q, but must be like 027 or u=rwx,g=rx,o=", UmaskProperty, text)
		}
		who := fs.ModePerm
		if at > 0 {
			who = union(clause[:at])
		}
		switch rights := who & union(clause[at+1:]); clause[at] {
		case '+':
			left |= rights
		case '-':
			left &^= rights
		default:
			left = left&^who | rights
		}
	}
	return fs.ModePerm &^ left, nil
}
