package shuffle

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/fsys"
)

// stagingStore is the fileStore of a job on a cluster.
type stagingStore struct{ fileStore }

// StagingStore returns the Store of a job on a cluster, whose files lie in dir.
func (x *Exchange) StagingStore(dir fsys.Path) Store { return x.stagingStore(dir, nil) }

func (x *Exchange) stagingStore(dir fsys.Path, written func(bytes int64)) Store {
	name := func(ref Ref) fsys.Path {
		if ref.Merged {
			return dir.Join(fmt.Sprintf("merged-%06d-%d", ref.Task, ref.Try))
		}
		return dir.Join(fmt.Sprintf("map-%06d-%d", ref.Task, ref.Try))
	}
	return stagingStore{fileStore{x, name, written}}
}

func (s stagingStore) Put(ctx context.Context, ref Ref, runs []*extsort.Run) (Ref, error) {
	ref, err := s.fileStore.Put(fsys.WithReplication(ctx, s.Replication), ref, runs)
	_, onLocalDisk := errors.AsType[*extsort.SpillError](err)
	if onLocalDisk || !errors.Is(err, syscall.EDQUOT) && !errors.Is(err, syscall.ENOSPC) {
		return ref, err
	}
	advice := "set gostream.staging.dir to a folder with more"
	if ref.File.Scheme == fsys.SchemeHDFS && s.Replication != 1 {
		advice += ", or lower gostream.shuffle.replication, as a quota counts every copy"
	}
	return ref, fmt.Errorf("no room for the maps' output; %s: %w", advice, err)
}
