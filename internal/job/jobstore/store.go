// Package jobstore keeps a record of each job in the user's state folder, so that any process can find the job.
//
// A job has up to three files, all private to the user:
//
//	ID.json   its Record, replaced whole
//	ID.log    a local job's events, one JSON object a line
//	ID.alive  a FIFO that a local job's process holds open until the job ends; a byte sent there kills the job
package jobstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/job"
)

const (
	version = 1 // of all three files

	maxAge     = 30 * 24 * time.Hour
	pruneEvery = 24 * time.Hour

	recordSuffix, logSuffix, aliveSuffix = ".json", ".log", ".alive"
)

// Record is what is kept of a job. It holds no secrets.
type Record struct {
	Version int
	Host    string            // where it was submitted
	Locator map[string]string // the properties that lead to its cluster; none for a local job
	Status  job.Status        // as last seen, without Attempts
}

// Store is the folder of one user's records.
type Store struct{ dir, host string }

// Open returns the store under $XDG_STATE_HOME, or else ~/.local/state. The folder is made by the first Save.
func Open() (*Store, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("no folder for job records: %w; set XDG_STATE_HOME", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	host, err := os.Hostname()
	return &Store{dir: filepath.Join(state, "gostream", "jobs"), host: host}, err
}

func (s *Store) path(id, suffix string) string { return filepath.Join(s.dir, id+suffix) }

// Save writes or replaces a job's record.
func (s *Store) Save(status job.Status, locator map[string]string) error {
	status.Attempts = nil
	data, err := json.Marshal(Record{Version: version, Host: s.host, Locator: locator, Status: status})
	if err != nil {
		return err
	}
	if err := s.prepare(); err != nil {
		return err
	}
	draft, err := os.CreateTemp(s.dir, status.ID+".draft")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), s.path(status.ID, recordSuffix))
	}
	if err != nil {
		os.Remove(draft.Name())
	}
	return err
}

// prepare makes the folder and removes old files. It looks at them only once a day,
// so that a job's cost does not grow with the number of records.
func (s *Store) prepare() error {
	marker := filepath.Join(s.dir, "pruned")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < pruneEvery {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return fmt.Errorf("%w; XDG_STATE_HOME names the folder for job records", err)
	}
	if err := os.WriteFile(marker, []byte("\n"), 0o600); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		if _, isJobs := job.ParseID(id); !isJobs {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge && !s.held(id) {
			os.Remove(filepath.Join(s.dir, entry.Name())) // Another process may be first.
		}
	}
	return err
}

// Load returns a job's record, or an error that matches fs.ErrNotExist.
// A local job whose process died is reported as failed.
func (s *Store) Load(id string) (Record, error) {
	// In this order, because a job writes its last record before it lets go of the FIFO.
	held := s.held(id)
	path := s.path(id, recordSuffix)
	info, err := os.Stat(path)
	if err != nil {
		return Record{}, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Record{}, err
	}
	var record Record
	err = json.Unmarshal(data, &record)
	if record.Version > version {
		return Record{}, fmt.Errorf("%s was written by a newer gostream (record version %d)", path, record.Version)
	}
	if err != nil || record.Version != version {
		return Record{}, fmt.Errorf("%s is not a job record", path)
	}
	// A FIFO does not reach across machines that share a home folder, but the refreshed record does.
	alive := held || record.Host != s.host && time.Since(info.ModTime()) < staleAfter
	if record.Locator == nil && !record.Status.State.Ended() && !alive {
		record.Status.State, record.Status.Finished = job.Failed, info.ModTime()
		record.Status.Error = "the process that ran the job died"
	}
	return record, nil
}

// List returns the records that can be read, beside an error for those that cannot.
func (s *Store) List() ([]Record, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []Record
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord {
			continue
		}
		if record, loadErr := s.Load(id); loadErr == nil {
			records = append(records, record)
		} else if !errors.Is(loadErr, fs.ErrNotExist) {
			err = errors.Join(err, loadErr)
		}
	}
	return records, err
}
