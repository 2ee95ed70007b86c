package mount

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/fsys/hdfs"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// AddTokens adds the delegation tokens that a job needs where Kerberos is on: for each HDFS that the table has used,
// for the default one, and for those in mapreduce.job.hdfs-servers. As in Hadoop, a view stands for all that it links to.
// renewer is the principal that may renew them.
func (t *Table) AddTokens(ctx context.Context, to *hadooprpc.Credentials, renewer string) error {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(t.Properties[name], ",", " ")) }
	for _, uri := range append(list("mapreduce.job.hdfs-servers"), "/") {
		if err := t.useNameSpaces(uri); err != nil {
			return err
		}
	}
	t.mu.Lock()
	used := maps.Clone(t.remote)
	t.mu.Unlock()
	for root, files := range used {
		namespace, isHDFS := files.(*hdfs.FS)
		if !isHDFS {
			continue
		}
		// The ResourceManager refuses a job whose token it cannot renew, as on a cluster that it does not know.
		host, _, _ := strings.Cut(root.Host, ":")
		renewer := renewer
		if slices.Contains(list("mapreduce.job.hdfs-servers.token-renewal.exclude"), host) {
			renewer = ""
		}
		if err := namespace.AddTokens(ctx, to, renewer); err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
	}
	return nil
}

// useNameSpaces counts each HDFS behind uri as used.
func (t *Table) useNameSpaces(uri string) error {
	p, err := t.Qualify(uri)
	if err != nil {
		return err
	}
	roots, err := t.NameSpaces(p)
	for i := 0; err == nil && i < len(roots); i++ {
		_, err = t.fileSystemOf(roots[i])
	}
	return err
}

// OnNode returns c for a job's coordinator and workers, which log in with the job's tokens and not as its submitter did.
func (c Config) OnNode() Config {
	c.Properties, c.HDFS = maps.Clone(c.Properties), maps.Clone(c.HDFS)
	for _, name := range hadooprpc.SubmitterProperties() {
		delete(c.Properties, name)
	}
	for host, settings := range c.HDFS {
		settings.Security = settings.Security.OnNode()
		c.HDFS[host] = settings
	}
	return c
}
