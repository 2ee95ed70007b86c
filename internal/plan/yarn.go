package plan

import (
	"cmp"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
)

const (
	managerPrefix = "yarn.resourcemanager."
	masterPrefix  = "yarn.app.mapreduce.am."
)

// YARNSettings describe a job's application.
type YARNSettings struct {
	Managers  ResourceManagers
	Heartbeat time.Duration // between the ApplicationMaster's calls to the scheduler
	// KeepWorkers is how long a worker is kept at least, although other applications wait for room.
	KeepWorkers time.Duration

	Queue, NodeLabels string
	Tags              []string
	Priority          int // negative for the queue's default
	MaxAttempts       int // of the ApplicationMaster

	Master  Container
	Workers []Container // by job.TaskKind; only the maps' in a job with no reducers
}

// ResourceManagers says how to reach YARN's ResourceManager and its standbys.
type ResourceManagers struct {
	Addresses  []string // the port for clients
	Schedulers []string // the port for ApplicationMasters
	Security   hadooprpc.Security
	Principal  hadooprpc.Principal
	// How long a call is repeated before one has succeeded, and after.
	// A wrong address should not take long to show, but a failover may.
	FirstPatience, Patience time.Duration
}

func (b *builder) yarn(managers ResourceManagers) YARNSettings {
	y := YARNSettings{
		Managers:    managers,
		Heartbeat:   b.millis(masterPrefix+"scheduler.heartbeat.interval-ms", time.Second),
		KeepWorkers: b.millis("gostream.yarn.worker.keep.ms", 5*time.Second),
		Queue:       b.word("mapreduce.job.queuename", "default"),
		NodeLabels:  b.word("mapreduce.job.node-label-expression", ""),
		Tags:        b.tags(),
		Priority:    b.priority(),
		MaxAttempts: b.number("mapreduce.am.max-attempts", 2, 1),
		Master:      b.masterContainer(),
		Workers:     []Container{b.workerContainer(job.Map, b.job.Map)},
	}
	if b.job.Reduces > 0 {
		y.Workers = append(y.Workers, b.workerContainer(job.Reduce, b.job.Reduce))
	}
	return y
}

func (s *settings) resourceManagers() ResourceManagers {
	const patience = managerPrefix + "connect.max-wait.ms"
	managers := ResourceManagers{
		Security: s.security(), Principal: hadooprpc.ReadPrincipal(s.values, managerPrefix+"principal"),
		Addresses: s.managerAddresses("address", "8032"), Schedulers: s.managerAddresses("scheduler.address", "8030"),
		FirstPatience: s.millis(patience, 15*time.Second), Patience: s.millis(patience, 15*time.Minute),
	}
	if len(managers.Addresses) == 0 {
		s.fail("the job is to run on YARN, but no ResourceManager is named: set HADOOP_CONF_DIR, -jt HOST:PORT or %saddress", managerPrefix)
	}
	return managers
}

// SchedulersOf returns the addresses at which conf says that ApplicationMasters reach the ResourceManagers.
func SchedulersOf(conf *genericopts.Configuration) []string {
	return readSettings(conf).managerAddresses("scheduler.address", "8030")
}

// millis reads a time in milliseconds. As in YARN, -1 is for ever.
func (s *settings) millis(name string, fallback time.Duration) time.Duration {
	value := s.number(name, int(fallback.Milliseconds()), -1)
	if value < 0 {
		value = math.MaxInt32
	}
	return time.Duration(value) * time.Millisecond
}

// tags returns the application's tags. YARN's own client lowers their case, and its searches rely on that.
func (s *settings) tags() []string {
	tags := s.list("mapreduce.job.tags")
	if s.flag(managerPrefix+"application-tag-based-placement.force-lowercase", true) {
		for i, tag := range tags {
			tags[i] = strings.ToLower(tag)
		}
	}
	return tags
}

func (s *settings) priority() int {
	const name = "mapreduce.job.priority"
	names := []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}
	word := s.word(name, "")
	if rank := slices.Index(names, strings.ToUpper(word)); rank >= 0 || word == "" {
		return rank
	}
	if _, err := s.conf.Int(name, 0); err != nil {
		s.fail("%s is %q, and must be a number or one of %s", s.label(name), word, strings.Join(names, ", "))
	}
	return s.number(name, 0, 0)
}

// managerAddresses returns the host:port of one service for each ResourceManager. A service
// with no address of its own is at the default port of the ResourceManager's host.
func (s *settings) managerAddresses(service, defaultPort string) []string {
	suffixes := []string{""}
	if s.flag(managerPrefix+"ha.enabled", false) {
		suffixes = nil
		for _, id := range s.list(managerPrefix + "ha.rm-ids") {
			suffixes = append(suffixes, "."+id)
		}
	}
	var addresses []string
	for _, suffix := range suffixes {
		host, port := splitAddress(s.word(managerPrefix+service+suffix, ""))
		clientHost, _ := splitAddress(s.word(managerPrefix+"address"+suffix, ""))
		namedHost, _ := splitAddress(s.word(managerPrefix+"hostname"+suffix, ""))
		if host = cmp.Or(host, clientHost, namedHost); host != "" {
			addresses = append(addresses, net.JoinHostPort(host, cmp.Or(port, defaultPort)))
		}
	}
	return addresses
}

// splitAddress takes host[:port]. Hadoop's placeholders give an empty host.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if host == "0.0.0.0" || strings.HasPrefix(host, "${") {
		host = ""
	}
	return host, port
}
