package s3

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"

	"github.com/gostream/gostream/internal/fsys/remote"
)

// Hadoop's properties, after their prefix.
const (
	prefix          = "fs.s3a."
	accessKey       = "access.key"
	secretKey       = "secret.key"
	sessionToken    = "session.token"
	endpoint        = "endpoint"
	region          = "endpoint.region"
	providers       = "aws.credentials.provider"
	awsEndpointHost = "s3.amazonaws.com"
)

// Settings are the properties of one bucket, checked. They travel to a cluster's nodes by encoding/gob.
type Settings struct {
	Bucket    string
	Server    string // host, or host:port
	Secure    bool
	Region    string // empty: ask the server
	PathStyle bool
	Keys      Keys

	BlockSize, PartSize, Retries int64
}

// Keys say how requests are signed. With none set, they are anonymous.
type Keys struct {
	OfInstance                   bool
	Access, Secret, SessionToken string
}

// ReadSettings returns a bucket's settings. It connects to nothing.
func ReadSettings(bucket string, properties map[string]string) (Settings, error) {
	s := settings{WithEnvironment(properties), bucket}
	keys, keysErr := s.keys()
	server, serverErr := s.server()
	blockSize, blockErr := remote.Size(prefix+"block.size", s.get("block.size"), defaultBlockSize, 1)
	partSize, partErr := remote.Size(prefix+"multipart.size", s.get("multipart.size"), defaultPartSize, minPartSize)
	retries, retriesErr := remote.Size(prefix+"retry.limit", s.get("retry.limit"), defaultRetryLimit, 0)
	if err := cmp.Or(s3utils.CheckValidBucketName(bucket), errors.Join(keysErr, serverErr, blockErr, partErr, retriesErr)); err != nil {
		return Settings{}, err
	}
	read := Settings{
		Bucket: bucket, Server: server.Host, Secure: server.Scheme == "https", Region: s.get(region), Keys: keys,
		PathStyle: strings.EqualFold(s.get("path.style.access"), "true"), BlockSize: blockSize, PartSize: partSize, Retries: retries,
	}
	if read.Region == "" && !s3utils.IsAmazonEndpoint(*server) {
		read.Region = "us-east-1" // on AWS, the library asks where the bucket is
	}
	return read, nil
}

func (k Keys) credentials() *credentials.Credentials {
	if k.OfInstance {
		return credentials.NewIAM("")
	}
	return credentials.NewStaticV4(k.Access, k.Secret, k.SessionToken)
}

// settings are the properties as one bucket sees them.
type settings struct {
	properties map[string]string
	bucket     string
}

// get prefers fs.s3a.bucket.BUCKET.name to fs.s3a.name.
func (s settings) get(name string) string {
	return strings.TrimSpace(cmp.Or(s.properties[prefix+"bucket."+s.bucket+"."+name], s.properties[prefix+name]))
}

// usesOnly reports whether the credential providers are named, and each has one of the words in its name.
// Hadoop's default list holds the instance's among others, which is not the user asking for them.
func (s settings) usesOnly(words ...string) bool {
	classes := strings.Fields(strings.ReplaceAll(s.get(providers), ",", " "))
	for _, class := range classes {
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(class, word) }) {
			return false
		}
	}
	return len(classes) > 0
}

func (s settings) usesInstance() bool {
	return s.usesOnly("IAMInstance", "InstanceProfile", "Container")
}

func (s settings) isAnonymous() bool { return s.usesOnly("Anonymous") }

// WithEnvironment returns properties with the gaps filled from the AWS variables, and then from the AWS files.
// The result works on a machine that has neither.
func WithEnvironment(properties map[string]string) map[string]string {
	filled := maps.Collect(maps.All(properties))
	s := settings{properties: filled}
	profile := awsProfile()
	filled[prefix+endpoint] = cmp.Or(s.get(endpoint), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"])
	filled[prefix+region] = cmp.Or(s.get(region), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"])
	if s.get(accessKey) != "" || s.get(secretKey) != "" || s.usesInstance() || s.isAnonymous() {
		return filled
	}
	// Errors could quote a line of the keys' file. Having no keys is reported when they are needed.
	chain := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	keys, _ := credentials.NewChainCredentials(chain).GetWithContext(nil)
	filled[prefix+accessKey], filled[prefix+secretKey], filled[prefix+sessionToken] = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	return filled
}

// awsProfile returns the chosen profile of the AWS configuration file, if there is one.
func awsProfile() map[string]string {
	home, _ := os.UserHomeDir()
	file, err := ini.Load(cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		return nil
	}
	section := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if section != "default" {
		section = "profile " + section
	}
	return file.Section(section).KeysHash()
}

func (s settings) keys() (Keys, error) {
	switch {
	case s.usesInstance():
		return Keys{OfInstance: true}, nil
	case s.isAnonymous():
		return Keys{}, nil
	case s.get(accessKey) == "" || s.get(secretKey) == "":
		return Keys{}, errors.New("no S3 keys were found: set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY, or fill in the profile in ~/.aws/credentials; for the instance's role or a public bucket, " +
			"set fs.s3a.aws.credentials.provider to IAMInstanceCredentialsProvider or AnonymousAWSCredentialsProvider")
	}
	token := s.get(sessionToken)
	if own := prefix + "bucket." + s.bucket + "."; s.properties[own+accessKey] != "" {
		token = s.properties[own+sessionToken] // another key's token would be refused
	}
	return Keys{Access: s.get(accessKey), Secret: s.get(secretKey), SessionToken: token}, nil
}

// server returns the endpoint. One without a scheme is reached by HTTPS, unless that is turned off.
func (s settings) server() (*url.URL, error) {
	text := cmp.Or(s.get(endpoint), awsEndpointHost)
	if !strings.Contains(text, "://") {
		scheme := "https://"
		if strings.EqualFold(s.get("connection.ssl.enabled"), "false") {
			scheme = "http://"
		}
		text = scheme + text
	}
	server, err := url.Parse(text)
	if err != nil || server.Host == "" || server.User != nil || strings.Trim(server.Path, "/") != "" || server.Scheme != "http" && server.Scheme != "https" {
		// The value is not shown, as it may hold a login.
		return nil, fmt.Errorf("%s%s (or AWS_ENDPOINT_URL) must look like https://host or http://host:port", prefix, endpoint)
	}
	return server, nil
}
