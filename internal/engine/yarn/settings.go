package yarn

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const (
	managerPrefix    = "yarn.resourcemanager."
	patienceProperty = managerPrefix + "connect.max-wait.ms"

	// defaultWorkerMB is twice Hadoop's default. YARN lets a container map 2.1 times
	// its size, and a Go process maps over 1 GB before it has used any.
	defaultWorkerMB = 2048
)

// settings are the properties that this engine obeys.
type settings struct {
	managers   []string // the client port of each ResourceManager
	schedulers []string // the port for ApplicationMasters
	// A wrong address should not take long to show, but a failover may.
	firstPatience, patience time.Duration
	heartbeat               time.Duration

	stagingRoot       string
	queue, nodeLabels string
	tags              []string
	priority          int64 // negative for the queue's default
	maxAttempts       int64
	master            size
}

// size is what a container may use.
type size struct {
	mb, cores int64
	// The properties that set mb and cores.
	mbProperty, coresProperty string
}

func (s size) message() hadooprpc.Message { return hadooprpc.Message{}.Int(1, s.mb).Int(2, s.cores) }

// check refuses a size above the cluster's maximum, a ResourceProto.
func (s size) check(largest hadooprpc.Fields) error {
	switch mb, cores := largest.Int(1), largest.Int(2); {
	case s.mb > mb:
		return fmt.Errorf("%s is %d, but the cluster's largest container has %d MB", s.mbProperty, s.mb, mb)
	case s.cores > cores:
		return fmt.Errorf("%s is %d, but the cluster's largest container has %d vcores", s.coresProperty, s.cores, cores)
	}
	return nil
}

// workerSizes returns the container size for each kind of task that the job has, by ids.Kind.
func workerSizes(planned *plan.Job) []size {
	of := func(kind job.TaskKind, phase plan.Phase) size {
		prefix := "mapreduce." + kind.String()
		return size{cmp.Or(int64(phase.MemoryMB), defaultWorkerMB), max(int64(phase.VCores), 1), prefix + ".memory.mb", prefix + ".cpu.vcores"}
	}
	if planned.Reduces == 0 {
		return []size{of(job.Map, planned.Map)}
	}
	return []size{of(job.Map, planned.Map), of(job.Reduce, planned.Reduce)}
}

func readSettings(properties map[string]string) (settings, error) {
	r := reader{conf: genericopts.New()}
	for name, value := range properties {
		r.conf.Set(name, value)
	}
	if strings.EqualFold(r.text("hadoop.security.authentication", ""), "kerberos") {
		return settings{}, fmt.Errorf("%w (hadoop.security.authentication is kerberos)", hadooprpc.ErrKerberos)
	}
	if protection := r.list("hadoop.rpc.protection"); len(protection) > 0 && !slices.Contains(protection, "authentication") {
		return settings{}, fmt.Errorf("hadoop.rpc.protection is %s, and gostream supports only authentication", strings.Join(protection, ","))
	}
	const master = "yarn.app.mapreduce.am."
	s := settings{
		managers:      r.addresses("address", "8032"),
		schedulers:    r.addresses("scheduler.address", "8030"),
		firstPatience: r.millis(patienceProperty, 15*time.Second),
		patience:      r.millis(patienceProperty, 15*time.Minute),
		heartbeat:     r.millis(master+"scheduler.heartbeat.interval-ms", time.Second),
		stagingRoot:   r.text(master+"staging-dir", "/tmp/hadoop-yarn/staging"),
		queue:         r.text("mapreduce.job.queuename", "default"),
		nodeLabels:    r.text("mapreduce.job.node-label-expression", ""),
		tags:          r.list("mapreduce.job.tags"),
		priority:      r.priority(),
		maxAttempts:   r.number("mapreduce.am.max-attempts", 2, 1),
		master:        size{mbProperty: master + "resource.mb", coresProperty: master + "resource.cpu-vcores"},
	}
	s.master.mb, s.master.cores = r.number(s.master.mbProperty, 1536, 1), r.number(s.master.coresProperty, 1, 1)
	if r.err == nil && len(s.managers) == 0 {
		r.err = fmt.Errorf("the job is to run on YARN, but no ResourceManager is named: set HADOOP_CONF_DIR, -jt HOST:PORT or %saddress", managerPrefix)
	}
	return s, r.err
}

// schedulersOfThisNode returns the scheduler addresses in the NodeManager's own
// configuration, if it has any. A client that was given only -jt cannot know them.
func schedulersOfThisNode() []string {
	conf, err := genericopts.Load()
	if err != nil {
		return nil
	}
	r := reader{conf: conf}
	return r.addresses("scheduler.address", "8030")
}

// reader reads properties and keeps the first error.
type reader struct {
	conf *genericopts.Configuration
	err  error
}

func (r *reader) keep(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) text(name, fallback string) string {
	value, err := r.conf.Get(name, fallback)
	r.keep(err)
	return cmp.Or(strings.TrimSpace(value), fallback)
}

func (r *reader) list(name string) []string {
	values, err := r.conf.Strings(name)
	r.keep(err)
	return values
}

func (r *reader) number(name string, fallback, least int64) int64 {
	value, err := r.conf.Int(name, fallback)
	if err == nil && (value < least || value > math.MaxInt32) {
		err = fmt.Errorf("%s is %d, and must be from %d to %d", name, value, least, math.MaxInt32)
	}
	r.keep(err)
	return value
}

// millis reads a time in milliseconds. As in YARN, -1 is for ever.
func (r *reader) millis(name string, fallback time.Duration) time.Duration {
	value := r.number(name, fallback.Milliseconds(), -1)
	if value < 0 {
		value = math.MaxInt32
	}
	return time.Duration(value) * time.Millisecond
}

func (r *reader) priority() int64 {
	const name = "mapreduce.job.priority"
	if r.text(name, "") == "" {
		return -1
	}
	names := []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}
	if rank := slices.Index(names, strings.ToUpper(r.text(name, ""))); rank >= 0 {
		return int64(rank)
	}
	if _, err := r.conf.Int(name, 0); err != nil {
		r.keep(fmt.Errorf("%s is %q, and must be a number or one of %s", name, r.text(name, ""), strings.Join(names, ", ")))
	}
	return r.number(name, 0, 0)
}

// addresses returns the host:port of one service for each ResourceManager. A service
// with no address of its own is at the default port of the ResourceManager's host.
func (r *reader) addresses(service, defaultPort string) []string {
	highlyAvailable, err := r.conf.Bool(managerPrefix+"ha.enabled", false)
	r.keep(err)
	suffixes := []string{""}
	if highlyAvailable {
		suffixes = nil
		for _, id := range r.list(managerPrefix + "ha.rm-ids") {
			suffixes = append(suffixes, "."+id)
		}
	}
	var addresses []string
	for _, suffix := range suffixes {
		host, port := splitAddress(r.text(managerPrefix+service+suffix, ""))
		clientHost, _ := splitAddress(r.text(managerPrefix+"address"+suffix, ""))
		namedHost, _ := splitAddress(r.text(managerPrefix+"hostname"+suffix, ""))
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
