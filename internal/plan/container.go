package plan

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/job"
)

// defaultWorkerMB is twice Hadoop's default. YARN lets a container map 2.1 times
// its size, and a Go process maps over 1 GB before it has used any.
const defaultWorkerMB = 2048

// Container is what is asked of YARN for one process.
type Container struct {
	MB, Cores Resource
	Others    []Resource // such as GPUs, by name
	Labels    string     // of the nodes that it may run on; empty for the job's
}

// Resource is an amount of something that YARN counts.
type Resource struct {
	Name     string // empty for memory and cores
	Amount   int64
	Units    string // such as G or Mi; often none
	Property string // that set it, for messages
}

// Covers reports whether a task that needs other may run in c without wasting a scarce resource.
func (c Container) Covers(other Container) bool {
	return c.MB.Amount >= other.MB.Amount && c.Cores.Amount >= other.Cores.Amount && c.Labels == other.Labels &&
		slices.EqualFunc(c.Others, other.Others, func(a, b Resource) bool { return a.Name == b.Name && a.Amount == b.Amount && a.Units == b.Units })
}

func (b *builder) masterContainer() Container {
	const mb, cores = masterPrefix + "resource.mb", masterPrefix + "resource.cpu-vcores"
	return b.withResources(masterPrefix+"resource.", Container{
		MB:     Resource{Amount: int64(b.number(mb, 1536, 1)), Property: mb},
		Cores:  Resource{Amount: int64(b.number(cores, 1, 1)), Property: cores},
		Labels: b.word("mapreduce.job.am.node-label-expression", ""),
	})
}

func (b *builder) workerContainer(kind job.TaskKind, phase Phase) Container {
	prefix := "mapreduce." + kind.String()
	return b.withResources(prefix+".resource.", Container{
		MB:     Resource{Amount: cmp.Or(int64(phase.MemoryMB), defaultWorkerMB), Property: prefix + ".memory.mb"},
		Cores:  Resource{Amount: max(int64(phase.VCores), 1), Property: prefix + ".cpu.vcores"},
		Labels: b.word(prefix+".node-label-expression", ""),
	})
}

// withResources adds to c what the properties PREFIX+NAME ask for, as in mapreduce.map.resource.yarn.io/gpu=1.
// As on Hadoop, memory and cores that are named in this way outrank their older properties.
func (b *builder) withResources(prefix string, c Container) Container {
	for _, property := range slices.Sorted(maps.Keys(b.values)) {
		name, ok := strings.CutPrefix(property, prefix)
		if !ok || name == "mb" || name == "cpu-vcores" || !b.has(property) {
			continue
		}
		r := b.resource(property)
		switch {
		case r.Amount == 0:
		case name == "memory" || name == "memory-mb":
			mb := math.Ceil(float64(r.Amount) * unitSizes[cmp.Or(r.Units, "Mi")] / unitSizes["Mi"])
			c.MB = Resource{Amount: int64(min(mb, math.MaxInt32)), Property: property}
		case name == "vcores":
			c.Cores = r
		default:
			r.Name = name
			c.Others = append(c.Others, r)
		}
	}
	return c
}

// unitSizes holds YARN's units.
var unitSizes = map[string]float64{
	"": 1, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
}

// Size returns the amount with its units multiplied in.
func (r Resource) Size() float64 { return float64(r.Amount) * unitSizes[r.Units] }

func (b *builder) resource(property string) Resource {
	match := regexp.MustCompile(`^(\d{1,18}) ?([a-zA-Z]*)$`).FindStringSubmatch(b.word(property, ""))
	if match == nil || unitSizes[match[2]] == 0 {
		b.fail("%s is %q, but must be a whole number, with or without units such as G or Mi", b.label(property), b.word(property, ""))
		return Resource{}
	}
	amount, _ := strconv.ParseInt(match[1], 10, 64)
	return Resource{Amount: amount, Units: match[2], Property: property}
}
