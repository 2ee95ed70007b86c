package fsys

import (
	"context"
	"time"
)

// Version tells one content of a file from another without reading it. If two Versions of one path are equal,
// so are the bytes, provided that they were read after AwaitNextTick. The zero value, which folders,
// pipes and devices have, proves nothing.
type Version struct {
	Size     int64
	Modified int64  // nanoseconds since 1970; 0 for an object, whose ETag says more
	Changed  int64  // likewise, a local file's ctime, which no program can set back
	ID       uint64 // a local file's inode, or HDFS's file id
	ETag     string // of an object in a bucket; it changes with the content, where the time may not
}

// IsZero reports whether v proves nothing.
func (v Version) IsZero() bool { return v == Version{} }

// AwaitNextTick returns once any write to the files would give them other Versions than these.
//
// A local disk stamps files by a coarse clock, so two writes within one of its ticks leave the same time.
// Whoever reads a file before that tick has passed may get bytes that its Version will not stand for.
// The wait is a whole tick from now, which holds even if a file server's clock differs from this machine's.
func AwaitNextTick(ctx context.Context, versions []Version) error {
	const (
		fineTick   = 20 * time.Millisecond // twice the longest tick of Linux, and of exFAT
		coarseTick = 2 * time.Second       // FAT's; others that keep whole seconds have 1
		maxSkew    = 10 * time.Minute
	)
	var tick time.Duration
	recent := time.Now().Add(-maxSkew).UnixNano()
	for _, v := range versions {
		switch latest := max(v.Changed, v.Modified); {
		case v.Changed == 0 || latest < recent:
		case v.Changed%int64(time.Second) == 0:
			tick = coarseTick
		default:
			tick = max(tick, fineTick)
		}
	}
	select {
	case <-time.After(tick):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
