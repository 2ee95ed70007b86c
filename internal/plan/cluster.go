package plan

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
)

// Properties that the engines name in their errors.
const (
	BinaryProperty        = "gostream.cluster.binary"
	StagingProperty       = "gostream.staging.dir"
	SlurmDirProperty      = "gostream.slurm.dir"
	SlurmClustersProperty = "gostream.slurm.clusters"
	PortRangeProperty     = "yarn.app.mapreduce.am.job.client.port-range"
)

// minSilenceMS allows for four heartbeats.
const minSilenceMS = 2000

// Cluster holds the settings of a job on YARN or Slurm. It is zero for a local job.
type Cluster struct {
	Home    fsys.Path     // the user's folder for job files, histories and copies of the binary
	Staging fsys.Path     // where map output and shipped files go; zero for Home
	Binary  fsys.Path     // the gostream that the nodes run; zero for the one installed here
	Silence time.Duration // a process that sends nothing for this long is taken for dead

	Listener           Listener
	SubmitReplication  int // HDFS's copies of the files that every node fetches
	ShuffleReplication int // and of map output; 0 for dfs.replication

	// NodeDir is set on a node where the job may have several workers. It is a local folder that they share.
	NodeDir string

	YARN  YARNSettings
	Slurm SlurmSettings
}

// Listener says where the coordinator waits for workers and clients.
type Listener struct {
	AllInterfaces bool        // or else only on the address of its node's name
	Ports         []PortRange // none: any
}

// PortRange includes both its ends.
type PortRange struct{ First, Last int }

// Site is what a client needs to find and follow jobs on a cluster.
type Site struct {
	Engine   Engine
	Files    mount.Config
	Home     fsys.Path
	Managers ResourceManagers // of YARN
	Clusters []string         // of Slurm; none for this machine's own
}

// Site returns the cluster that the job runs on.
func (j *Job) Site() Site {
	return Site{Engine: j.Engine, Files: j.Files, Home: j.Cluster.Home, Managers: j.Cluster.YARN.Managers, Clusters: j.Cluster.Slurm.Clusters}
}

// SiteOf returns the cluster that conf names. Its Engine is Local if there is none.
func SiteOf(conf *genericopts.Configuration) (Site, error) {
	s := readSettings(conf)
	site := s.site(s.engine(), s.fileSystems())
	return site, s.err
}

func (s *settings) site(engine Engine, files mount.Config) Site {
	site := Site{Engine: engine, Files: files}
	switch engine {
	case YARN:
		if files.StandIn() != "" {
			s.fail("YARN cannot reach the stand-in HDFS in %s: give -jt local, or use the shims that were made without --hdfs", files.StandIn())
		}
		// A folder of our own, since many clusters stage in /user, among the users' files.
		const property = "yarn.app.mapreduce.am.staging-dir"
		site.Managers = s.resourceManagers()
		site.Home = s.path(files, property, "/tmp/hadoop-yarn/staging", files.User, ".gostream")
	case Slurm:
		site.Clusters = s.slurmClusters()
		fallback := ""
		if home, err := os.UserHomeDir(); err == nil {
			fallback = filepath.Join(home, ".gostream")
		}
		if site.Home = s.path(files.OnLocalDisk(), SlurmDirProperty, fallback); !site.Home.IsLocal() {
			s.fail("%s is %q, but must be a mounted folder that the nodes share, as they run gostream from it; %s may be on HDFS or S3",
				SlurmDirProperty, s.text(SlurmDirProperty, ""), StagingProperty)
		}
	}
	return site
}

// path returns the path that a property names, with the names below added. It is the zero Path if neither it nor fallback is set.
func (s *settings) path(files mount.Config, name, fallback string, below ...string) fsys.Path {
	text := s.word(name, fallback)
	if text == "" {
		return fsys.Path{}
	}
	path, err := files.Qualify(text)
	if err == nil {
		path, err = files.Resolve(path.Join(below...)) // NodeManagers need not know the client's views.
	}
	if err != nil {
		s.fail("%s: %w", s.label(name), err)
	}
	return path
}

