package schedule

import (
	"slices"
	"time"
)

const (
	// An attempt straggles once it has run this many times as long as the winners took, and at least minStraggle.
	straggleFactor = 1.5
	minStraggle    = 5 * time.Second
	// At most this many tasks have a backup at once, or a tenth of the running attempts if that is more.
	minBackups = 10
)

// backUpStragglers queues a second attempt for the slowest tasks, once no other task waits.
func (s *Scheduler) backUpStragglers(p *phase) {
	if !p.limits.Speculative || p.unstartedCount > 0 || p.succeeded == 0 || p.winners == 0 {
		return
	}
	room := max(minBackups, p.attemptsRunning/10) - len(p.requeued)
	var stragglers []*attempt
	for _, a := range s.running {
		switch {
		case a.task.phase != p || a.task.stage != started:
		case s.history[a.record].Speculative:
			room--
		case !a.task.hasBackup && a.straggles():
			stragglers = append(stragglers, a)
		}
	}
	slices.SortFunc(stragglers, func(a, b *attempt) int { return a.record - b.record })
	for _, a := range stragglers[:max(0, min(room, len(stragglers)))] {
		a.task.hasBackup = true
		p.requeue(a.task)
	}
}

// straggles reports whether a new attempt would be likely to finish before this one.
func (a *attempt) straggles() bool {
	p := a.task.phase
	meanWeight := float64(p.weightDone) / float64(p.succeeded+p.givenUp)
	expected := p.timeOfWinners.Seconds() / float64(p.winners) * max(1, float64(a.task.weight)/meanWeight)
	elapsed := time.Since(a.started).Seconds()
	if elapsed < max(straggleFactor*expected, minStraggle.Seconds()) {
		return false
	}
	// Progress counts the input that a command was given, so one that hangs at its end looks finished.
	stalled := time.Since(a.advanced).Seconds() > expected
	return stalled || elapsed*(1-a.fraction) > expected*a.fraction
}
