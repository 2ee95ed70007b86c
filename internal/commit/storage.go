package commit

import (
	"context"
	"errors"
	"io/fs"

	"github.com/gostream/gostream/internal/fsys"
)

// storage holds the steps of a commit that differ between a file system and an object store.
type storage interface {
	// mkdir and mkdirAll make a folder that is about to be written in.
	mkdir(ctx context.Context, p fsys.Path) error
	mkdirAll(ctx context.Context, p fsys.Path) error
	// create starts a file that the commit will make appear as final. Until then it is
	// the file temporary, or an open upload; in that case the writer is a fsys.UploadWriter.
	create(ctx context.Context, temporary, final fsys.Path) (fsys.Writer, error)
	completeUpload(ctx context.Context, u fsys.Upload) error
	abortUpload(ctx context.Context, u fsys.Upload) error
	// abortUploads drops the open uploads below dir.
	abortUploads(ctx context.Context, dir fsys.Path) error
	// moveFolder renames an output. Even if it is cut short, a folder that has _SUCCESS is whole.
	moveFolder(ctx context.Context, from, to fsys.Path) error
	// undoMove removes what a moveFolder that was cut short has put in to, which has no _SUCCESS.
	undoMove(ctx context.Context, from, to fsys.Path) error
}

func storageOf(files fsys.FS, output fsys.Path) storage {
	if output.IsObjectStore() {
		return objectStore{files, files.(fsys.Uploader)}
	}
	return fileSystem{files}
}

// fileSystem is a local disk or HDFS: it has real folders, renames in one step, and has no uploads.
type fileSystem struct{ files fsys.FS }

func (s fileSystem) mkdir(ctx context.Context, p fsys.Path) error { return s.files.Mkdir(ctx, p) }

func (s fileSystem) mkdirAll(ctx context.Context, p fsys.Path) error { return s.files.MkdirAll(ctx, p) }

func (s fileSystem) create(ctx context.Context, temporary, _ fsys.Path) (fsys.Writer, error) {
	return s.files.Create(ctx, temporary)
}

func (fileSystem) completeUpload(context.Context, fsys.Upload) error { return errors.ErrUnsupported }

func (fileSystem) abortUpload(context.Context, fsys.Upload) error { return errors.ErrUnsupported }

func (fileSystem) abortUploads(context.Context, fsys.Path) error { return nil }

func (s fileSystem) moveFolder(ctx context.Context, from, to fsys.Path) error {
	return s.files.Rename(ctx, from, to)
}

func (fileSystem) undoMove(context.Context, fsys.Path, fsys.Path) error { return nil }

// objectStore is a bucket: a folder exists once something is in it, and a rename is a copy.
// A job goes on without the rights to list and abort uploads. Only those of lost attempts are then left,
// which no reader sees, and which a lifecycle rule of the bucket can remove.
type objectStore struct {
	files   fsys.FS
	uploads fsys.Uploader
}

func (objectStore) mkdir(context.Context, fsys.Path) error { return nil }

func (objectStore) mkdirAll(context.Context, fsys.Path) error { return nil }

func (s objectStore) create(ctx context.Context, _, final fsys.Path) (fsys.Writer, error) {
	return s.uploads.StartUpload(ctx, final)
}

func (s objectStore) completeUpload(ctx context.Context, u fsys.Upload) error {
	return s.uploads.CompleteUpload(ctx, u)
}

func (s objectStore) abortUpload(ctx context.Context, u fsys.Upload) error {
	return ignore(s.uploads.AbortUpload(ctx, u), fs.ErrPermission)
}

func (s objectStore) abortUploads(ctx context.Context, dir fsys.Path) error {
	return ignore(s.uploads.AbortUploads(ctx, dir), fs.ErrPermission)
}

// moveFolder has the server copy every object, _SUCCESS last, before it removes any.
func (s objectStore) moveFolder(ctx context.Context, from, to fsys.Path) error {
	var data, success []fsys.Info
	err := fsys.Walk(ctx, s.files, from, func(entry fsys.Info) error {
		switch name, _ := from.Rel(entry.Path); {
		case name == successName:
			success = append(success, entry)
		case !entry.IsDir && !isMarker(name):
			data = append(data, entry)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, objects := range [][]fsys.Info{data, success} {
		err := inParallel(ctx, objects, func(ctx context.Context, object fsys.Info) error {
			name, _ := from.Rel(object.Path)
			return s.uploads.Copy(ctx, object, to.Join(name))
		})
		if err != nil {
			return err
		}
	}
	return removeOutput(ctx, s.files, from)
}

func (s objectStore) undoMove(ctx context.Context, from, to fsys.Path) error {
	entries, err := s.files.List(ctx, from)
	if !holds(entries, successName) { // so no move has begun
		return ignore(err, fs.ErrNotExist)
	}
	return inParallel(ctx, entries, func(ctx context.Context, entry fsys.Info) error {
		if isMarker(entry.Path.Base()) {
			return nil
		}
		return s.files.RemoveAll(ctx, to.Join(entry.Path.Base()))
	})
}
