package fsys

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// The interfaces here are abilities that only some file systems have, and only the fs command needs.
// A mount.Table has them all, and fails with errors.ErrUnsupported for a path whose file system does not.

// Appender can add to a file.
type Appender interface {
	// Append opens an existing file for writing at its end.
	Append(ctx context.Context, p Path) (io.WriteCloser, error)
}

// Replicator keeps several copies of a file.
type Replicator interface {
	// SetReplication sets the number of copies of a file, and does not wait for them.
	SetReplication(ctx context.Context, p Path, copies int) error
}

// Space is the size of a file system and its use, in bytes.
type Space struct{ Capacity, Used, Available int64 }

// SpaceReporter knows how full it is.
type SpaceReporter interface {
	// Space describes the file system that holds p.
	Space(ctx context.Context, p Path) (Space, error)
}

// Quota limits what may lie at and below a folder. A negative number is no limit.
type Quota struct {
	Names int64 // files and folders
	Bytes int64 // with all copies
}

// QuotaReporter may have quotas.
type QuotaReporter interface {
	Quota(ctx context.Context, p Path) (Quota, error)
}

// AccessChecker can tell what the user may do with a file.
type AccessChecker interface {
	// CheckAccess fails with fs.ErrPermission unless the user has the rights: 4 to read, 2 to write.
	CheckAccess(ctx context.Context, p Path, rights fs.FileMode) error
}

// AccessTimer records when a file was last read.
type AccessTimer interface {
	AccessTime(ctx context.Context, p Path) (time.Time, error)
	SetAccessTime(ctx context.Context, p Path, when time.Time) error
}

// TrashKeeper is a server that may ask its clients to move files to a trash folder, and not to delete them.
type TrashKeeper interface {
	// TrashInterval returns how long the server of p keeps trash, or 0 if it leaves that to the client's setting.
	TrashInterval(ctx context.Context, p Path) (time.Duration, error)
	// TrashFolder returns the user's trash folder that p can be moved into.
	TrashFolder(ctx context.Context, p Path) (Path, error)
}

// SafeModeAction is a request about safe mode, in which a NameNode refuses all changes. The numbers are those of Hadoop's protocol.
type SafeModeAction int

const (
	SafeModeLeave SafeModeAction = iota + 1
	SafeModeEnter
	SafeModeGet
	SafeModeForceExit
)

// SafeModeSwitch has a safe mode.
type SafeModeSwitch interface {
	// SafeMode carries out action on the server of p, and reports whether that is in safe mode afterwards.
	SafeMode(ctx context.Context, p Path, action SafeModeAction) (on bool, err error)
}
