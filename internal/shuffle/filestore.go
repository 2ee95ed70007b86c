package shuffle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
)

// fileStore keeps each output in a file: the frames of package extsort, each with its checksum, and then an index.
type fileStore struct {
	*Exchange
	name    func(Ref) fsys.Path
	written func(bytes int64) // if set, is told how Put advances
}

// FileStore returns a Store that puts each output into the new file that name gives for it.
func (x *Exchange) FileStore(name func(Ref) fsys.Path) Store { return fileStore{x, name, nil} }

// StagingStore returns the Store of a job on a cluster, whose files lie in dir.
func (x *Exchange) StagingStore(dir fsys.Path) Store { return x.FileStore(stagedName(dir)) }

func stagedName(dir fsys.Path) func(Ref) fsys.Path {
	return func(ref Ref) fsys.Path {
		if ref.Merged {
			return dir.Join(fmt.Sprintf("merged-%06d-%d", ref.Task, ref.Try))
		}
		return dir.Join(fmt.Sprintf("map-%06d-%d", ref.Task, ref.Try))
	}
}

func (s fileStore) Put(ctx context.Context, ref Ref, runs []*extsort.Run) (Ref, error) {
	ref.File = s.name(ref)
	err := fsys.Fill(fsys.WithReplication(ctx, s.Replication), s.FS, ref.File, func(file io.Writer) (err error) {
		ref.Size, ref.Index, err = s.export(ctx, file, runs, s.written)
		return err
	})
	if _, local := errors.AsType[*extsort.SpillError](err); !local && (errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.ENOSPC)) {
		err = &NoRoomError{err}
	}
	return ref, errors.Join(err, extsort.Release(runs))
}

// NoRoomError means that a file of map output met a quota or a full file system.
type NoRoomError struct{ error }

func (e *NoRoomError) Unwrap() error { return e.error }

// Export writes runs as a file of map output, and returns the Size of a Ref to it. The runs stay the caller's.
func (x *Exchange) Export(ctx context.Context, file io.Writer, runs []*extsort.Run) (size int64, err error) {
	size, _, err = x.export(ctx, file, runs, nil)
	return size, err
}

func (x *Exchange) export(ctx context.Context, file io.Writer, runs []*extsort.Run, written func(int64)) (size int64, _ index, err error) {
	var index indexWriter
	var reported int64
	parts, framesInStretch, frames := x.Parts, x.framesInStretch(runs), 0
	if x.Sampled {
		parts = 1
	}
	exporter := x.sorter.NewExporter(file, func(lastKey []byte, end int64) {
		if frames++; x.Sampled && frames%framesInStretch == 0 {
			index.add(end, lastKey)
		}
		if written != nil {
			written(end - reported)
			reported = end
		}
	})
	for part := range parts {
		segments, err := segmentsOf(runs, part)
		if err == nil {
			size, err = exporter.Add(ctx, segments, x.mergeOptions(x.Slots))
		}
		if err != nil {
			return 0, nil, err
		}
		index.add(size, nil)
	}
	if err := exporter.Flush(); err != nil {
		return 0, nil, err
	}
	whole := index.finish()
	_, err = file.Write(whole)
	return size, whole, err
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
	if ref.Share.Length == 0 {
		index, err := s.indexOf(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		if ref.Share = index.locate(share, s.Sampled); ref.Share.Length == 0 {
			return nil, nil, nil
		}
	}
	file := s.download(ctx, ref.File, ref.Share, progress)
	defer file.Close()
	run, err := s.sorter.Import(ctx, file, ref.Share.Length)
	if err != nil {
		return nil, nil, err
	}
	segments, err := run.Segments()
	return segments, []*extsort.Run{run}, err
}

func (x *Exchange) indexOf(ctx context.Context, ref Ref) (index, error) {
	if ref.Index != nil {
		return ref.Index, nil
	}
	const maxIndexBytes = 1 << 30
	file := x.download(ctx, ref.File, Extent{ref.Size, maxIndexBytes}, func(int64) {})
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return data, index(data).check()
}

func (s fileStore) Drop(ctx context.Context, ref Ref) error { return s.FS.RemoveAll(ctx, ref.File) }
