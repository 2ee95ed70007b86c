package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// SlurmSettings describe a job's allocation.
type SlurmSettings struct {
	Options  []string // for sbatch, which checks their values
	Clusters []string // of which sbatch chooses one; none for this machine's own

	// What one map or reducer takes of a node. MBPerTask is 0 if the job does not say.
	CPUsPerTask, MBPerTask int
}

func (b *builder) slurm(clusters []string) SlurmSettings {
	planned := b.job
	setting := func(name string) string { return b.word("gostream.slurm."+name, "") }
	queue := b.word("mapreduce.job.queuename", "")
	if queue == "default" { // Hadoop's word for no choice
		queue = ""
	}
	cpus, mb := max(planned.Map.VCores, planned.Reduce.VCores, 1), max(planned.Map.MemoryMB, planned.Reduce.MemoryMB)
	var memoryPerCPU string
	if mb > 0 && setting("memory.mb") == "" {
		memoryPerCPU = strconv.Itoa((mb + cpus - 1) / cpus)
	}
	var options []string
	for _, option := range [][2]string{
		{"job-name", planned.Redact(planned.Name)},
		{"nodes", cmp.Or(setting("nodes"), "1")},
		{"ntasks-per-node", "1"},
		{"cpus-per-task", cmp.Or(setting("cpus"), strconv.Itoa(cpus))},
		{"mem", setting("memory.mb")},
		{"mem-per-cpu", memoryPerCPU},
		{"partition", cmp.Or(setting("partition"), queue)},
		{"account", setting("account")},
		{"time", setting("time")},
		{"clusters", strings.Join(clusters, ",")},
	} {
		if option[1] != "" {
			options = append(options, "--"+option[0]+"="+option[1])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.values)) {
		if matches(namesIn("mapreduce.{map,reduce}.resource.* mapreduce.{map,reduce}.node-label-expression"), name) && b.has(name) {
			b.warn("%s has no effect on Slurm: ask for GPUs or for kinds of node in gostream.slurm.args, as in --gpus-per-node=1", b.label(name))
		}
	}
	extra, err := splitOptions(setting("args"))
	b.check(err)
	return SlurmSettings{Options: append(options, extra...), Clusters: clusters, CPUsPerTask: cpus, MBPerTask: mb}
}

// slurmClusters returns the clusters that the job is sent to, wherever sbatch would learn of them.
// The job must be looked for there later, when neither the options nor the variables may be at hand.
func (s *settings) slurmClusters() []string {
	names := s.word(SlurmClustersProperty, "")
	if names == "" && os.Getenv("SLURM_JOB_ID") != "" {
		return nil // The job runs in that allocation.
	}
	names = cmp.Or(names, os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
	options, _ := splitOptions(s.word("gostream.slurm.args", "")) // Planning reports its error.
	for i, option := range options {
		name, value, _ := strings.Cut(option, "=")
		if short, ok := strings.CutPrefix(option, "-M"); ok {
			name, value = "--clusters", short
		}
		if name == "--clusters" || name == "--cluster" {
			if names = value; value == "" && i+1 < len(options) {
				names = options[i+1]
			}
		}
	}
	if names == "all" {
		s.fail("a job that is sent to all of Slurm's clusters could not be found again: name them, as in %s=east,west", SlurmClustersProperty)
	}
	return strings.Fields(strings.ReplaceAll(names, ",", " "))
}

// splitOptions cuts text at white space outside quotes, and drops the quotes as a shell does.
func splitOptions(text string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	for _, c := range []byte(text + " ") {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 || c > ' ':
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("gostream.slurm.args has an unclosed %c", quote)
	}
	if len(words) > 0 && words[0][0] != '-' {
		return nil, fmt.Errorf("gostream.slurm.args must hold options of sbatch, but starts with %q", words[0])
	}
	return words, nil
}
