package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

const (
	maxHeavyKeys = 10

	mapPhase, reducePhase     = "map", "reduce"
	succeeded, failed, killed = "SUCCEEDED", "FAILED", "KILLED"
)

// builder makes a Report. Every text from the user or the data goes through its method line
// or text, which mask secrets and escape what cannot be printed.
type builder struct {
	Report
	job *plan.Job
}

func build(planned *plan.Job, s job.Status, warnings []string) *Report {
	b := builder{job: cmp.Or(planned, &plan.Job{})}
	b.Report = Report{Version: Version, ID: s.ID, Name: b.line(s.Name), User: b.line(s.User), Engine: s.Engine,
		ClusterID: s.ClusterID, State: s.State.String(), Submitted: s.Submitted,
		Map: Phase{Tasks: s.Map.Tasks, Status: b.line(s.Map.Status)}, Reduce: Phase{Tasks: s.Reduce.Tasks, Status: b.line(s.Reduce.Status)},
		Error: b.text(s.Error), Failure: b.failure(s.Failure), Counters: job.Counters{},
		ReducerBytes: make([]int64, s.Reduce.Tasks), HeavyKeys: []Key{}, Attempts: []Attempt{}}
	b.Seconds = b.since(s.Finished)
	b.QueuedSeconds = b.since(cmp.Or(s.Started, s.Finished))
	if planned != nil {
		b.describePlan()
	}
	for _, warning := range warnings {
		b.Warnings = append(b.Warnings, b.text(warning))
	}
	for group, values := range s.Counters {
		for name, value := range values {
			b.Counters.Add(strings.TrimSpace(b.line(group)), b.line(name), value)
		}
	}
	shuffle := s.Counters[job.ShuffleGroup]
	b.Spills = Spills{shuffle[job.Spills], shuffle[job.SpillRawBytes], shuffle[job.SpillDiskBytes]}
	b.OutputBytes = s.Counters[job.FileOutputGroup][job.BytesWritten]
	for _, a := range s.Attempts {
		b.addAttempt(a)
	}
	slices.SortStableFunc(b.HeavyKeys, func(x, y Key) int { return cmp.Compare(y.Bytes, x.Bytes) })
	b.HeavyKeys = b.HeavyKeys[:min(len(b.HeavyKeys), maxHeavyKeys)]
	b.Findings = b.findings()
	return &b.Report
}

func (b *builder) describePlan() {
	planned := b.job
	for _, path := range planned.Input.Paths {
		b.Inputs = append(b.Inputs, b.line(path.String()))
	}
	if planned.Input.Stdin {
		b.Inputs = append(b.Inputs, "standard input")
	}
	if b.Output = "standard output"; !planned.Commit.Stdout {
		b.Output = b.line(planned.Commit.Output.String())
	}
	b.Map.Command = b.text(planned.Mapper.Text)
	if b.isRun = planned.Run != nil; b.isRun {
		for _, mapper := range planned.Run.Mappers[1:] {
			b.Map.Command += "\n" + b.text(mapper.Text)
		}
	}
	if planned.Combiner != nil {
		b.Combiner = b.text(planned.Combiner.Text)
	}
	if planned.Reduces > 0 {
		b.Reduce.Command = b.text(planned.Reducer.Text)
	}
	b.Memory.BudgetBytes = planned.MemoryBytes
	for _, s := range planned.Settings {
		b.Settings = append(b.Settings, Setting{b.line(s.Name), b.line(s.Value), b.line(s.Origin)})
	}
}

func (b *builder) addAttempt(from job.Attempt) {
	a := Attempt{ID: from.ID.String(), Phase: mapPhase, Task: from.ID.Task, Host: b.line(from.Host),
		State: from.Outcome.String(), Speculative: from.Speculative, Start: b.since(from.Started), End: b.since(from.Finished),
		Input: b.input(from.Input), InputBytes: from.Stats.InputBytes, CommandCPUSeconds: from.Stats.CommandCPU.Seconds(),
		Note: b.text(from.Note), Status: b.line(from.Stats.LastStatus), Failure: b.failure(from.Failure)}
	phase, commandPeak := &b.Map, &b.Memory.MapperPeakBytes
	if from.ID.Kind == job.Reduce {
		a.Phase, phase, commandPeak = reducePhase, &b.Reduce, &b.Memory.ReducerPeakBytes
	}
	b.Attempts = append(b.Attempts, a)
	if phase.End == 0 || a.Start < phase.Start {
		phase.Start = a.Start
	}
	phase.End = max(phase.End, a.End)
	phase.CommandCPUSeconds += a.CommandCPUSeconds
	phase.OwnCPUSeconds += from.Stats.OwnCPU.Seconds()
	b.Memory.PeakBytes = max(b.Memory.PeakBytes, from.Stats.PeakMemory)
	*commandPeak = max(*commandPeak, from.Stats.CommandPeakMemory)
	if from.Outcome != job.Succeeded {
		return
	}
	phase.InputBytes += a.InputBytes
	if a.Phase == reducePhase && a.Task < len(b.ReducerBytes) {
		b.ReducerBytes[a.Task] = a.InputBytes
	}
	for _, key := range from.Stats.HeavyKeys {
		b.HeavyKeys = append(b.HeavyKeys, Key{b.line(key.Key), a.Task, key.Records, key.Bytes})
	}
}

func (b *builder) failure(from *job.Failure) *Failure {
	if from == nil {
		return nil
	}
	f := &Failure{Message: b.text(from.Message), Command: b.text(from.Command), Exit: from.Exit,
		Host: b.line(from.Host), Input: b.input(from.Input), Hint: b.text(from.Hint)}
	for _, line := range from.Stderr {
		f.Stderr = append(f.Stderr, b.text(line))
	}
	return f
}

// input spells a split as Hadoop does, path:start+length.
func (b *builder) input(pieces []job.FileRange) string {
	if len(pieces) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s:%d+%d", b.line(pieces[0].Path.String()), pieces[0].Start, pieces[0].Length)
	if len(pieces) > 1 {
		text += " and more"
	}
	return text
}

func (b *builder) since(t time.Time) float64 {
	return max(t.Sub(b.Submitted).Round(time.Microsecond).Seconds(), 0)
}

func (b *builder) line(s string) string { return printable(b.job.Redact(s), "") }

func (b *builder) text(s string) string { return printable(b.job.Redact(s), "\t\n") }

// printable writes bytes that are not UTF-8, and characters that cannot be seen, as Go's escapes.
func printable(s, keep string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if (r != utf8.RuneError || size > 1) && (strconv.IsGraphic(r) || strings.ContainsRune(keep, r)) {
			out.WriteString(s[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return out.String()
}
