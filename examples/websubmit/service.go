package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/stream"
)

// A request chooses the paths and nothing else.
const (
	jobName = "websubmit word count"
	mapper  = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	summer  = `awk 'NR > 1 && $1 "" != word { print word "\t" n; n = 0 } { word = $1 ""; n += $2 } END { if (NR) print word "\t" n }'`
)

// plainPath admits nothing that Hadoop reads as a wildcard, a list, a scheme or a variable.
var plainPath = regexp.MustCompile(`^[\pL\pN_./=-]+( [\pL\pN_./=-]+)*$`)

type service struct {
	conf *genericopts.Configuration
	root string
}

// reply is the body of every answer. Error is the job's, or the request's if the HTTP status says so.
type reply struct {
	*stream.Status
	Error string `json:",omitempty"`
}

func (s service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /jobs", s.submit)
	mux.HandleFunc("GET /jobs/{id}", s.withJob(func(r *http.Request, job *stream.Handle) error {
		if !r.URL.Query().Has("wait") {
			return nil
		}
		if final, err := job.Wait(r.Context()); !final.State.Ended() {
			return err
		}
		return nil
	}))
	mux.HandleFunc("DELETE /jobs/{id}", s.withJob(func(r *http.Request, job *stream.Handle) error {
		return job.Kill(r.Context())
	}))
	// Pages of other sites can make a browser call loopback, by its address or by a name of their own.
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLoopback(r.Host) {
			refuse(w, http.StatusForbidden, errors.New("call this service by a loopback address"))
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

func (s service) submit(w http.ResponseWriter, r *http.Request) {
	var paths struct{ Input, Output string }
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, 8<<10))
	body.DisallowUnknownFields()
	if err := body.Decode(&paths); err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	for _, path := range []*string{&paths.Input, &paths.Output} {
		if !fs.ValidPath(*path) || *path == "." || !plainPath.MatchString(*path) {
			refuse(w, http.StatusBadRequest, fmt.Errorf("%q is not a plain path below the root", *path))
			return
		}
		*path = strings.TrimSuffix(s.root, "/") + "/" + *path
	}
	job, err := stream.Submit(r.Context(), stream.Job{
		Conf: s.conf, Name: jobName, Input: []string{paths.Input}, Output: paths.Output,
		Mapper: mapper, Combiner: summer, Reducer: summer,
	})
	if err != nil {
		refuse(w, statusOfRefusal(err), err)
		return
	}
	defer job.Close() // The job runs on.
	w.Header().Set("Location", "/jobs/"+job.ID())
	describe(w, r, http.StatusAccepted, job)
}

func statusOfRefusal(err error) int {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return http.StatusNotFound
	case errors.Is(err, fs.ErrExist):
		return http.StatusConflict
	}
	return http.StatusUnprocessableEntity
}

// withJob finds the job that a request names, acts on it, and answers with its status.
func (s service) withJob(act func(*http.Request, *stream.Handle) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		job, err := stream.Attach(r.Context(), s.conf, r.PathValue("id"))
		if err == nil {
			defer job.Close()
			err = checkOwnJob(r, job)
		}
		if err == nil {
			err = act(r, job)
		}
		switch {
		case errors.Is(err, stream.ErrUnknownJob):
			refuse(w, http.StatusNotFound, err)
		case err != nil:
			refuse(w, http.StatusBadGateway, err)
		default:
			describe(w, r, http.StatusOK, job)
		}
	}
}

// checkOwnJob hides the user's other jobs.
func checkOwnJob(r *http.Request, job *stream.Handle) error {
	status, err := job.Status(r.Context())
	if err == nil && status.Name != jobName {
		return fmt.Errorf("%s: %w", job.ID(), stream.ErrUnknownJob)
	}
	return err
}

func describe(w http.ResponseWriter, r *http.Request, code int, job *stream.Handle) {
	status, err := job.Status(r.Context())
	switch {
	case err != nil:
		refuse(w, http.StatusBadGateway, err)
	case status.Err != nil:
		answer(w, code, reply{&status, status.Err.Error()})
	default:
		answer(w, code, reply{Status: &status})
	}
}

func refuse(w http.ResponseWriter, code int, err error) { answer(w, code, reply{Error: err.Error()}) }

func answer(w http.ResponseWriter, code int, body reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	json.NewEncoder(w).Encode(body)
}
