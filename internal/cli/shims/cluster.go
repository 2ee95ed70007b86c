package shims

import (
	"os"
	"path/filepath"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/fsys/standin"
	"github.com/gostream/gostream/internal/plan"
)

const (
	confVariable = "HADOOP_CONF_DIR"
	// standInVariable names the folder that stands in for HDFS. It is a variable, and not a site file,
	// so that it holds for a script that sets its own HADOOP_CONF_DIR.
	standInVariable = "GOSTREAM_HDFS"

	defaultFSProperty = "fs.defaultFS"
)

// LoadConfiguration returns the settings of the site files, with the environment's stand-in HDFS if there is one.
// That is the default file system whatever those files say, for they may well say file:///. Only an option can change it.
func LoadConfiguration() (*genericopts.Configuration, error) {
	conf, err := genericopts.Load()
	if dir := os.Getenv(standInVariable); err == nil && dir != "" {
		conf.SetFrom(standin.Property, dir, genericopts.Origin{Option: standInVariable})
		conf.SetFrom(defaultFSProperty, "hdfs://"+standin.Host, genericopts.Origin{File: "$" + standInVariable}) // as a file's, it yields to -conf
	}
	return conf, err
}

// UnusedCluster returns the folder of site files from which Hadoop would take a cluster, while conf
// leaves paths with no scheme on the local disk without having been told to. Otherwise it returns "".
func UnusedCluster(conf *genericopts.Configuration) string {
	if value, _ := conf.Raw(defaultFSProperty); value != "" {
		return ""
	}
	return findCluster()
}

// findCluster looks where Hadoop's launchers do when HADOOP_CONF_DIR is not set.
func findCluster() string {
	if os.Getenv(confVariable) != "" {
		return ""
	}
	candidates := []string{"/etc/hadoop/conf"}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		candidates = append([]string{filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf")}, candidates...)
	}
	for _, dir := range candidates {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			continue
		}
		if remoteFiles, remoteJobs := describeSite(dir); remoteFiles || remoteJobs {
			absolute, _ := filepath.Abs(dir)
			return absolute
		}
	}
	return ""
}

// describeSite reports whether the site files in dir put paths with no scheme, and jobs, elsewhere than on
// this machine. Files that cannot be understood may do both.
func describeSite(dir string) (remoteFiles, remoteJobs bool) {
	conf, err := genericopts.LoadDir(dir)
	if err != nil {
		return true, true
	}
	files, _ := plan.FileSystems(conf) // a bad value of another property says nothing about this
	root, err := files.Qualify("/")
	site, _ := plan.SiteOf(conf)
	return err != nil || !root.IsLocal() || root.Path != "/", site.Engine == plan.YARN
}
