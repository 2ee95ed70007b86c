package fsystest

import (
	"context"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	_ "github.com/gostream/gostream/internal/testkit/loopback" // no test of a bucket can reach another host
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// Proxy stands before the S3 test server and fails about one request in three, in each of these ways in turn:
// it answers 503, it hangs up at once, it hangs up after the server has acted, and it hangs up in mid-reply.
// It never fails the same request three times in a row, so a client that tries again gets through.
type Proxy struct {
	URL    string
	Faults atomic.Int64
	Copies atomic.Int64 // requests to copy an object or a part

	mu       sync.Mutex
	requests int
	failures map[string]int
}

// FlakyS3 starts a Proxy that ends with the test.
func FlakyS3(t testing.TB) *Proxy {
	target, err := url.Parse(clustertest.Load(t, "s3")["AWS_ENDPOINT_URL"])
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{failures: map[string]int{}}
	transport := &http.Transport{DisableCompression: true}
	forward := &httputil.ReverseProxy{
		Transport:    transport,
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
		ErrorLog:     log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			p.Copies.Add(1)
		}
		switch p.pickFault(r.Method + " " + r.URL.String()) {
		case -1:
			forward.ServeHTTP(w, r)
			return
		case 0:
			io.Copy(io.Discard, r.Body)
			http.Error(w, "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>", http.StatusServiceUnavailable)
			return
		case 1:
		case 2:
			forward.ServeHTTP(httptest.NewRecorder(), r)
		case 3:
			reply := httptest.NewRecorder()
			forward.ServeHTTP(reply, r)
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	p.URL = server.URL
	return p
}

// pickFault returns the number of a way to fail, or -1.
func (p *Proxy) pickFault(request string) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests++; p.requests%3 != 0 || p.failures[request] == 2 {
		delete(p.failures, request)
		return -1
	}
	p.failures[request]++
	return p.Faults.Add(1) % 4
}

// OpenUploads returns the keys of the unfinished uploads below an S3 site's root, as the server itself lists them.
func (s Site) OpenUploads() (keys []string) {
	s.t.Helper()
	env := clustertest.Load(s.t, "s3")
	client, err := minio.New(strings.TrimPrefix(env["AWS_ENDPOINT_URL"], "http://"), &minio.Options{
		Creds: credentials.NewStaticV4(env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], ""), Region: env["AWS_REGION"],
	})
	s.Must(err)
	for upload := range client.ListIncompleteUploads(context.Background(), s.Root.Host, s.Root.Path[1:]+"/", true) {
		s.Must(upload.Err)
		keys = append(keys, upload.Key)
	}
	return keys
}
