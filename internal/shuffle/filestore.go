package shuffle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
)

// fileStore keeps each output in a file: the frames of package extsort, each with its checksum, and then an index.
type fileStore struct {
	*Exchange
	name func(Ref) fsys.Path
}

// FileStore returns a Store that puts each output into the new file that name gives for it.
func (x *Exchange) FileStore(name func(Ref) fsys.Path) Store { return fileStore{x, name} }

// StagingStore returns the Store of a job on a cluster, whose files lie in dir.
func (x *Exchange) StagingStore(dir fsys.Path) Store {
	return x.FileStore(func(ref Ref) fsys.Path { return dir.Join(fmt.Sprintf("map-%06d-%d", ref.Task, ref.Try)) })
}

func (s fileStore) Put(ctx context.Context, ref Ref, runs []*extsort.Run) (Ref, error) {
	ref.File = s.name(ref)
	err := fsys.Fill(ctx, s.FS, ref.File, func(file io.Writer) (err error) {
		ref.Size, err = s.Export(ctx, file, runs)
		return err
	})
	return ref, errors.Join(err, extsort.Release(runs))
}

// Export writes runs as a file of map output, and returns the Size of a Ref to it. The runs stay the caller's.
func (x *Exchange) Export(ctx context.Context, file io.Writer, runs []*extsort.Run) (size int64, err error) {
	var index indexWriter
	parts, framesInStretch, frames := x.Parts, x.framesInStretch(runs), 0
	if x.Sampled {
		parts = 1
	}
	exporter := x.sorter.NewExporter(file, func(lastKey []byte, end int64) {
		if frames++; x.Sampled && frames%framesInStretch == 0 {
			index.add(end, lastKey)
		}
	})
	for part := range parts {
		if size, err = exporter.Add(ctx, segmentsOf(runs, part), x.mergeOptions(x.Slots)); err != nil {
			return 0, err
		}
		index.add(size, nil)
	}
	if err := exporter.Flush(); err != nil {
		return 0, err
	}
	_, err = file.Write(index.finish())
	return size, err
}

// framesInStretch sets how fine the index of a Sampled file is. A reducer reads about one stretch more than
// it needs, so there are several for each reducer, and enough for a later job with more reducers.
func (x *Exchange) framesInStretch(runs []*extsort.Run) int {
	const frameBytes, stretchesOfReducer, minStretches = 32 << 10, 4, 256
	var bytes int64
	for _, run := range runs {
		bytes += run.RawBytes
	}
	return max(int(bytes/frameBytes)/max(stretchesOfReducer*x.Parts, minStretches), 1)
}

// Open copies a share to local disk.
func (s fileStore) Open(ctx context.Context, ref Ref, share Share, progress func(int64)) ([]extsort.Segment, []*extsort.Run, error) {
	index, err := s.readIndex(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	offset, length := index.locate(share, s.Sampled)
	if length == 0 {
		return nil, nil, nil
	}
	file := s.download(ctx, ref.File, offset, length, progress)
	defer file.Close()
	run, err := s.sorter.Import(ctx, file, length)
	if err != nil {
		return nil, nil, err
	}
	return run.Segments, []*extsort.Run{run}, nil
}

func (x *Exchange) readIndex(ctx context.Context, ref Ref) (index, error) {
	const maxIndexBytes = 1 << 30
	file := x.download(ctx, ref.File, ref.Size, maxIndexBytes, func(int64) {})
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return data, index(data).check()
}

func (s fileStore) Drop(ctx context.Context, ref Ref) error { return s.FS.RemoveAll(ctx, ref.File) }

// download reads up to length bytes of a file, and fails if no byte comes for the job's time limit.
//
// A read from a mounted file system cannot be interrupted. So it runs in a goroutine that nobody
// waits for, which touches only the file and a pipe, and ends when the system call does.
func (x *Exchange) download(ctx context.Context, file fsys.Path, offset, length int64, progress func(int64)) io.ReadCloser {
	ctx, cancel := context.WithCancelCause(ctx)
	from, to := io.Pipe()
	context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		r, err := x.FS.Open(ctx, file, offset)
		if err == nil {
			defer r.Close()
			_, err = io.CopyBuffer(to, io.LimitReader(r, length), make([]byte, min(length, 128<<10)))
		}
		to.CloseWithError(err)
	}()
	return &timedReader{from, x.Timeout, cancel, progress}
}

// timedReader cancels a download that keeps one Read waiting for too long.
type timedReader struct {
	pipe     *io.PipeReader
	limit    time.Duration
	cancel   context.CancelCauseFunc
	progress func(int64)
}

func (r *timedReader) Read(p []byte) (int, error) {
	if r.limit > 0 {
		defer time.AfterFunc(r.limit, func() { r.cancel(fmt.Errorf("no byte came for %v (mapreduce.task.timeout)", r.limit)) }).Stop()
	}
	n, err := r.pipe.Read(p)
	r.progress(int64(n))
	return n, err
}

func (r *timedReader) Close() error {
	r.cancel(nil)
	return nil
}
