package fsshell

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

const stickyBit = 0o1000

// modeChange is one clause of a mode such as "u+x,go-w". Bits are numbered as by fsys.UnixMode.
type modeChange struct {
	who      int64 // the bits that it may change
	operator byte
	bits     int64
	search   bool // X: execute, where the file is a folder or has that for someone
}

// parseMode returns nil if text is not a mode.
func parseMode(text string) []modeChange {
	text = strings.TrimSpace(text)
	digits := strings.TrimPrefix(text, "+")
	if bits, err := strconv.ParseUint(digits, 8, 10); err == nil && (len(digits) == 3 || len(digits) == 4) {
		return []modeChange{{who: stickyBit | 0o777, operator: '=', bits: int64(bits)}}
	}
	classes := map[rune]int64{'u': 0o700, 'g': 0o070, 'o': stickyBit | 0o007, 'a': stickyBit | 0o777}
	rights := map[rune]int64{'r': 0o444, 'w': 0o222, 'x': 0o111, 't': stickyBit}
	var changes []modeChange
	for clause := range strings.SplitSeq(text, ",") {
		clause = strings.TrimSpace(clause)
		at := strings.IndexAny(clause, "+-=")
		if at < 0 || strings.Trim(clause[:at], "ugoa") != "" || strings.Trim(clause[at+1:], "rwxXt") != "" {
			return nil
		}
		change := modeChange{operator: clause[at], search: strings.Contains(clause, "X")}
		for _, letter := range clause {
			change.who |= classes[letter]
			change.bits |= rights[letter]
		}
		if change.who == 0 {
			change.who = classes['a']
		}
		changes = append(changes, change)
	}
	return changes
}

func applyMode(changes []modeChange, mode int64, isDir bool) int64 {
	searchable := isDir || mode&0o111 != 0
	for _, c := range changes {
		if c.search && searchable {
			c.bits |= 0o111
		}
		switch bits := c.bits & c.who; c.operator {
		case '+':
			mode |= bits
		case '-':
			mode &^= bits
		default:
			mode = mode&^c.who | bits
		}
	}
	return mode
}

// mayChange reports whether it, which differs from what is asked or not, is to be changed.
// It fails if the guard protects what would be changed, or with -R entered.
func (s *shell) mayChange(it item, differs bool) (bool, error) {
	if !differs && !(it.IsDir && s.has("R")) {
		return false, nil
	}
	target := it
	if it.Path.IsLocal() {
		target.Path.Path = realName(it.Path.Path) // a change follows a link
	}
	err := cmp.Or(s.checkUnprotected(it, "changed"), s.checkUnprotected(target, "changed"))
	return differs && err == nil, err
}

func (s *shell) chmod(args []string) error {
	changes := parseMode(args[0])
	if changes == nil {
		return usageError(fmt.Sprintf("chmod : mode '%s' does not match the expected pattern.", args[0]))
	}
	return s.eachBelow(args[1:], func(it item) error {
		old := fsys.UnixMode(it.Mode)
		mode := applyMode(changes, old, it.IsDir)
		if needed, err := s.mayChange(it, mode != old); !needed {
			return err
		}
		if err := s.files.Chmod(s.ctx, it.Path, fsys.FileMode(mode)); err != nil {
			return fmt.Errorf("changing permissions of '%s': %w", it.shown, err)
		}
		return nil
	})
}

func (s *shell) chown(args []string) error {
	owner, group, _ := strings.Cut(strings.TrimSpace(args[0]), ":")
	if owner == "" && group == "" {
		return usageError(fmt.Sprintf("'%s' does not specify owner or group.", args[0]))
	}
	return s.eachBelow(args[1:], func(it item) error {
		differs := owner != "" && owner != s.owner(it) || group != "" && group != s.group(it)
		if needed, err := s.mayChange(it, differs); !needed {
			return err
		}
		if err := s.files.Chown(s.ctx, it.Path, owner, group); err != nil {
			return fmt.Errorf("changing ownership of '%s': %w", it.shown, err)
		}
		return nil
	})
}

func (s *shell) chgrp(args []string) error {
	return s.chown(append([]string{":" + args[0]}, args[1:]...))
}
