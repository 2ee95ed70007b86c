package fsys

import (
	"context"
	"io/fs"
)

type (
	replicationKey struct{}
	readLengthKey  struct{}
	brokenLinksKey struct{}
)

// WithReplication asks Create for so many copies of each block, where the file system keeps copies. 0 is its default.
func WithReplication(ctx context.Context, copies int) context.Context {
	return context.WithValue(ctx, replicationKey{}, copies)
}

// Replication returns what WithReplication asked for, or 0.
func Replication(ctx context.Context) int {
	copies, _ := ctx.Value(replicationKey{}).(int)
	return copies
}

// WithReadLength tells Open that at most so many bytes will be read, so that a server need not send more.
// The reader may end after them.
func WithReadLength(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, readLengthKey{}, bytes)
}

// ReadLength returns what WithReadLength said, or 0.
func ReadLength(ctx context.Context) int64 {
	bytes, _ := ctx.Value(readLengthKey{}).(int64)
	return bytes
}

// WithBrokenLinks asks List to include the symbolic links that lead to nothing, for a caller who must not lose a file in silence.
func WithBrokenLinks(ctx context.Context) context.Context {
	return context.WithValue(ctx, brokenLinksKey{}, true)
}

// WantsBrokenLinks reports whether WithBrokenLinks asked for them.
func WantsBrokenLinks(ctx context.Context) bool { return ctx.Value(brokenLinksKey{}) != nil }

// IsBrokenLink reports whether this is one of the entries that WithBrokenLinks asks for.
func (i Info) IsBrokenLink() bool { return i.Mode.Type() == fs.ModeSymlink }
