package fsshell

import (
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The local paths that no command removes, moves or gives other permissions. A script that was written for HDFS may well
// remove /usr or open up /, meaning its own folders there. Each list holds patterns for path.Match, and serves Linux and macOS alike.
const (
	// systemTrees are refused with all that is in them.
	systemTrees = `/bin /boot /etc /lib /lib32 /lib64 /libx32 /proc /sbin /sys /System /Library /Applications /nix /snap
		/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/include /usr/share
		/usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/etc /usr/local/include /usr/local/share`
	// systemFolders are refused themselves, and may hold a user's data.
	systemFolders = `/ /dev /dev/* /home /media /media/* /mnt /opt /run /srv /tmp /usr /usr/local /usr/src /usr/games /Users /Volumes /Volumes/*
		/var /var/backups /var/cache /var/db /var/folders /var/lib /var/lib/* /var/local /var/log /var/mail /var/opt /var/run /var/spool /var/tmp /var/www`
	homeFolders = `/root /home/* /Users/*`
)

// checkUnprotected fails if it is a local path that the guard protects. done is what the command would do to it, such as "removed".
func (s *shell) checkUnprotected(it item, done string) error {
	p := it.Path
	if real, err := s.files.Resolve(p); err == nil {
		p = real
	}
	if !p.IsLocal() {
		return nil
	}
	if what := s.guard().protects(p.Path); what != "" {
		return it.fault("Not " + done + ": this is " + what + " on the local disk. For a script that means HDFS, use gostream shims --hdfs")
	}
	return nil
}

// guard decides which local paths are too precious to remove.
type guard struct {
	root  string   // what stands for /; empty but in tests
	homes []string // the user's, which may be anywhere
}

func newGuard() guard {
	g := guard{homes: []string{os.Getenv("HOME")}}
	if account, err := user.Current(); err == nil {
		g.homes = append(g.homes, account.HomeDir)
	}
	return g
}

// protects says what an absolute name is, such as "a home folder", or returns "" if it may be removed.
func (g guard) protects(name string) string {
	// Removal follows the links on the way to a name, though not the name itself.
	for _, name := range []string{name, filepath.Join(realName(filepath.Dir(name)), filepath.Base(name))} {
		if g.isSystems(name) {
			return "a part of the system"
		}
		if g.matches(homeFolders, name) {
			return "a home folder"
		}
		for _, home := range g.homes {
			if filepath.IsAbs(home) && (isWithin(filepath.Clean(home), name) || isWithin(realName(home), name)) {
				return "your home folder, or holds it,"
			}
		}
	}
	return ""
}

func (g guard) isSystems(name string) bool {
	if g.matches(systemFolders, name) {
		return true
	}
	for ; name != "/"; name = filepath.Dir(name) {
		if g.matches(systemTrees, name) {
			return true
		}
	}
	return false
}

// matches ignores case, as macOS's disks do. There /etc, /tmp and /var are links into /private.
func (g guard) matches(patterns, name string) bool {
	name, below := strings.CutPrefix(name, g.root)
	name = strings.ToLower(path.Join("/", name))
	if isWithin(name, "/private") {
		name = path.Join("/", strings.TrimPrefix(name, "/private"))
	}
	return below && slices.ContainsFunc(strings.Fields(strings.ToLower(patterns)), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// isWithin reports whether name is dir, or lies below it.
func isWithin(name, dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }

// realName resolves the links in as much of an absolute name as exists.
func realName(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(realName(dir), filepath.Base(name))
	}
	return name
}
