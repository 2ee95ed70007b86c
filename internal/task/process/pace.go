package process

import "time"

// A script that prints each line at once, or reads a few kilobytes at a time, would wake gostream
// for every one, at a cost near that of its own work. So once a command has often moved little,
// gostream naps and lets the pipe fill or drain. It stops when that could hold the command up.
const (
	shortestNap    = time.Millisecond
	longestNap     = 32 * time.Millisecond
	firstPatience  = 32
	patienceGrowth = 4
	maxPatience    = 2048
)

// pace decides whether to nap or to wait for the command, each time that gostream has caught up with it.
type pace struct {
	capacity int           // of the pipe, in bytes
	patience int           // how high small must rise before naps start; it grows each time that they proved wrong
	small    int           // rises with a round that moved little, and falls with one that moved much
	nap      time.Duration // the last nap's length; zero while gostream waits for the command instead
}

// next is given the bytes moved and the time passed since the last call, and returns how long to nap, or zero to wait.
func (p *pace) next(moved int, passed time.Duration) time.Duration {
	if passed > p.nap && p.nap > 0 { // Time spent at work or waiting for a core is not the nap's doing.
		moved = int((int64(moved)*p.nap.Microseconds() + passed.Microseconds() - 1) / passed.Microseconds())
	}
	switch {
	case p.nap == 0 && moved > p.capacity/16:
		p.small = max(p.small-2, 0)
	case p.nap == 0:
		if p.small++; p.small >= max(p.patience, firstPatience) {
			p.nap, p.patience, p.small = shortestNap, p.small, 0
		}
	case moved > p.capacity/2 && p.nap == shortestNap: // Even the shortest nap may hold the command up.
		p.nap, p.patience = 0, min(p.patience*patienceGrowth, maxPatience)
	case moved > p.capacity/2:
		p.nap = shortestNap
	case moved > p.capacity/3:
		p.nap = max(p.nap/2, shortestNap)
	case moved == 0 && p.nap == longestNap: // The command is silent, and waiting costs nothing.
		p.nap = 0
	case moved < p.capacity/7:
		p.nap, p.patience = min(2*p.nap, longestNap), firstPatience
	}
	return p.nap
}
