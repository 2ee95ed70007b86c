package shuffle

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// download reads a range of a file, or less if the file ends first. It fails if no byte comes for the job's time limit.
//
// A read from a mounted file system cannot be interrupted. So it runs in a goroutine that nobody
// waits for, which touches only the file and a pipe, and ends when the system call does.
func (x *Exchange) download(ctx context.Context, file fsys.Path, bytes Extent, progress func(int64)) io.ReadCloser {
	ctx, cancel := context.WithCancelCause(ctx)
	from, to := io.Pipe()
	context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer cancel(nil)
		r, err := x.FS.Open(fsys.WithReadLength(ctx, bytes.Length), file, bytes.Offset)
		if err == nil {
			defer r.Close()
			_, err = io.CopyBuffer(to, io.LimitReader(r, bytes.Length), make([]byte, min(bytes.Length, 128<<10)))
		}
		to.CloseWithError(err)
	}()
	return &timedReader{from, bytes.Length, x.Timeout, cancel, progress}
}

// timedReader cancels a download that keeps one Read waiting for too long.
type timedReader struct {
	pipe     *io.PipeReader
	left     int64
	limit    time.Duration
	cancel   context.CancelCauseFunc
	progress func(int64)
}

func (r *timedReader) Read(p []byte) (int, error) {
	if r.limit > 0 {
		defer time.AfterFunc(r.limit, func() { r.cancel(fmt.Errorf("no byte came for %v (mapreduce.task.timeout)", r.limit)) }).Stop()
	}
	n, err := r.pipe.Read(p)
	r.left -= int64(n)
	r.progress(int64(n))
	return n, err
}

// Close leaves a download that is complete to end by itself, so that its connection can be used again.
func (r *timedReader) Close() error {
	if r.left > 0 {
		r.cancel(nil)
	}
	return nil
}
