package console

import (
	"fmt"
	"math"
	"time"

	"github.com/gostream/gostream/stream"
)

// paceWindow is how far back the rate and the time left look.
const paceWindow = 10 * time.Second

// pace turns a phase's snapshots into a rate and a time left.
type pace struct{ recent []snapshot }

type snapshot struct {
	stream.Progress
	at time.Time
}

// describe takes the next snapshot and returns the text beside the phase's bar.
func (p *pace) describe(now stream.Progress, at time.Time) string {
	if now.Running == 0 && now.Succeeded == 0 && now.Bytes == 0 {
		p.recent = []snapshot{{now, at}}
		return "waiting"
	}
	if now.Fraction >= 1 && !now.Growing {
		return fmt.Sprintf("100%%  %s in %s", size(now.TotalBytes), count(int64(now.Tasks), "task"))
	}
	p.recent = append(p.recent, snapshot{now, at})
	for at.Sub(p.recent[0].at) > paceWindow {
		p.recent = p.recent[1:]
	}
	text := fmt.Sprintf("%3d%%  %s of %s", percent(now), size(now.Bytes), size(now.TotalBytes))
	if now.Growing {
		text = size(now.Bytes) + " so far"
	}
	then := p.recent[0]
	seconds := at.Sub(then.at).Seconds()
	if seconds <= 0 {
		return text
	}
	text += "  " + size(int64(float64(now.Bytes-then.Bytes)/seconds)) + "/s"
	if gained := now.Fraction - then.Fraction; gained > 1e-6 && !now.Growing {
		text += fmt.Sprintf("  %v left", time.Duration(math.Ceil((1-now.Fraction)*seconds/gained))*time.Second)
	}
	return text
}
