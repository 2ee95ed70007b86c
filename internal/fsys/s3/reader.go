package s3

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
)

// reader reads an object from an offset, and after a broken connection asks for the rest of the same version.
type reader struct {
	fs     *FS
	ctx    context.Context
	path   fsys.Path
	offset int64
	end    int64 // of what the caller wants; 0 for the end of the object
	etag   string
	body   io.ReadCloser // nil after an error
}

func (b *FS) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	r := &reader{fs: b, ctx: ctx, path: p, offset: offset}
	if length := fsys.ReadLength(ctx); length > 0 {
		r.end = offset + length
	}
	if err := b.do(ctx, "open", p, r.request); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reader) request() error {
	var options minio.GetObjectOptions
	switch {
	case r.end > 0 && r.offset >= r.end:
		r.body = http.NoBody
		return nil
	case r.end > 0:
		options.SetRange(r.offset, r.end-1)
	case r.offset > 0:
		options.SetRange(r.offset, 0) // to the end; only a negative start is an error
	}
	if r.etag != "" {
		options.SetMatchETag(r.etag)
	}
	body, object, header, err := r.fs.client().GetObject(r.ctx, r.fs.bucket, key(r.path), options)
	switch status := minio.ToErrorResponse(err).StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable:
		r.body = http.NoBody
	case status == http.StatusPreconditionFailed:
		return fsys.ErrReplaced
	case err != nil:
		return err
	case r.offset > 0 && object.Size != 0 && header.Get("Content-Range") == "":
		body.Close()
		return errors.New("the server ignored the range that was asked for")
	default:
		r.body, r.etag = body, object.ETag
	}
	return nil
}

func (r *reader) Read(data []byte) (n int, _ error) {
	ended := false
	err := r.fs.do(r.ctx, "read", r.path, func() (err error) {
		if r.body == nil {
			if err := r.request(); err != nil {
				return err
			}
		}
		n, err = r.body.Read(data)
		r.offset += int64(n)
		if ended = err == io.EOF; err == nil || ended {
			return nil
		}
		r.Close()
		if n > 0 {
			return nil
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, err
}

func (r *reader) Close() error {
	if r.body != nil {
		r.body.Close()
		r.body = nil
	}
	return nil
}
