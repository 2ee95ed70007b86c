package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
)

const (
	// Some servers, such as Cloudflare R2, take only parts of one size. But an upload has at most 10,000,
	// so after equalParts of them their size doubles every partsPerSize.
	equalParts   = 8000
	partsPerSize = 200
	maxPartSize  = 5 << 30
	// tokenName is the metadata by which a writer knows its own object, when a reply was lost
	// and the repeated request finds the work done.
	tokenName = "Gostream-Write"
)

// writer holds at most two parts: one that fills and one on its way.
type writer struct {
	fs      *FS
	ctx     context.Context
	stop    context.CancelFunc
	publish bool // on Close, rather than leave the upload open
	upload  fsys.Upload
	filling []byte
	spare   []byte
	sending chan sentPart // nil while no part is on its way
	visible bool
	err     error
}

type sentPart struct {
	etag   string
	buffer []byte
	err    error
}

func (b *FS) Create(ctx context.Context, p fsys.Path) (fsys.Writer, error) {
	w := b.newWriter(ctx, p)
	w.publish = true
	return w, nil
}

func (b *FS) StartUpload(ctx context.Context, p fsys.Path) (fsys.UploadWriter, error) {
	return b.newWriter(ctx, p), nil
}

func (b *FS) newWriter(ctx context.Context, p fsys.Path) *writer {
	w := &writer{fs: b, upload: fsys.Upload{Path: p, Token: rand.Text()}}
	w.ctx, w.stop = context.WithCancel(ctx)
	return w
}

func (w *writer) Upload() fsys.Upload { return w.upload }

// WriteBack has nothing to start: each part leaves when it is full.
func (*writer) WriteBack() {}

func (w *writer) Write(data []byte) (written int, _ error) {
	for w.err == nil && written < len(data) {
		size := w.partSize()
		if len(w.filling) >= size {
			w.err = w.sendPart()
			continue
		}
		n := min(len(data)-written, size-len(w.filling))
		w.filling = append(w.filling, data[written:written+n]...)
		written += n
	}
	return written, w.err
}

// partSize returns the size of the part that is being filled.
func (w *writer) partSize() int {
	before := len(w.upload.ETags)
	if w.sending != nil {
		before++
	}
	doublings := 0
	if before >= equalParts {
		doublings = min(1+(before-equalParts)/partsPerSize, 10)
	}
	return int(min(w.fs.settings.PartSize<<doublings, maxPartSize))
}

func (w *writer) options() minio.PutObjectOptions {
	return minio.PutObjectOptions{UserMetadata: map[string]string{tokenName: w.upload.Token}}
}

// sendPart starts to send what has been written, once the part before has arrived.
func (w *writer) sendPart() error {
	if err := w.awaitPart(); err != nil {
		return err
	}
	b, p := w.fs, w.upload.Path
	if w.upload.ID == "" {
		err := b.do(w.ctx, "create", p, func() (err error) {
			// If this were cut off, the upload might open after the job has dropped all it could see.
			w.upload.ID, err = b.client().NewMultipartUpload(context.WithoutCancel(w.ctx), b.bucket, key(p), w.options())
			return err
		})
		if err != nil {
			return err
		}
	}
	id, number, data, done := w.upload.ID, len(w.upload.ETags)+1, w.filling, make(chan sentPart, 1)
	w.filling, w.spare, w.sending = w.spare[:0], nil, done
	go func() {
		var part minio.ObjectPart
		options := minio.PutObjectPartOptions{Md5Base64: checksum(data), DisableContentSha256: true}
		err := b.do(w.ctx, "write", p, func() (err error) {
			part, err = b.client().PutObjectPart(w.ctx, b.bucket, key(p), id, number, bytes.NewReader(data), int64(len(data)), options)
			return err
		})
		done <- sentPart{part.ETag, data, err}
	}()
	return nil
}

func (w *writer) awaitPart() error {
	if w.sending == nil {
		return nil
	}
	part := <-w.sending
	w.sending, w.spare, w.upload.ETags = nil, part.buffer, append(w.upload.ETags, part.etag)
	return part.err
}

