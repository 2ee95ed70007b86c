package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gostream/gostream/internal/job"
)

// notable is the least share of a job's time that is worth a finding.
const notable = 0.2

// findings applies rules of thumb. Particular causes, such as skew, come first.
// The last finding, which every job gets, says who used the most CPU time.
func (r *Report) findings() []Finding {
	all := []Finding{}
	for _, rule := range []func() (Finding, bool){r.queued, r.lostAttempts, r.skew, r.straggler, r.smallTasks,
		r.oneReducer, r.noCombiner, r.spilled, r.idle, r.busiest} {
		if finding, holds := rule(); holds {
			all = append(all, finding)
		}
	}
	return all
}

// inTerms picks the advice that fits the job's command line.
func (r *Report) inTerms(ofStreaming, ofRun string) string {
	if r.isRun {
		return ofRun
	}
	return ofStreaming
}

func (r *Report) queued() (Finding, bool) {
	return Finding{"queued", fmt.Sprintf("The job waited %s for the cluster.", duration(r.QueuedSeconds)),
		"A less busy queue, or asking for less memory and fewer cores, would start it sooner.",
	}, r.Engine != "local" && r.QueuedSeconds > notable*r.Seconds
}

func (r *Report) lostAttempts() (Finding, bool) {
	count, lost := 0, 0.0
	for _, a := range r.Attempts {
		if a.State != succeeded {
			count, lost = count+1, lost+a.Seconds()
		}
	}
	return Finding{"lost-attempts", fmt.Sprintf("%s of work was lost in %s that failed or were killed.", duration(lost), plural(count, "attempt")),
		"Their reasons are listed below.",
	}, r.State == succeeded && lost > notable/2*r.attemptSeconds()
}

func (r *Report) skew() (Finding, bool) {
	if len(r.ReducerBytes) < 2 || r.State != succeeded || !r.matters(r.Reduce) {
		return Finding{}, false
	}
	most, total := slices.Max(r.ReducerBytes), r.Reduce.InputBytes
	reducer, overEven := slices.Index(r.ReducerBytes, most), share(most, total)*float64(len(r.ReducerBytes))
	advice := r.inTerms("Partition on more of the key, so that it takes more different values.",
		"Lines that agree in the first -k meet in one reducer, so make that key take more different values.")
	i := slices.IndexFunc(r.HeavyKeys, func(k Key) bool { return k.Reducer == reducer })
	if i >= 0 && share(r.HeavyKeys[i].Bytes, most) > notable {
		advice = fmt.Sprintf("The key “%s” is %s of that, and more reducers cannot divide one key. Use a combiner, or add a random suffix to it.",
			r.HeavyKeys[i].Key, percent(share(r.HeavyKeys[i].Bytes, most)))
	}
	return Finding{"skew", fmt.Sprintf("Reducer %d got %s of the data, %.1f times an even share.", reducer, percent(share(most, total)), overEven),
		advice}, overEven > 1.5
}

func (r *Report) straggler() (Finding, bool) {
	maps := slices.DeleteFunc(r.slowestFirst(), func(a Attempt) bool { return a.Phase != mapPhase || a.State != succeeded })
	if len(maps) < 2 {
		return Finding{}, false
	}
	slowest, usual := maps[0], maps[len(maps)/2]
	advice := "Its input was no larger than usual, so look at its records or at its host, " + slowest.Host + "."
	if slowest.InputBytes > 2*usual.InputBytes {
		advice = "It read " + size(slowest.InputBytes) + r.inTerms(". Of the compressed formats, only bzip2 can be split among tasks.",
			". --dry-run shows how the input is cut; a CSV file is cut only under --header.")
	}
	return Finding{"straggler", fmt.Sprintf("Map %d took %s, and the median map %s.", slowest.Task, duration(slowest.Seconds()), duration(usual.Seconds())),
		advice}, slowest.Seconds() > 3*usual.Seconds() && slowest.Seconds() > notable*r.Seconds
}

