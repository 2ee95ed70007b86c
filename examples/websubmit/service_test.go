package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/stream"
)

// call makes one request, checks its HTTP status, and returns the reply.
func call(t *testing.T, s service, method, target, body string, want int) reply {
	t.Helper()
	if strings.HasPrefix(target, "/") {
		target = "http://127.0.0.1:8080" + target
	}
	response := httptest.NewRecorder()
	s.handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body)))
	var r reply
	if err := json.Unmarshal(response.Body.Bytes(), &r); err != nil || response.Code != want {
		t.Fatalf("%s %s %s: got %d %s, want %d", method, target, body, response.Code, response.Body, want)
	}
	return r
}

func TestRequestsChooseOnlyPathsBelowTheRoot(t *testing.T) {
	s := service{genericopts.New(), t.TempDir()}
	for _, path := range []string{"", ".", "..", "../a", "a/../../b", "/a", "a,/b", "{..,a}", "*", "file:///a", "${user.home}", ".. "} {
		call(t, s, "POST", "/jobs", fmt.Sprintf(`{"input": %q, "output": "out"}`, path), http.StatusBadRequest)
		call(t, s, "POST", "/jobs", fmt.Sprintf(`{"input": "in", "output": %q}`, path), http.StatusBadRequest)
	}
	call(t, s, "POST", "/jobs", `{"input": "in", "output": "out", "mapper": "cat"}`, http.StatusBadRequest)
}

func TestWordsAreCountedOnThisMachine(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	s := service{genericopts.New(), t.TempDir()}
	if err := (&genericopts.Options{JT: "local"}).Apply(s.conf); err != nil {
		t.Fatal(err)
	}
	const request = `{"input": "book", "output": "counts"}`
	call(t, s, "POST", "/jobs", request, http.StatusNotFound)
	if err := os.WriteFile(s.root+"/book", []byte("b a\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	id := call(t, s, "POST", "/jobs", request, http.StatusAccepted).ID
	end := call(t, s, "GET", "/jobs/"+id+"?wait", "", http.StatusOK)
	if counts, err := os.ReadFile(s.root + "/counts/part-00000"); end.State != stream.Succeeded || string(counts) != "a\t1\nb\t2\n" {
		t.Errorf("%s %s: %q, %v", end.State, end.Error, counts, err)
	}
	call(t, s, "POST", "/jobs", request, http.StatusConflict)
}

func TestOnlyLoopbackIsServed(t *testing.T) {
	call(t, service{}, "GET", "http://example.test:8080/jobs/job_1_0001", "", http.StatusForbidden)
	for address, want := range map[string]bool{":8080": false, "0.0.0.0:8080": false, "localhost:8080": true, "[::1]:8080": true} {
		if isLoopback(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