func checksum(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (b *FS) put(ctx context.Context, key string, data []byte, options minio.PutObjectOptions) error {
	options.DisableContentSha256 = true // the MD5 guards the content
	_, err := b.client().PutObject(ctx, b.bucket, key, bytes.NewReader(data), int64(len(data)), checksum(data), "", options)
	return err
}

func (w *writer) Close() error {
	err := w.err
	if err == nil {
		err = w.finish()
	}
	w.release()
	w.err = cmp.Or(err, w.err)
	return err
}

func (w *writer) finish() error {
	if w.publish && w.upload.ID == "" {
		options := w.options()
		options.SetMatchETagExcept("*")
		return w.makeVisible(func() error { return w.fs.put(w.ctx, key(w.upload.Path), w.filling, options) })
	}
	if err := w.sendPart(); err != nil { // an empty object is one empty part
		return err
	}
	if err := w.awaitPart(); err != nil || !w.publish {
		return err
	}
	var options minio.PutObjectOptions
	options.SetMatchETagExcept("*")
	return w.makeVisible(func() error { return w.fs.complete(w.ctx, w.upload, options) })
}

func (w *writer) makeVisible(try func() error) error {
	err := w.fs.publish(w.ctx, w.upload, try)
	w.visible = err == nil
	return err
}

func (w *writer) release() {
	w.stop()
	w.awaitPart()
	w.filling, w.spare = nil, nil
	w.err = cmp.Or(w.err, pathError("write", w.upload.Path, os.ErrClosed))
}

func (w *writer) Abort() error {
	w.release()
	ctx := context.WithoutCancel(w.ctx)
	switch {
	case w.visible:
		return w.fs.delete(ctx, w.upload.Path, key(w.upload.Path))
	case w.upload.ID != "":
		return w.fs.AbortUpload(ctx, w.upload)
	}
	return nil
}

// publish repeats the request that makes u's object appear, and sees through a refusal that means it already has.
func (b *FS) publish(ctx context.Context, u fsys.Upload, try func() error) error {
	err := b.do(ctx, "create", u.Path, try)
	taken := hasCode(err, minio.PreconditionFailed)
	if !taken && !hasCode(err, minio.NoSuchUpload) {
		return err
	}
	switch object, headErr := b.head(ctx, u.Path); {
	case headErr == nil && object.UserMetadata[tokenName] == u.Token:
		return nil
	case headErr != nil && !errors.Is(headErr, os.ErrNotExist):
		return headErr
	case taken:
		return pathError("create", u.Path, syscall.EEXIST)
	}
	return err
}

func (b *FS) complete(ctx context.Context, u fsys.Upload, options minio.PutObjectOptions) error {
	parts := make([]minio.CompletePart, len(u.ETags))
	for i, etag := range u.ETags {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: etag}
	}
	_, err := b.client().CompleteMultipartUpload(ctx, b.bucket, key(u.Path), u.ID, parts, options)
	if hasCode(err, "InvalidPart") && len(parts) > equalParts {
		return fmt.Errorf("the server may need parts of one size, so raise %smultipart.size: %v", prefix, err)
	}
	return err
}

func (b *FS) CompleteUpload(ctx context.Context, u fsys.Upload) error {
	return b.publish(ctx, u, func() error { return b.complete(ctx, u, minio.PutObjectOptions{}) })
}

func (b *FS) AbortUpload(ctx context.Context, u fsys.Upload) error {
	return b.abort(ctx, u.Path, key(u.Path), u.ID)
}

func (b *FS) abort(ctx context.Context, p fsys.Path, key, id string) error {
	err := b.do(ctx, "abort the upload to", p, func() error { return b.client().AbortMultipartUpload(ctx, b.bucket, key, id) })
	if hasCode(err, minio.NoSuchUpload) {
		return nil
	}
	return err
}

func (b *FS) AbortUploads(ctx context.Context, dir fsys.Path) error {
	for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
		afterKey, afterID := page.NextKeyMarker, page.NextUploadIDMarker
		err := b.do(ctx, "list the uploads to", dir, func() (err error) {
			page, err = b.client().ListMultipartUploads(ctx, b.bucket, folderKey(dir), afterKey, afterID, "", 1000)
			return err
		})
		if err != nil {
			return err
		}
		for _, upload := range page.Uploads {
			if !strings.HasPrefix(upload.Key, folderKey(dir)) {
				continue // whatever the server makes of the prefix, another job's upload is not ours to drop
			}
			if err := b.abort(ctx, dir, upload.Key, upload.UploadID); err != nil {
				return err
			}
		}
	}
	return nil
}
