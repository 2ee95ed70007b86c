package fsshell

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

func (s *shell) rm(args []string) error {
	for _, arg := range args {
		if scheme, _, _ := fsys.Split(arg); scheme == "" && s.unusedCluster != "" {
			return fmt.Errorf("`%s': Not removed: Hadoop would take this for a path on the cluster that %s names, and gostream for a local one. "+
				"Set HADOOP_CONF_DIR to that folder, or start a local path with file://", arg, s.unusedCluster)
		}
	}
	items := s.expandAll(args)
	if err := s.checkAllUnprotected(args, items); err != nil {
		return err
	}
	s.forEach(items, s.remove)
	return nil
}

// checkAllUnprotected stops the whole command at one protected path, since that shows that the others were
// not meant for the local disk either: /* holds /data as well as /bin. To remove FOLDER/* counts as removing FOLDER.
func (s *shell) checkAllUnprotected(args []string, items []item) error {
	for _, arg := range args {
		pattern, err := s.files.QualifyGlob(arg)
		if err != nil || !pattern.IsLocal() || pattern.IsRoot() || strings.Trim(pattern.Base(), "*") != "" {
			continue
		}
		for _, folder := range s.expandAll([]string{"file://" + pattern.Dir().Path}) {
			folder.shown, folder.Path.Path = arg, realName(folder.Path.Path)
			if err := s.checkUnprotected(folder, "emptied"); err != nil {
				return err
			}
		}
	}
	for _, it := range items {
		if err := s.checkUnprotected(it, "removed"); err != nil && it.exists {
			if len(items) > 1 {
				return fmt.Errorf("%w. Nothing was removed", err)
			}
			return err
		}
	}
	return nil
}

func (s *shell) remove(it item) error {
	switch {
	case !it.exists && s.has("f"):
		return nil
	case !it.exists:
		return it.fault(notFound)
	case it.IsDir && !s.has("r") && !s.has("R"):
		return it.fault(isDirectory)
	case it.Path.IsRoot():
		return it.fault("Cannot remove the root of a file system")
	}
	var err error
	if it.Path, err = s.files.Movable(it.Path); err != nil { // What follows concerns the file system behind a viewfs path.
		return err
	}
	if kept, err := s.moveToTrash(it); kept || err != nil {
		return err
	}
	if agreed, err := s.confirm(it); !agreed {
		return err
	}
	if err := s.files.RemoveAll(s.ctx, it.Path); err != nil {
		return err
	}
	fmt.Fprintln(s.stdout, "Deleted", it.shown)
	return s.keepParent(it)
}

// confirm asks, given -safely, before many files are deleted. No answer is a no.
func (s *shell) confirm(it item) (agreed bool, _ error) {
	if !s.has("safely") {
		return true, nil
	}
	const property = "hadoop.shell.safely.delete.limit.num.files"
	limit, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(s.files.Properties[property]), "100"), 10, 64)
	if err != nil {
		return false, fmt.Errorf("%s must be a number of files", property)
	}
	sum, err := s.summarize(it)
	if err != nil || limit <= 0 || sum.files <= limit {
		return err == nil, err
	}
	answers := bufio.NewReader(s.stdin)
	s.stdin = answers // which may have read the next question's answer
	fmt.Fprintf(s.stderr, "Proceed deleting %d files? (Y or N) ", sum.files)
	answer, _ := answers.ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return true, nil
	}
	fmt.Fprintln(s.stderr, "Delete aborted at user request.")
	return false, nil
}
