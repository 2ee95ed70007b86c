package fsys

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
)

// Exists reports whether p is there.
func Exists(ctx context.Context, files FS, p Path) (bool, error) {
	_, err := files.Stat(ctx, p)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// ReadFile returns all of one version of a file.
func ReadFile(ctx context.Context, files FS, p Path) ([]byte, error) {
	for {
		r, err := files.Open(ctx, p, 0)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(r)
		if err = errors.Join(err, r.Close()); !errors.Is(err, ErrReplaced) {
			return data, err
		}
	}
}

// Fill makes the new file p from what fill writes, and leaves no file if that fails.
func Fill(ctx context.Context, files FS, p Path, fill func(io.Writer) error) error {
	w, err := files.Create(ctx, p)
	if err != nil {
		return err
	}
	if err = fill(w); err == nil {
		err = w.Close()
	}
	if err != nil {
		return errors.Join(err, w.Abort())
	}
	return nil
}

// Replace is Fill for a file that may exist. A reader sees all of the old content or all of the new.
func Replace(ctx context.Context, files FS, p Path, fill func(io.Writer) error) error {
	draft := p.Dir().Join("._COPYING_" + rand.Text())
	if err := Fill(ctx, files, draft, fill); err != nil {
		return err
	}
	if err := files.Rename(ctx, draft, p); err != nil {
		return errors.Join(err, files.RemoveAll(context.WithoutCancel(ctx), draft))
	}
	return nil
}

func copying(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// WriteFrom is Fill with the content of r.
func WriteFrom(ctx context.Context, files FS, p Path, r io.Reader) error {
	return Fill(ctx, files, p, copying(r))
}

// WriteFile is Fill with data.
func WriteFile(ctx context.Context, files FS, p Path, data []byte) error {
	return WriteFrom(ctx, files, p, bytes.NewReader(data))
}

// ReplaceFile is Replace with data.
func ReplaceFile(ctx context.Context, files FS, p Path, data []byte) error {
	return Replace(ctx, files, p, copying(bytes.NewReader(data)))
}

// CopyFile copies a file to the new file to.
func CopyFile(ctx context.Context, files FS, from, to Path) error {
	r, err := files.Open(ctx, from, 0)
	if err != nil {
		return err
	}
	defer r.Close()
	return WriteFrom(ctx, files, to, r)
}

// Walk calls visit for everything below the folder dir in order of name, a folder before its content.
// A folder below dir that goes before its turn counts as empty: some S3 servers remove emptied ones at any time.
func Walk(ctx context.Context, files FS, dir Path, visit func(Info) error) error {
	entries, err := files.List(ctx, dir)
	if err != nil {
		return err
	}
	return walkEntries(ctx, files, entries, visit)
}

func walkEntries(ctx context.Context, files FS, entries []Info, visit func(Info) error) error {
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
		if !entry.IsDir {
			continue
		}
		below, err := files.List(ctx, entry.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := walkEntries(ctx, files, below, visit); err != nil {
			return err
		}
	}
	return nil
}
