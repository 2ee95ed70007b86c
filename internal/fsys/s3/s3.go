// Package s3 presents a bucket as a file system, as Hadoop's S3A does.
// A folder exists if any key starts with its name and a slash; an empty one is such a key with nothing more.
package s3

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/gostream/gostream/internal/fsys/remote"
)

// requestTries is how often the library sends a request before it reports a failure. FS.do then repeats the whole operation.
const requestTries = 3

// FS is one bucket. It implements fsys.FS and fsys.Uploader.
type FS struct {
	settings  Settings
	bucket    string
	user      string // shown as every object's owner
	transport *http.Transport
	options   minio.Options
	regional  atomic.Pointer[regionalClient] // replaced when the server names another region
}

type regionalClient struct {
	*minio.Core
	region string
}

// New returns a bucket's file system. It connects on first use.
func New(user string, s Settings) (*FS, error) {
	transport, err := minio.DefaultTransport(s.Secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext = remote.Dial
	keys := s.Identity.provider()
	b := &FS{settings: s, bucket: s.Bucket, user: user, transport: transport, options: minio.Options{
		Creds: credentials.New(signingKeys{keys}), Transport: headerAdder{transport, s.Headers, keys},
		Secure: s.Secure, BucketLookup: s.Addressing, MaxRetries: requestTries,
	}}
	return b, b.useRegion(s.Region)
}

func (b *FS) useRegion(region string) error {
	options := b.options
	options.Region = region
	client, err := minio.NewCore(b.settings.Server, &options)
	if err != nil {
		return fmt.Errorf("%sendpoint: %w", prefix, err)
	}
	b.regional.Store(&regionalClient{client, region})
	return nil
}

func (b *FS) client() *minio.Core { return b.regional.Load().Core }

// Close ends the idle connections.
func (b *FS) Close() error {
	b.transport.CloseIdleConnections()
	return nil
}
