package s3

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/signer"
)

// Headers are what the settings add to requests.
type Headers struct {
	Always  http.Header // requester pays
	Create  http.Header // for each new object: its ACL, and encryption with the server's keys
	Content http.Header // for each read or write of an object: the customer's own key
	Copy    http.Header // that key again, for a copy's source
}

// cannedACLs has S3's names, by those of fs.s3a.acl.default in small letters and without dashes.
var cannedACLs = map[string]string{
	"private": "private", "publicread": "public-read", "publicreadwrite": "public-read-write", "authenticatedread": "authenticated-read",
	"logdeliverywrite": "log-delivery-write", "bucketownerread": "bucket-owner-read", "bucketownerfullcontrol": "bucket-owner-full-control",
	"awsexecread": "aws-exec-read",
}

func (r *settingsReader) headers() Headers {
	h := Headers{Always: http.Header{}, Create: http.Header{}, Content: http.Header{}, Copy: http.Header{}}
	if r.flag("requester.pays.enabled", false) {
		h.Always.Set("X-Amz-Request-Payer", "requester")
	}
	if property, name := r.find("acl.default"); name != "" {
		acl, known := cannedACLs[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))]
		if !known {
			r.fail("%s is %q, but must be a canned ACL such as Private or BucketOwnerFullControl", property, name)
		}
		h.Create.Set("X-Amz-Acl", acl)
	}
	r.encryption(h)
	return h
}

func (r *settingsReader) encryption(h Headers) {
	property, algorithm := r.find("encryption.algorithm", "server-side-encryption-algorithm")
	keyProperty, key := r.find("encryption.key", "server-side-encryption.key")
	contextProperty, context := r.find("encryption.context")
	switch algorithm = strings.ToUpper(algorithm); algorithm {
	case "SSE-KMS", "DSSE-KMS":
		h.Create.Set(encrypt.SseGenericHeader, map[string]string{"SSE-KMS": "aws:kms", "DSSE-KMS": "aws:kms:dsse"}[algorithm])
		if key != "" {
			h.Create.Set(encrypt.SseKmsKeyID, key)
		}
		if context != "" {
			h.Create.Set(encrypt.SseEncryptionContext, r.encryptionContext(contextProperty, context))
		}
		return
	case "SSE-C":
		raw, decodeErr := base64.StdEncoding.DecodeString(key)
		own, err := encrypt.NewSSEC(raw)
		if cmp.Or(decodeErr, err) != nil {
			r.fail("%s is SSE-C, so %s must be 32 bytes in base64", property, keyProperty)
			return
		}
		own.Marshal(h.Content)
		encrypt.SSECopy(own).Marshal(h.Copy)
	case "AES256", "":
		if algorithm != "" {
			encrypt.NewSSE().Marshal(h.Create)
		}
		if key != "" {
			r.warn("%s has no effect unless %s is SSE-KMS, DSSE-KMS or SSE-C", keyProperty, property)
		}
	default:
		// Going on would store plain text, or hand tasks bytes that nobody has decrypted.
		r.fail("%s asks for encryption that gostream does not have; it has the server's kinds: AES256, SSE-KMS, DSSE-KMS and SSE-C", property)
	}
	if context != "" {
		r.warn("%s has no effect unless %s is SSE-KMS or DSSE-KMS", contextProperty, property)
	}
}

// encryptionContext turns "a=1, b=2" into S3's form, which is JSON in base64.
func (r *settingsReader) encryptionContext(property, text string) string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			r.fail("%s must be like name=value,name=value", property)
			break
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	data, _ := json.Marshal(pairs) // strings cannot fail
	return base64.StdEncoding.EncodeToString(data)
}

// forRequest returns those of the headers that belong on a request. S3 refuses some where they do not.
func (h Headers) forRequest(request *http.Request) http.Header {
	query, extra := request.URL.Query(), http.Header{}
	maps.Copy(extra, h.Always)
	startsUpload := request.Method == http.MethodPost && query.Has("uploads")
	if startsUpload || request.Method == http.MethodPut && !query.Has("uploadId") {
		maps.Copy(extra, h.Create)
	}
	aboutBucket := query.Has("list-type") || query.Has("location") || query.Has("delete") || query.Has("uploads") && !startsUpload
	if !aboutBucket && request.Method != http.MethodDelete {
		maps.Copy(extra, h.Content)
	}
	if request.Header.Get("X-Amz-Copy-Source") != "" {
		maps.Copy(extra, h.Copy)
	}
	return extra
}

// headerAdder adds the Headers to requests. It does so here, below the S3 library, because only some of the library's calls
// take headers, and so that no call can miss them. S3 insists that they are signed, so the request is signed again.
type headerAdder struct {
	next    http.RoundTripper
	headers Headers
	keys    aws.CredentialsProvider
}

func (a headerAdder) RoundTrip(request *http.Request) (*http.Response, error) {
	extra := a.headers.forRequest(request)
	if len(extra) == 0 {
		return a.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	maps.Copy(request.Header, extra)
	// A signature starts "AWS4-HMAC-SHA256 Credential=KEY/DATE/REGION/s3/aws4_request,".
	if scope, _, signed := strings.Cut(request.Header.Get("Authorization"), "/s3/aws4_request"); signed {
		keys, err := a.keys.Retrieve(request.Context())
		if err != nil {
			return nil, err
		}
		request = signer.SignV4(*request, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, scope[strings.LastIndexByte(scope, '/')+1:])
	}
	return a.next.RoundTrip(request)
}
