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
	s.forEach(s.expandAll(args), s.remove)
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
	if it.Path.IsLocal() {
		if what := s.guard().protects(it.Path.Path); what != "" {
			return it.fault("Not removed: this is " + what + " on the local disk. For a script that means HDFS, use gostream shims --hdfs")
		}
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
