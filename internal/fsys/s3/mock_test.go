package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/fsys"
)

// mock is an S3 server on loopback with the one bucket "bkt", for what the real test server does not do as AWS does.
type mock struct {
	*httptest.Server
	objects map[string]string
	// intercept, if set, may answer a request in the mock's place.
	intercept func(http.ResponseWriter, *http.Request) (answered bool)

	mu   sync.Mutex
	seen map[string]http.Header // the last request of each kind
}

func newMock(t *testing.T, objects map[string]string) *mock {
	isolate(t)
	m := &mock{objects: objects, seen: map[string]http.Header{}}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *mock) open(t *testing.T, settings string) *FS {
	t.Helper()
	s, err := ReadSettings("bkt", properties("access.key=a secret.key=b endpoint="+m.URL+" "+settings))
	if err != nil {
		t.Fatal(err)
	}
	b, err := New("ann", s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return b
}

func inBucket(name string) fsys.Path { return fsys.Path{Scheme: "s3a", Host: "bkt", Path: "/" + name} }

func refuse(w http.ResponseWriter, status int, code, message string) bool {
	http.Error(w, "<Error><Code>"+code+"</Code><Message>"+message+"</Message></Error>", status)
	return true
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	if m.intercept != nil && m.intercept(w, r) {
		return
	}
	key, query := strings.TrimPrefix(r.URL.Path, "/bkt/"), r.URL.Query()
	w.Header().Set("ETag", `"tag"`)
	w.Header().Set("Last-Modified", time.Unix(0, 0).UTC().Format(http.TimeFormat))
	kind := r.Method
	switch content, exists := m.objects[key]; {
	case query.Has("list-type"):
		kind = "list"
		m.list(w, query.Get("prefix"), query.Has("delimiter") && query.Get("delimiter") != "")
	case query.Has("uploads"):
		kind = "start"
		io.WriteString(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		kind = "part"
	case r.Header.Get("X-Amz-Copy-Source") != "":
		kind = "copy"
		io.WriteString(w, "<CopyObjectResult><ETag>tag</ETag></CopyObjectResult>")
	case r.Method == http.MethodPut:
		m.objects[key] = string(body)
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey", "")
	default:
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		io.WriteString(w, content)
	}
	m.seen[kind] = r.Header
}

func (m *mock) list(w io.Writer, prefix string, byFolder bool) {
	io.WriteString(w, "<ListBucketResult>")
	folders := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		rest, below := strings.CutPrefix(key, prefix)
		switch folder, _, inFolder := strings.Cut(rest, "/"); {
		case !below:
		case !inFolder || !byFolder:
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size></Contents>", key, len(m.objects[key]))
		case !folders[folder]:
			folders[folder] = true
			fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s%s/</Prefix></CommonPrefixes>", prefix, folder)
		}
	}
	io.WriteString(w, "</ListBucketResult>")
}

func TestEveryObjectIsListedAndRead(t *testing.T) {
	b := newMock(t, map[string]string{
		"in": "", "in/": "", "in//x": "1", "in/./x": "2", "in/..": "3", "in/shadowed": "", "in/shadowed/x": "4",
		"in/both": "5", "in/both/x": "6", "in/emr_$folder$": "", "in/emr/x": "7", "in/empty": "", "odd/+dot+": "8",
	}).open(t, "")
	if info, err := b.Stat(t.Context(), inBucket("in")); !info.IsDir {
		t.Errorf("a folder with an empty object of its name gives %+v, %v", info, err)
	}
	var got []string
	err := fsys.Walk(t.Context(), b, inBucket("in"), func(info fsys.Info) error {
		if info.IsDir {
			return nil
		}
		content, err := fsys.ReadFile(t.Context(), b, info.Path)
		got = append(got, strings.TrimPrefix(info.Path.Path, "/in/")+"="+string(content))
		return err
	})
	if want := "+dot+/x=2 +dotdot+=3 +empty+/x=1 both=5 both/x=6 empty= emr/x=7 shadowed/x=4"; strings.Join(got, " ") != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := b.List(t.Context(), inBucket("odd")); err == nil || !strings.Contains(err.Error(), "odd/+dot+") {
		t.Errorf("a key that no path can name gives %v", err)
	}
}

func TestTheBucketsRegionIsFollowed(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusBadRequest} {
		m, refused := newMock(t, map[string]string{"in": "row"}), 0
		m.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
				return false
			}
			refused++
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			return refuse(w, status, "PermanentRedirect", "")
		}
		t.Setenv("AWS_REGION", "us-west-2")
		b := m.open(t, "requester.pays.enabled=true")
		_, statErr := b.Stat(t.Context(), inBucket("in"))
		if content, err := fsys.ReadFile(t.Context(), b, inBucket("in")); string(content) != "row" || statErr != nil || refused != 1 {
			t.Errorf("after %d replies of %d, got %q, %v", refused, status, content, cmp.Or(statErr, err))
		}
	}
}

