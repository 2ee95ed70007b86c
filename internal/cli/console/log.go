package console

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/stream"
)

// The loggers that Hadoop's records name.
const (
	jobLogger    = "mapreduce.Job"
	streamLogger = "streaming.StreamJob"
	yarnLogger   = "impl.YarnClientImpl"
)

// hadoopLog writes log records in Hadoop's own words, because the Python libraries mrjob and luigi parse them.
// A record is a line that starts with a time. mrjob takes any other line as part of the record before it.
type hadoopLog struct {
	out io.Writer
	job Job

	progress, waiting, url string            // as last logged
	statuses               map[string]string // as last logged, by phase
	progressAt             time.Time         // when the percentages or a status were last logged
}

// NewLog returns a Display that logs as Hadoop does.
func NewLog(out io.Writer, job Job) Display {
	return &hadoopLog{out: out, job: job, statuses: map[string]string{}}
}

func (l *hadoopLog) record(level, logger, message string) {
	fmt.Fprintf(l.out, "%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, Printable(message))
}

func (l *hadoopLog) Event(e stream.Event) {
	switch {
	case e.Kind == stream.Notice:
		l.record("INFO", streamLogger, e.Text)
	case e.Kind == stream.Warning:
		l.record("WARN", streamLogger, e.Text)
	case e.Kind == stream.Stderr:
		fmt.Fprintln(l.out, Printable(e.Text))
	case !e.Final: // Ended shows the final one, below the counters.
		l.attemptFailed(e.Attempt, FailureBlock(e.Err))
	}
}

func (l *hadoopLog) attemptFailed(attempt, details string) {
	l.record("INFO", jobLogger, "Task Id : "+attempt+", Status : FAILED\n"+details)
}

func (l *hadoopLog) NotStarted(err error) {
	l.failed("Error launching job: " + err.Error())
}

func (l *hadoopLog) failed(message string) {
	l.record("ERROR", streamLogger, message)
	fmt.Fprintln(l.out, "Streaming Command Failed!")
}

func (l *hadoopLog) Started(s stream.Status) {
	if s.Engine == "yarn" {
		l.record("INFO", yarnLogger, "Submitted application "+s.ClusterID)
	} else if s.ClusterID != "" {
		l.record("INFO", jobLogger, "Submitted batch job "+s.ClusterID)
	}
	l.record("INFO", jobLogger, "Running job: "+s.ID)
	l.percentages(stream.Status{}) // A record, so that mrjob joins no task's stderr to the id.
}

func (l *hadoopLog) Detached(stream.Status) {
	l.record("INFO", streamLogger, "Job is running in background.")
	l.outputDirectory()
}

func (l *hadoopLog) Progress(s stream.Status) {
	if s.TrackingURL != l.url && s.TrackingURL != "" {
		l.url = s.TrackingURL
		l.record("INFO", jobLogger, "The url to track the job: "+l.url)
	}
	if s.Waiting != l.waiting && s.Waiting != "" {
		l.waiting = s.Waiting
		l.record("INFO", jobLogger, "Waiting for the cluster: "+l.waiting)
	}
	if time.Since(l.progressAt) >= time.Second {
		l.percentages(s)
	}
}

func (l *hadoopLog) percentages(s stream.Status) {
	if text := fmt.Sprintf(" map %d%% reduce %d%%", percent(s.Map), percent(s.Reduce)); text != l.progress {
		l.progress, l.progressAt = text, time.Now()
		l.record("INFO", jobLogger, text)
	}
	l.status("map", s.Map.Status)
	l.status("reduce", s.Reduce.Status)
}

// status logs what a command last reported with reporter:status:, if that is news.
func (l *hadoopLog) status(phase, text string) {
	if text != l.statuses[phase] {
		l.statuses[phase], l.progressAt = text, time.Now()
		l.record("INFO", streamLogger, "Status of a "+phase+" task: "+text)
	}
}

func percent(p stream.Progress) int { return int(p.Fraction * 100) }

func (l *hadoopLog) Ended(s stream.Status) {
	if errors.Is(s.Err, stream.ErrStdoutClosed) {
		return
	}
	if !s.State.Ended() {
		l.failed("Error monitoring job " + s.ID + ": " + s.Err.Error())
		return
	}
	if s.Err == nil {
		l.percentages(s)
		l.record("INFO", jobLogger, "Job "+s.ID+" completed successfully")
		l.record("INFO", jobLogger, Counters(s.Counters))
		l.outputDirectory()
		return
	}
	l.record("INFO", jobLogger, fmt.Sprintf("Job %s failed with state %s due to: %v", s.ID, s.State, s.Err))
	l.record("INFO", jobLogger, Counters(s.Counters))
	if failure := taskError(s.Err); failure != nil {
		l.attemptFailed(failure.Attempt, l.job.explain(failure))
		l.failed("Job not successful!")
	} else {
		l.failed("Job not successful! " + s.Err.Error())
	}
}

func (l *hadoopLog) outputDirectory() {
	if l.job.Output != "" {
		l.record("INFO", streamLogger, "Output directory: "+l.job.Output)
	}
}

// Counters lays counters out as Hadoop does, without a last newline.
func Counters(groups map[string]map[string]int64) string {
	var lines strings.Builder
	count := 0
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		lines.WriteString("\n\t" + group)
		for _, name := range slices.Sorted(maps.Keys(groups[group])) {
			fmt.Fprintf(&lines, "\n\t\t%s=%d", name, groups[group][name])
			count++
		}
	}
	return Printable(fmt.Sprintf("Counters: %d%s", count, lines.String()))
}