// destination reads the settings of the job's cluster and of the file systems that it uses.
// Hadoop finds fault with these only as it launches a job, so their errors get that exit status.
func (b *builder) destination() {
	if b.err != nil {
		return
	}
	planned := b.job
	if planned.Engine != Local {
		b.cluster()
	}
	paths := append([]fsys.Path{planned.Commit.Output, planned.Cluster.Home, planned.Cluster.Staging, planned.Cluster.Binary}, planned.Input.Paths...)
	paths = append(append(paths, b.cacheDir), b.depends...)
	for _, entry := range planned.Shipped {
		paths = append(paths, pathOf(entry.Source))
	}
	for _, path := range paths {
		if err := planned.Files.ReadSettings(path); err != nil {
			b.fail("%s: %w", path, err)
		}
	}
	b.err = LaunchError(b.err)
}

func (b *builder) cluster() {
	planned := b.job
	site, binaries := b.site(planned.Engine, planned.Files), planned.Files
	if scheme, _, _ := fsys.Split(b.word(BinaryProperty, "")); scheme == "" {
		binaries = binaries.OnLocalDisk()
	}
	planned.Cluster = Cluster{
		Home: site.Home, Staging: b.path(planned.Files, StagingProperty, ""), Binary: b.path(binaries, BinaryProperty, ""),
		Silence:            time.Duration(b.number("gostream.cluster.heartbeat.timeout.ms", 60_000, minSilenceMS)) * time.Millisecond,
		Listener:           Listener{AllInterfaces: b.flag("gostream.cluster.bind.all", true), Ports: b.portRanges()},
		SubmitReplication:  b.numberIn("mapreduce.client.submit.file.replication", 10, 1, math.MaxInt16),
		ShuffleReplication: b.numberIn("gostream.shuffle.replication", 0, 0, math.MaxInt16),
	}
	switch planned.Engine {
	case YARN:
		planned.Cluster.YARN = b.yarn(site.Managers)
	case Slurm:
		planned.Cluster.Slurm = b.slurm(site.Clusters)
	}
}

// portRanges reads a list such as 50000-50050,50100. As in Hadoop, a range may leave out either end.
func (s *settings) portRanges() (ranges []PortRange) {
	for _, item := range s.list(PortRangeProperty) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(from), "1"), 10, 16)
		last, lastErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(to), "65535"), 10, 16)
		if firstErr != nil || lastErr != nil || first > last {
			s.fail("%s holds %q, but must list ports and ranges of them, as in 50000-50050,50100", s.label(PortRangeProperty), item)
		}
		ranges = append(ranges, PortRange{int(first), int(last)})
	}
	return ranges
}

// Locator returns the properties by which another process finds the job's cluster, and nil for a local job. None is a secret.
func (j *Job) Locator() map[string]string {
	if j.Engine == Local {
		return nil
	}
	locator := map[string]string{"mapreduce.framework.name": j.Engine.String()}
	if clusters := j.Cluster.Slurm.Clusters; len(clusters) > 0 {
		locator[SlurmClustersProperty] = strings.Join(clusters, ",")
	}
	for name, value := range j.Properties {
		for _, prefix := range []string{
			"fs.defaultFS", "dfs.nameservices", "dfs.ha.namenodes.", "dfs.namenode.rpc-address", "dfs.client.use.datanode.hostname",
			"yarn.resourcemanager.address", "yarn.resourcemanager.hostname", "yarn.resourcemanager.ha.",
			"yarn.app.mapreduce.am.staging-dir", "gostream.fs.hdfs.root", SlurmDirProperty, "fs.viewfs.mounttable.", "fs.hdfs.impl",
			"hadoop.security.authentication", "hadoop.security.auth_to_local", "hadoop.rpc.protection", "dfs.data.transfer.protection",
			"dfs.namenode.kerberos.principal", "yarn.resourcemanager.principal", "ipc.client.fallback-to-simple-auth-allowed",
			"gostream.kerberos.", "gostream.proxy.user", "mapreduce.job.credentials.binary", "hadoop.token.files",
		} {
			if strings.HasPrefix(name, prefix) && !secret.IsName(name) && j.Redact(value) == value {
				locator[name] = value
			}
		}
	}
	return locator
}
