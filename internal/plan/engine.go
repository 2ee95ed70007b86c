package plan

import (
	"os"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// Engine is where a job's tasks run.
type Engine uint8

const (
	Local Engine = iota
	YARN
	Slurm
)

// String returns the engine's value of mapreduce.framework.name.
func (e Engine) String() string {
	return [...]string{"local", "yarn", "slurm"}[e]
}

// engine returns the engine that the settings name. Settings that give the address of YARN's master, the
// ResourceManager, mean YARN, unless they ask for local outright. So a job meant for a cluster never runs here by mistake.
func (s *settings) engine() Engine {
	const framework, tracker = "mapreduce.framework.name", "mapreduce.jobtracker.address"
	manager := s.resourceManager()
	switch name := strings.ToLower(s.word(framework, "")); name {
	case "yarn":
		return YARN
	case "slurm":
		return Slurm
	case "local":
		if manager == "" || s.conf.Origin(manager).File != "" {
			return Local
		}
		if s.conf.Origin(framework).File != "" { // The command line or the program outranks a file.
			return YARN
		}
		s.warn("%s has no effect, because %s is local", manager, framework)
	case "":
		switch address := s.word(tracker, ""); {
		case address == "local":
		case manager != "":
			return YARN
		case address != "":
			s.fail("%s names the JobTracker %s, which Hadoop 2 replaced: give -jt the address of YARN's ResourceManager, or local", s.label(tracker), address)
		}
	default:
		s.fail("%s is %q, but must be local, yarn or slurm", s.label(framework), name)
	}
	return Local
}

// resourceManager returns the property that names a ResourceManager, or "".
func (s *settings) resourceManager() string {
	for _, name := range []string{"yarn.resourcemanager.address", "yarn.resourcemanager.hostname", "yarn.resourcemanager.ha.rm-ids"} {
		// 0.0.0.0 is Hadoop's default, which a file that lists every property holds.
		if value := s.word(name, ""); value != "" && value != "local" && !strings.HasPrefix(value, "0.0.0.0") {
			return name
		}
	}
	return ""
}

// FileSystems returns the settings by which paths are resolved and reached.
func FileSystems(conf *genericopts.Configuration) (mount.Config, error) {
	s := readSettings(conf)
	return s.fileSystems(), s.err
}

func (s *settings) fileSystems() mount.Config {
	workDir, err := os.Getwd()
	s.check(err)
	return mount.Config{Properties: s.values, WorkDir: workDir, User: s.security().UserName(), LocalBlockSize: s.size("fs.local.block.size")}
}

func (s *settings) security() hadooprpc.Security {
	security, err := hadooprpc.ReadSecurity(s.values)
	s.check(err)
	return security
}
