// Package s3 presents a bucket as a file system, as Hadoop's S3A does.
// A folder exists if any key starts with its name and a slash; an empty one is such a key with nothing more.
package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/remote"
)

const (
	defaultBlockSize = 32 << 20
	defaultPartSize  = 8 << 20
	minPartSize      = 5 << 20
	// The library repeats a request a few times at once. If that fails, or the reply breaks off,
	// the whole operation is repeated after longer pauses, fs.s3a.retry.limit times.
	requestTries      = 3
	defaultRetryLimit = 7
)

// FS is one bucket. It implements fsys.FS and fsys.Uploader.
type FS struct {
	client    *minio.Core
	transport *http.Transport
	bucket    string
	user      string // shown as every object's owner
	blockSize int64
	partSize  int64
	tries     int
}

// New returns a bucket's file system. It connects on first use.
func New(user string, s Settings) (*FS, error) {
	transport, err := minio.DefaultTransport(s.Secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext = remote.Dial
	options := &minio.Options{Creds: s.Keys.credentials(), Secure: s.Secure, Transport: transport, Region: s.Region, MaxRetries: requestTries}
	if s.PathStyle {
		options.BucketLookup = minio.BucketLookupPath
	}
	client, err := minio.NewCore(s.Server, options)
	if err != nil {
		return nil, fmt.Errorf("%s%s: %w", prefix, endpoint, err)
	}
	return &FS{client, transport, s.Bucket, user, s.BlockSize, s.PartSize, int(s.Retries) + 1}, nil
}

// Close ends the idle connections.
func (b *FS) Close() error {
	b.transport.CloseIdleConnections()
	return nil
}

func key(p fsys.Path) string { return p.Path[1:] }

// folderKey returns what the keys below p start with.
func folderKey(p fsys.Path) string {
	if p.IsRoot() {
		return ""
	}
	return key(p) + "/"
}

// do repeats an operation on p while its failure may pass, and explains the last.
func (b *FS) do(ctx context.Context, op string, p fsys.Path, try func() error) error {
	err := remote.Retry(ctx, b.tries, func() (again bool, _ error) {
		err := try()
		return isTransient(err), err
	})
	return pathError(op, p, b.explain(err))
}

func isTransient(err error) bool {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch reply.Code {
		case "SlowDown", "InternalError", "RequestTimeout", "ConditionalRequestConflict", "BadDigest", "IncompleteBody":
			return true // some come with status 200 or 400
		}
		return reply.StatusCode >= 500 && reply.StatusCode != http.StatusNotImplemented || reply.StatusCode == http.StatusTooManyRequests
	}
	if lookUp, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookUp.IsNotFound
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// explain says what a user can do about a reply. It never shows the server's text about keys, which may quote them.
func (b *FS) explain(err error) error {
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		if _, network := errors.AsType[*net.OpError](err); network || errors.Is(err, http.ErrSchemeMismatch) {
			return fmt.Errorf("%w (fs.s3a.endpoint or AWS_ENDPOINT_URL names the server)", err)
		}
		return err
	}
	server := b.client.EndpointURL().Host
	switch {
	case reply.Code == minio.NoSuchBucket:
		return fmt.Errorf("the bucket %s does not exist at %s", b.bucket, server)
	case reply.Code == minio.NoSuchKey:
		return syscall.ENOENT
	case reply.Code == minio.AccessDenied:
		return fmt.Errorf("%w: %s does not let these keys do that (AccessDenied)", fs.ErrPermission, server)
	case reply.StatusCode == http.StatusForbidden, strings.HasSuffix(reply.Code, "Token"):
		return fmt.Errorf("%s refused the keys (%s); check fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", server, reply.Code)
	}
	return fmt.Errorf("%s answered %d %s: %w", server, reply.StatusCode, reply.Code, err)
}

func hasCode(err error, code string) bool {
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	return ok && reply.Code == code
}

func pathError(op string, p fsys.Path, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}
