package shuffle

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
)

// MergeFiles does the work of a Merge. It copies the input files to local disk, reading each once from start to
// end, and puts their records into one file in dir. Of equal keys, those of an earlier input come first.
func (x *Exchange) MergeFiles(ctx context.Context, inputs []Ref, dir fsys.Path, task, try int, progress func(done, total int64)) (Ref, error) {
	if err := x.sorter.ReleaseBuffers(); err != nil {
		return Ref{}, err
	}
	merged := Ref{Task: task, Try: try, Merged: true}
	var size int64
	for _, input := range inputs {
		merged.Records, size = merged.Records+input.Records, size+input.Size
	}
	var fetched atomic.Int64
	advance := func(bytes int64) { progress(fetched.Add(bytes), 2*size) } // the other half is for writing

	runs := make([]*extsort.Run, len(inputs))
	err := fetchEach(ctx, inputs, func(ctx context.Context, i int) error {
		index, err := x.indexOf(ctx, inputs[i])
		if err != nil {
			return err
		}
		lengths := []int64{inputs[i].Size}
		if !x.Sampled {
			lengths = index.lengths()
		}
		file := x.download(ctx, inputs[i].File, Extent{0, inputs[i].Size}, advance)
		defer file.Close()
		runs[i], err = x.sorter.ImportParts(ctx, file, lengths)
		return err
	})
	runs = slices.DeleteFunc(runs, func(run *extsort.Run) bool { return run == nil })
	if err != nil {
		return Ref{}, errors.Join(err, extsort.Release(runs))
	}
	return x.stagingStore(dir, advance).Put(ctx, merged, runs)
}
