package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

type node struct {
	name    string // Slurm's
	host    string
	address string // empty if Slurm does not tell
}

// describeNodes returns the nodes of a list such as n[1-4], in order. There is at least one.
func describeNodes(ctx context.Context, list string) ([]node, error) {
	if list == "" {
		return nil, errors.New("this process was not started by Slurm")
	}
	// Without --all, a plain user is not shown the nodes of a hidden partition.
	text, _ := output(command(ctx, "scontrol", "--all", "--oneliner", "show", "node", list))
	described := parseNodes(text)
	names, err := hostnames(ctx, list)
	var nodes []node
	for _, name := range names {
		// Under PrivateData=nodes no node is described. Its name is then the best guess at its host's.
		nodes = append(nodes, cmp.Or(described[name], node{name: name, host: name}))
	}
	return nodes, err
}

// hostnames spells out a list such as n[1-4]. It does not ask Slurm's controller.
func hostnames(ctx context.Context, list string) ([]string, error) {
	text, err := output(command(ctx, "scontrol", "show", "hostnames", list))
	if err == nil && text == "" {
		err = fmt.Errorf("scontrol finds no node in %q", list)
	}
	return strings.Fields(text), err
}

// parseNodes returns the nodes that scontrol describes, by name.
func parseNodes(text string) map[string]node {
	nodes := map[string]node{}
	for line := range strings.Lines(text) {
		if name := field(line, "NodeName"); strings.HasPrefix(line, "NodeName=") {
			nodes[name] = node{name: name, host: field(line, "NodeHostName"), address: field(line, "NodeAddr")}
		}
	}
	return nodes
}

// field returns the value of the first word NAME=value of a line.
func field(line, name string) string {
	for word := range strings.FieldsSeq(line) {
		if value, ok := strings.CutPrefix(word, name+"="); ok {
			return value
		}
	}
	return ""
}

// parseCPUs expands SLURM_JOB_CPUS_PER_NODE, such as 72(x2),36, for so many nodes.
func parseCPUs(text string, nodes int) ([]int, error) {
	mismatch := fmt.Errorf("SLURM_JOB_CPUS_PER_NODE is %q, which does not describe %d nodes", text, nodes)
	var cpus []int
	for item := range strings.SplitSeq(text, ",") {
		number, times, repeated := strings.Cut(strings.TrimSuffix(item, ")"), "(x")
		if !repeated {
			times = "1"
		}
		n, _ := strconv.Atoi(number)
		count, _ := strconv.Atoi(times)
		if n < 1 || count < 1 || count > nodes-len(cpus) {
			return nil, mismatch
		}
		for range count {
			cpus = append(cpus, n)
		}
	}
	if len(cpus) != nodes {
		return nil, mismatch
	}
	return cpus, nil
}
