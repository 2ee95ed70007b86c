// Package fsys puts local disks, HDFS and S3 behind one interface.
package fsys

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"
)

// Info describes a file or folder.
type Info struct {
	Path        Path
	Size        int64
	IsDir       bool
	IsLink      bool // set by List for a symbolic link; the other fields are its target's
	ModTime     time.Time
	BlockSize   int64       // the natural size of a split
	Mode        fs.FileMode // permissions, and the type of a local pipe or device
	Owner       string      // of a local file, the numeric id
	Group       string      // likewise
	Replication int
	Version     Version
}

// FS is a file system, safe for concurrent use. Errors name the path, and match fs.ErrNotExist,
// fs.ErrExist and fs.ErrPermission where those apply. Symbolic links are followed, except by
// Rename, Remove and RemoveAll. An object store does not insist that a parent folder exists.
type FS interface {
	Stat(ctx context.Context, p Path) (Info, error)
	// List returns what the folder p holds, sorted by name.
	List(ctx context.Context, p Path) ([]Info, error)
	// Open reads p from offset to its end. For a local file the reader is the *os.File itself.
	Open(ctx context.Context, p Path, offset int64) (io.ReadCloser, error)
	// Create makes a new file in an existing folder. If p exists it fails with fs.ErrExist,
	// which an object store reports only on Close.
	Create(ctx context.Context, p Path) (Writer, error)
	// Mkdir makes a new folder in an existing one.
	Mkdir(ctx context.Context, p Path) error
	// MkdirAll makes p and its parents where they are missing.
	MkdirAll(ctx context.Context, p Path) error
	// Rename moves a file or folder within one file system. A file replaces a file;
	// a folder at to gives fs.ErrExist. It is atomic except on an object store.
	Rename(ctx context.Context, from, to Path) error
	// Remove removes a file or an empty folder. A folder that is not empty gives fs.ErrExist.
	Remove(ctx context.Context, p Path) error
	// RemoveAll removes p and all below it. A missing p is not an error.
	RemoveAll(ctx context.Context, p Path) error
	// Chmod sets the permissions and the sticky bit. An object store has none and ignores it.
	Chmod(ctx context.Context, p Path, mode fs.FileMode) error
	// Chown sets the owner and the group by name; an empty one is kept. An object store ignores it.
	Chown(ctx context.Context, p Path, owner, group string) error
	// SetModTime sets the time of the last change. An object store ignores it.
	SetModTime(ctx context.Context, p Path, when time.Time) error
	// Sync returns once a closed file, or a folder's list of names, would survive a power cut.
	Sync(ctx context.Context, p Path) error
	// Lock takes an exclusive lock on an existing local file without waiting, or fails with ErrLocked.
	// The lock ends with Close or with the process.
	Lock(ctx context.Context, p Path) (Lock, error)
}

// Lock is a lock on a file, which follows it through renames.
type Lock interface {
	io.Closer
	// Guards reports whether the locked file is now named p.
	Guards(p Path) bool
}

var (
	// ErrLocked means that a running process holds the lock.
	ErrLocked = errors.New("locked by a running process")
	// ErrReplaced means that a reader lost its connection, and found another file under the name.
	ErrReplaced = errors.New("the file was replaced while it was being read")
)

// Writer is a file being written. It adds no buffer for a local file. End it with Close or Abort.
type Writer interface {
	io.WriteCloser
	// WriteBack starts to send what was written to the disk and does not wait, which shortens a later Sync.
	WriteBack()
	// Abort drops the file. It may follow a failed Close.
	Abort() error
}

// Block is a stretch of a file and the machines that store it.
type Block struct {
	Offset, Length int64
	Hosts          []string
}

// Locator is a file system that may know where its data lies.
type Locator interface {
	// Blocks returns the blocks of a file in order, or none if it has no locality.
	Blocks(ctx context.Context, file Info) ([]Block, error)
}

// FolderLocator can locate all the files of a folder at once.
type FolderLocator interface {
	// BlocksIn calls visit with the blocks of each file that is directly in dir.
	BlocksIn(ctx context.Context, dir Path, visit func(name string, blocks []Block)) error
}

// Resolver is a file system in which some paths stand for others.
type Resolver interface {
	// Resolve returns the path that p stands for, which may be p.
	Resolve(p Path) (Path, error)
}

// Upload is an object that has been sent in full and is not yet visible.
type Upload struct {
	Path  Path
	ID    string
	ETags []string // of its parts, in order
	Token string   // in the object's metadata, to tell it from another of that name
}

// UploadWriter is an object being sent. Close sends the last part.
type UploadWriter interface {
	Writer
	// Upload is valid after Close has succeeded.
	Upload() Upload
}

// Uploader is an object store, where one process can send an object and another make it appear.
type Uploader interface {
	StartUpload(ctx context.Context, p Path) (UploadWriter, error)
	CompleteUpload(ctx context.Context, u Upload) error
	// AbortUpload drops an upload; one that is already gone is not an error.
	AbortUpload(ctx context.Context, u Upload) error
	// AbortUploads drops every open upload below dir.
	AbortUploads(ctx context.Context, dir Path) error
	// Copy has the server copy an object within its bucket. It replaces one that is at to.
	Copy(ctx context.Context, object Info, to Path) error
}
