package stream_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/job/jobstore"
	"github.com/gostream/gostream/internal/report"
	"github.com/gostream/gostream/stream"
)

const released = "../testdata/released/"

// installReleased makes the released records and histories this user's, and returns the jobs' ids by their names.
func installReleased(t *testing.T) map[string]string {
	state, home := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	records := filepath.Join(state, "gostream", "jobs")
	noError(t, os.CopyFS(records, os.DirFS(released+"jobs")))
	noError(t, os.CopyFS(filepath.Join(home, "history"), os.DirFS(released+"history")))
	names, _ := filepath.Glob(records + "/*.json")
	for _, name := range names {
		record, err := os.ReadFile(name)
		noError(t, err)
		noError(t, os.WriteFile(name, bytes.ReplaceAll(record, []byte("/srv/home"), []byte(home)), 0o600))
	}
	jobs, err := stream.List(t.Context(), nil)
	noError(t, err)
	ids := map[string]string{}
	for _, status := range jobs {
		ids[status.Name] = status.ID
	}
	if len(ids) != 4 {
		t.Fatalf("the list holds %v", ids)
	}
	return ids
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	noError(t, err)
	noError(t, json.Unmarshal(data, &value))
	return value
}

// wantAllOf checks that got, written as JSON, holds everything that stored does. It may hold more.
func wantAllOf(t *testing.T, what string, stored, got any) {
	t.Helper()
	data, err := json.Marshal(got)
	noError(t, err)
	got = nil
	noError(t, json.Unmarshal(data, &got))
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range stored {
			// The release also stored how to read a failed map's split, which no command or API ever showed.
			if !strings.Contains(what, ".Input") || !slices.Contains([]string{"Exact", "FileSize", "ModTime", "Streamed"}, name) {
				wantAllOf(t, what+"."+name, value, fields[name])
			}
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(stored) {
			t.Fatalf("%s is %v, want %v", what, got, stored)
		}
		for i := range stored {
			wantAllOf(t, what, stored[i], items[i])
		}
	default:
		if !reflect.DeepEqual(got, stored) {
			t.Errorf("%s is %v, want %v", what, got, stored)
		}
	}
}

func TestReleasedRecordsAndHistoriesOpenWhole(t *testing.T) {
	ids := installReleased(t)
	store, err := jobstore.Open()
	noError(t, err)
	for name, id := range ids {
		stored := readJSON[map[string]any](t, released+"jobs/"+id+".json")["Status"]
		record, err := store.Load(id)
		noError(t, err)
		wantAllOf(t, name+"'s record", stored, record.Status)
		if record.Locator != nil { // From here on, only the history can tell of a cluster's job.
			noError(t, store.Save(job.Status{ID: id}, record.Locator))
			delete(stored.(map[string]any), "Queue") // which the client had from Slurm
		}

		handle, err := stream.Attach(t.Context(), nil, id)
		noError(t, err)
		var stderr []string
		end, err := handle.Watch(t.Context(), func(e stream.Event) {
			if e.Kind == stream.Stderr {
				stderr = append(stderr, e.Text)
			}
		})
		noError(t, handle.Close())
		wantState, wantLine := stream.Succeeded, "a remark"
		if strings.HasSuffix(name, "broken") {
			wantState, wantLine = stream.Failed, "no such column"
		}
		if end.State != wantState || !slices.Contains(stderr, wantLine) {
			t.Errorf("%s ended as %s (%v), having written %q", name, end.State, err, stderr)
		}
		// The handle of a cluster's job has replaced the record with what it read in the history.
		record, err = store.Load(id)
		noError(t, err)
		wantAllOf(t, name+"'s history", stored, record.Status)
	}
}

func TestReleasedReportKeepsItsFields(t *testing.T) {
	stored := readJSON[map[string]any](t, released+"report.json")
	wantAllOf(t, "report", stored, readJSON[report.Report](t, released+"report.json"))

	handle, err := stream.Attach(t.Context(), nil, installReleased(t)["cluster-words"])
	noError(t, err)
	defer handle.Close()
	path := filepath.Join(t.TempDir(), "report.json")
	noError(t, handle.WriteReport(t.Context(), path))
	fromHistory := readJSON[map[string]any](t, path)
	for _, field := range []string{"version", "attempts", "counters", "heavyKeys", "reducerBytes", "memory"} {
		wantAllOf(t, field, stored[field], fromHistory[field])
	}
}

func TestReleasedOutputIsTheNextJobsInput(t *testing.T) {
	var out strings.Builder
	handle, err := stream.Submit(t.Context(), stream.Job{Input: []string{released + "output"}, Mapper: "cat", Stdout: &out})
	noError(t, err)
	defer handle.Close()
	if _, err := handle.Wait(t.Context()); err != nil || out.String() != "a\t2\nb\t1\nb\t3\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
