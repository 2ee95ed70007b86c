//go:build cluster

package slurm_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/enginetest"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

func TestClusterRequestsToS3GrowWithMapsPlusReducers(t *testing.T) {
	const maps, reducers, keys = 400, 100, 500
	store, err := url.Parse(clustertest.Load(t, "s3")["AWS_ENDPOINT_URL"])
	if err != nil {
		t.Fatal(err)
	}
	var requests, shuffleReads atomic.Int64
	counter := httptest.NewServer(&httputil.ReverseProxy{
		Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = store.Scheme, store.Host
			requests.Add(1)
			if r.In.Method == http.MethodGet && strings.Contains(r.In.URL.Path, "/shuffle/") {
				shuffleReads.Add(1)
			}
		},
	})
	t.Cleanup(counter.Close)

	s := enginetest.NewS3Site(t, target(t), &fsystest.Proxy{URL: counter.URL})
	var text strings.Builder // Every map has records for every reducer.
	for key := range keys {
		fmt.Fprintln(&text, key)
	}
	for i := range maps {
		s.Write(fmt.Sprintf("in/%03d", i), text.String())
	}
	end := s.Start(properties{
		enginetest.Reducer: "uniq", enginetest.Reduces: fmt.Sprint(reducers),
		"mapreduce.map.speculative": "false", "mapreduce.reduce.speculative": "false",
	}).Wait(job.Succeeded)
	if counts := end.Counters[job.FrameworkGroup]; counts[job.ReduceInputRecords] != maps*keys || counts[job.ReduceOutputRecords] != keys {
		t.Errorf("the counters are %v", counts)
	}
	t.Logf("%d maps into %d reducers made %d requests, of which %d read map output", maps, reducers, requests.Load(), shuffleReads.Load())
	if reads := shuffleReads.Load(); reads < maps || reads > maps+7*reducers || requests.Load() > 12*(maps+reducers) {
		t.Error("that is not within the bounds")
	}
}