func (r *Report) smallTasks() (Finding, bool) {
	mean := r.Map.InputBytes / int64(max(r.Map.Tasks, 1))
	return Finding{"small-tasks", fmt.Sprintf("The mapper was started %s times, for %s each on average.", number(int64(r.Map.Tasks)), size(mean)),
		r.inTerms("-inputformat CombineTextInputFormat with -D stream.map.input.ignoreKey=true gives one mapper many files; "+
			"mapreduce.input.fileinputformat.split.maxsize says how many bytes.",
			"Files share a mapper unless there is --per-file, or they are CSV and there is no --header. --maps sets the number."),
	}, r.State == succeeded && r.Map.Tasks >= 200 && mean < 1e6 && r.matters(r.Map)
}

func (r *Report) oneReducer() (Finding, bool) {
	length := r.Reduce.End - r.Reduce.Start
	return Finding{"one-reducer", fmt.Sprintf("A single reducer worked for %s, %s of the job.", duration(length), percent(share(length, r.Seconds))),
		"With " + r.inTerms("-numReduceTasks", "-n") + ", several copies of it run side by side.",
	}, r.Reduce.Tasks == 1 && r.matters(r.Reduce) && r.Reduce.CommandCPUSeconds > 0.7*length
}

func (r *Report) noCombiner() (Finding, bool) {
	framework := r.Counters[job.FrameworkGroup]
	perKey := framework[job.ReduceInputRecords] / max(framework[job.ReduceInputGroups], 1)
	return Finding{"no-combiner", fmt.Sprintf("The reducers read %s records for each key.", number(perKey)),
		"If they add values up, adding them up in the mapper or in a combiner" + r.inTerms("", " (-c)") + " leaves less to sort and to read.",
	}, r.State == succeeded && r.Combiner == "" && perKey >= 20 && r.matters(r.Reduce)
}

func (r *Report) spilled() (Finding, bool) {
	return Finding{"spills", fmt.Sprintf("%s of map output went through the disk, in %s.", size(r.Spills.RawBytes), plural(int(r.Spills.Count), "spill")),
		"A larger " + r.inTerms("gostream.memory.mb", "-S") + " keeps more of it in memory.",
	}, r.Engine == "local" && r.Spills.RawBytes > 0
}

func (r *Report) idle() (Finding, bool) {
	busy := share(r.cpuSeconds(), r.attemptSeconds())
	return Finding{"waiting", fmt.Sprintf("Tasks used a core for only %s of the time that they ran.", percent(busy)),
		"They were waiting: for a disk, the network, a slow pipe, a sleeping command or a machine busy with other work.",
	}, r.attemptSeconds() > 1 && busy < 0.3
}

func (r *Report) busiest() (Finding, bool) {
	type user struct {
		seconds float64
		Finding
	}
	const own = "That is reading, sorting, compressing and writing. Fewer or shorter records from the mapper make it less."
	most := slices.MaxFunc([]user{
		{r.Map.CommandCPUSeconds, Finding{"mapper-cpu", "The " + r.mapCommands(), "A faster mapper, or more cores, would gain the most."}},
		{r.Reduce.CommandCPUSeconds, Finding{"reducer-cpu", "The reducer", "A faster reducer, or fewer records for it, would gain the most."}},
		{r.ownCPUSeconds(), Finding{"own-cpu", "gostream itself", own}},
	}, func(a, b user) int { return cmp.Compare(a.seconds, b.seconds) })
	most.Summary += fmt.Sprintf(" used %s of the CPU time.", percent(share(most.seconds, r.cpuSeconds())))
	return most.Finding, most.seconds > 0
}

// mapCommands names the commands whose time counts as the map phase's.
func (r *Report) mapCommands() string {
	if r.Combiner != "" {
		return "mapper and combiner"
	}
	return "mapper"
}

// matters reports whether a phase is long enough to give advice on.
func (r *Report) matters(p Phase) bool { return p.End-p.Start > max(notable*r.Seconds, 0.5) }

func (r *Report) ownCPUSeconds() float64 { return r.Map.OwnCPUSeconds + r.Reduce.OwnCPUSeconds }

func (r *Report) cpuSeconds() float64 {
	return r.Map.CommandCPUSeconds + r.Reduce.CommandCPUSeconds + r.ownCPUSeconds()
}

func (r *Report) attemptSeconds() (total float64) {
	for _, a := range r.Attempts {
		total += a.Seconds()
	}
	return total
}

func (r *Report) slowestFirst() []Attempt {
	return slices.SortedStableFunc(slices.Values(r.Attempts), func(a, b Attempt) int { return cmp.Compare(b.Seconds(), a.Seconds()) })
}