func TestEachSettingReachesTheRequestsThatTakeIt(t *testing.T) {
	const sse = "X-Amz-Server-Side-Encryption"
	customerKey := strings.Repeat("A", 43) + "="
	for _, c := range []struct{ settings, header, value, requests string }{
		{"requester.pays.enabled=true", "X-Amz-Request-Payer", "requester", "GET HEAD PUT copy list part start"},
		{"acl.default=BucketOwnerFullControl", "X-Amz-Acl", "bucket-owner-full-control", "PUT copy start"},
		{"server-side-encryption-algorithm=AES256", sse, "AES256", "PUT copy start"},
		{"encryption.algorithm=AES256 bucket.bkt.server-side-encryption-algorithm=SSE-KMS", sse, "aws:kms", "PUT copy start"},
		{"encryption.algorithm=DSSE-KMS encryption.key=alias/k", sse + "-Aws-Kms-Key-Id", "alias/k", "PUT copy start"},
		{"encryption.algorithm=SSE-KMS encryption.context=a=1", sse + "-Context", "eyJhIjoiMSJ9", "PUT copy start"},
		{"encryption.algorithm=SSE-C encryption.key=" + customerKey, sse + "-Customer-Key", customerKey, "GET HEAD PUT copy part start"},
		{"encryption.algorithm=SSE-C encryption.key=" + customerKey, "X-Amz-Copy-Source-Server-Side-Encryption-Customer-Key", customerKey, "copy"},
	} {
		m, ctx, p := newMock(t, map[string]string{}), t.Context(), inBucket("x")
		b := m.open(t, c.settings)
		writeErr := fsys.WriteFile(ctx, b, p, []byte("row"))
		_, readErr := fsys.ReadFile(ctx, b, p)
		info, statErr := b.Stat(ctx, p)
		_, listErr := b.List(ctx, p.Dir())
		upload, _ := b.StartUpload(ctx, p)
		if err := errors.Join(writeErr, readErr, statErr, listErr, upload.Close(), b.Copy(ctx, info, inBucket("y"))); err != nil {
			t.Fatal(err)
		}
		var carriers []string
		for _, kind := range slices.Sorted(maps.Keys(m.seen)) {
			if h := m.seen[kind]; h.Get(c.header) == c.value && strings.Contains(h.Get("Authorization"), strings.ToLower(c.header)) {
				carriers = append(carriers, kind)
			}
		}
		if got := strings.Join(carriers, " "); got != c.requests {
			t.Errorf("%s: %s is signed in %q, want %q", c.settings, c.header, got, c.requests)
		}
	}
}

func TestArchivesAndKMSAreNotBlamedOnTheKeys(t *testing.T) {
	for want, reply := range map[string][2]string{
		"restored":    {"InvalidObjectState", "The operation is not valid for the object's storage class"},
		"KMS key":     {"AccessDenied", "User is not authorized to perform: kms:Decrypt"},
		"is disabled": {"KMS.DisabledException", "The key is disabled"},
		"clock":       {"RequestTimeTooSkewed", ""},
	} {
		m := newMock(t, nil)
		m.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
			return refuse(w, http.StatusForbidden, reply[0], reply[1])
		}
		_, err := m.open(t, "").Open(t.Context(), inBucket("x"), 0)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), " keys") {
			t.Errorf("%s gives %v", reply[0], err)
		}
	}
}

func TestThrottlingIsWaitedOutLongerThanAFailure(t *testing.T) {
	b := newMock(t, nil).open(t, "")
	synctest.Test(t, func(t *testing.T) {
		for status, want := range map[int]struct {
			tries int
			least time.Duration
		}{http.StatusServiceUnavailable: {21, 4 * time.Minute}, http.StatusInternalServerError: {8, 10 * time.Second}} {
			start, tries := time.Now(), 0
			err := b.do(t.Context(), "open", inBucket("x"), func() error {
				tries++
				return minio.ErrorResponse{StatusCode: status}
			})
			if err == nil || tries != want.tries || time.Since(start) < want.least {
				t.Errorf("%d was tried %d times in %v, and gave %v", status, tries, time.Since(start), err)
			}
		}
	})
}

func TestPartsHaveOneSizeUntilTheyWouldRunOut(t *testing.T) {
	w := newMock(t, nil).open(t, "").newWriter(t.Context(), inBucket("x"))
	var total, ofOneSize int64
	for range 10_000 {
		if total += int64(w.partSize()); w.partSize() == defaultPartSize {
			ofOneSize = total
		}
		w.upload.ETags = append(w.upload.ETags, "")
	}
	if ofOneSize < 62<<30 || total < 2<<40 {
		t.Errorf("parts have one size for %d bytes, and hold %d in all", ofOneSize, total)
	}
}
