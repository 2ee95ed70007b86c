package plan

import (
	"cmp"
	"fmt"
	"strconv"
)

// SlurmSettings describe a job's allocation.
type SlurmSettings struct {
	Options     []string // for sbatch, which checks their values
	CPUsPerTask int      // what one map or reducer takes of a node
}

func (b *builder) slurm() SlurmSettings {
	planned := b.job
	setting := func(name string) string { return b.word("gostream.slurm."+name, "") }
	queue := b.word("mapreduce.job.queuename", "")
	if queue == "default" { // Hadoop's word for no choice
		queue = ""
	}
	cpus := max(planned.Map.VCores, planned.Reduce.VCores, 1)
	var memoryPerCPU string
	if mb := max(planned.Map.MemoryMB, planned.Reduce.MemoryMB); mb > 0 && setting("memory.mb") == "" {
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
	} {
		if option[1] != "" {
			options = append(options, "--"+option[0]+"="+option[1])
		}
	}
	extra, err := splitOptions(setting("args"))
	b.check(err)
	return SlurmSettings{Options: append(options, extra...), CPUsPerTask: cpus}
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
