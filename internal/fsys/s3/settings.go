package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/gostream/gostream/internal/fsys/remote"
)

const (
	prefix = "fs.s3a." // of Hadoop's properties

	awsServer     = "s3.amazonaws.com"
	defaultRegion = "us-east-1"

	defaultBlockSize = 32 << 20
	defaultPartSize  = 8 << 20
	minPartSize      = 5 << 20
	// These two are S3A's.
	defaultRetries         = 7
	defaultThrottleRetries = 20
)

// Settings are the properties of one bucket, checked. They travel to a cluster's nodes by encoding/gob.
type Settings struct {
	Bucket     string
	Server     string // host, or host:port
	Secure     bool
	Region     string // the first to try; empty to ask the server
	Addressing minio.BucketLookupType
	Identity   Identity
	Headers    Headers

	BlockSize, PartSize      int64
	Retries, ThrottleRetries int64

	// Warnings name the properties that ask for encryption or another identity, and have no effect.
	Warnings []string
}

// ReadSettings returns a bucket's settings, from the properties and then from AWS's variables and files. It connects to nothing.
func ReadSettings(bucket string, properties map[string]string) (Settings, error) {
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return Settings{}, err
	}
	r := &settingsReader{properties: properties, bucket: bucket}
	s := Settings{
		Bucket: bucket, Identity: r.identity(), Headers: r.headers(),
		BlockSize:       r.size("block.size", defaultBlockSize, 1),
		PartSize:        r.size("multipart.size", defaultPartSize, minPartSize),
		Retries:         r.size("retry.limit", defaultRetries, 0),
		ThrottleRetries: r.size("retry.throttle.limit", defaultThrottleRetries, 0),
	}
	r.locate(&s)
	s.Warnings = r.warnings
	return s, r.err
}

// settingsReader reads the properties as one bucket sees them, and gathers what is wrong with them.
type settingsReader struct {
	properties map[string]string
	bucket     string
	warnings   []string
	err        error
}

// find returns the property that sets one of names, and its value.
// Any fs.s3a.bucket.BUCKET.name comes before any fs.s3a.name.
func (r *settingsReader) find(names ...string) (property, value string) {
	for _, start := range []string{r.bucketPrefix(), prefix} {
		for _, name := range names {
			if value := strings.TrimSpace(r.properties[start+name]); value != "" {
				return start + name, value
			}
		}
	}
	return prefix + names[0], ""
}

func (r *settingsReader) bucketPrefix() string { return prefix + "bucket." + r.bucket + "." }

func (r *settingsReader) get(name string) string {
	_, value := r.find(name)
	return value
}

func (r *settingsReader) fail(format string, args ...any) {
	r.err = errors.Join(r.err, fmt.Errorf(format, args...))
}

func (r *settingsReader) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *settingsReader) size(name string, fallback, least int64) int64 {
	property, value := r.find(name)
	size, err := remote.Size(property, value, fallback, least)
	r.err = errors.Join(r.err, err)
	return size
}

func (r *settingsReader) flag(name string, fallback bool) bool {
	if value := r.get(name); strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return strings.EqualFold(value, "true")
	}
	return fallback // as Hadoop does for any other word
}

// locate sets the server, the region and where the bucket's name goes in a URL.
func (r *settingsReader) locate(s *Settings) {
	profileEndpoint, profileRegion := readProfile()
	property, text := r.find("endpoint")
	text = cmp.Or(text, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profileEndpoint, awsServer)
	switch {
	case strings.Contains(text, "://"):
	case r.flag("connection.ssl.enabled", true):
		text = "https://" + text
	default:
		text = "http://" + text
	}
	server, err := url.Parse(text)
	if err != nil || server.Host == "" || server.User != nil || strings.Trim(server.Path, "/") != "" || server.Scheme != "http" && server.Scheme != "https" {
		// The value is not shown, as it may hold a login.
		r.fail("%s (or AWS_ENDPOINT_URL) must look like https://host or http://host:port", property)
		return
	}
	s.Server, s.Secure = server.Host, server.Scheme == "https"
	s.Region = cmp.Or(r.get("endpoint.region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profileRegion)
	if s.Region == "" && !s3utils.IsAmazonEndpoint(*server) {
		s.Region = defaultRegion
	}
	// If the property is not set, the library puts the bucket in the host's name only for the providers that it knows.
	switch {
	case r.flag("path.style.access", false):
		s.Addressing = minio.BucketLookupPath
	case !r.flag("path.style.access", true) && net.ParseIP(server.Hostname()) == nil && !s3utils.IsAmazonEndpoint(*server):
		s.Addressing = minio.BucketLookupDNS
	}
}

// readProfile returns what the chosen profile of AWS's files says of S3. A profile that cannot be read is
// reported when keys are wanted from it.
func readProfile() (endpoint, region string) {
	loaded, _ := config.LoadDefaultConfig(context.Background())
	for _, source := range loaded.ConfigSources {
		if profile, ok := source.(config.SharedConfig); ok {
			ofService, _, _ := profile.GetServiceBaseEndpoint(context.Background(), "S3")
			return cmp.Or(ofService, profile.BaseEndpoint), profile.Region
		}
	}
	return "", ""
}
