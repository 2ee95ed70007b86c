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
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/fsys"
)

const (
	firstPause = 100 * time.Millisecond
	// longestPause lets the default retries wait out four minutes of throttling, while S3 spreads a busy prefix over more servers.
	longestPause = 20 * time.Second
)

// do repeats an operation on p while its failure may pass, and explains the last.
func (b *FS) do(ctx context.Context, op string, p fsys.Path, try func() error) error {
	var failures, throttles int64
	for range backoff.Tries(ctx, firstPause, longestPause) {
		err := b.inBucketsRegion(try)
		switch {
		case err != nil && ctx.Err() != nil:
		case isThrottling(err) && throttles < b.settings.ThrottleRetries:
			throttles++
		case !isThrottling(err) && isTransient(err) && failures < b.settings.Retries:
			failures++
		default:
			return pathError(op, p, b.explain(err))
		}
	}
	return pathError(op, p, context.Cause(ctx))
}

// inBucketsRegion calls try, and again if the server answers that the bucket is in another region. The region
// of a user's profile is only a first guess, since one job may use buckets of several.
func (b *FS) inBucketsRegion(try func() error) error {
	used := b.regional.Load().region
	err := try()
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	misdirected := slices.Contains([]int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest}, reply.StatusCode)
	if !misdirected || reply.Region == "" || reply.Region == used {
		return err
	}
	if err := b.useRegion(reply.Region); err != nil {
		return err
	}
	return try()
}

// isThrottling goes by the status too, since the reply to a HEAD has no code.
func isThrottling(err error) bool {
	reply, _ := errors.AsType[minio.ErrorResponse](err)
	return reply.Code == "SlowDown" || reply.Code == "KMS.ThrottlingException" ||
		reply.StatusCode == http.StatusServiceUnavailable || reply.StatusCode == http.StatusTooManyRequests
}

func isTransient(err error) bool {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		switch reply.Code {
		case "InternalError", "RequestTimeout", "ConditionalRequestConflict", "BadDigest", "IncompleteBody":
			return true // some come with status 200 or 400
		}
		return reply.StatusCode >= 500 && reply.StatusCode != http.StatusNotImplemented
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
	server := b.settings.Server
	switch {
	case reply.Code == minio.NoSuchBucket:
		return fmt.Errorf("the bucket %s does not exist at %s", b.bucket, server)
	case reply.Code == minio.NoSuchKey:
		return syscall.ENOENT
	case reply.Code == "InvalidObjectState":
		return errors.New("the object is archived, as in Glacier, and must be restored before it can be read (InvalidObjectState)")
	case strings.HasPrefix(reply.Code, "KMS."), reply.Code == minio.AccessDenied && strings.Contains(strings.ToLower(reply.Message), "kms"):
		return fmt.Errorf("the object's KMS key cannot be used (%s): %s", reply.Code, reply.Message)
	case reply.Code == minio.AccessDenied:
		return fmt.Errorf("%w: %s does not let these keys do that (AccessDenied)", fs.ErrPermission, server)
	case reply.Code == "RequestTimeTooSkewed":
		return fmt.Errorf("this machine's clock is too far from that of %s (%s)", server, reply.Code)
	case reply.Code == "AllAccessDisabled", reply.Code == "AccountProblem":
	case reply.StatusCode == http.StatusForbidden, strings.HasSuffix(reply.Code, "Token"):
		return fmt.Errorf("%s refused the keys (%s); check fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", server, reply.Code)
	case reply.StatusCode == http.StatusMovedPermanently:
		return fmt.Errorf("the bucket %s is not in the region of %s; set fs.s3a.bucket.%[1]s.endpoint.region, or its endpoint", b.bucket, server)
	case isThrottling(err):
		return fmt.Errorf("%s kept asking for fewer requests; run fewer tasks at once, or raise fs.s3a.retry.throttle.limit: %w", server, err)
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
