package shuffle

import (
	"context"
	"errors"
	"io"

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

func (s fileStore) Put(ctx context.Context, ref Ref, runs []*extsort.Run) (Ref, error) {
	ref.File = s.name(ref)
	err := fsys.Fill(ctx, s.FS, ref.File, func(file io.Writer) (err error) {
		ref.Size, ref.Index, err = s.export(ctx, file, runs, s.written)
		return err
	})
	return ref, errors.Join(err, extsort.Release(runs))
}

// export writes runs as a file of map output, and returns the Size of a Ref to it. The runs stay the caller's.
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

// framesInStretch sets how fine the index of a Sampled file is. A reducer reads about one stretch more than it needs,
// so there are several for each reducer. But the coordinator
// is sent every index, so a large file's stretches are not made so short that reading one costs next to nothing.
func (x *Exchange) framesInStretch(runs []*extsort.Run) int {
	const frameBytes, stretchesOfReducer, minStretches, shortStretch = 32 << 10, 4, 256, 256 << 10
	var bytes int64
	for _, run := range runs {
		bytes += run.RawBytes
	}
	stretches := max(min(stretchesOfReducer*int64(x.Parts), bytes/shortStretch), minStretches)
	return int(max(bytes/frameBytes/stretches, 1))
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
