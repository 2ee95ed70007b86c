package commit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/gostream/gostream/internal/fsys"
)

// signedClaim is a claim where no lock can reach: on HDFS, in a bucket, across a cluster's processes,
// or on a disk that has no locks.
//
// The first holder creates _running.0 with its signature, and each that takes over creates the next
// number. Creation is exclusive, so the highest number names the one holder.
type signedClaim struct {
	folder
	number int
}

const (
	signatureVersion = 1
	maxSignatureSize = 4 << 10
)

// signature is the content of a marker, as JSON.
type signature struct {
	Version int    `json:"version"`
	JobID   string `json:"job"`
	// A job that lives in one process names it, so that the next job on that machine can see it has ended.
	Machine string `json:"machine,omitempty"`
	PID     int    `json:"pid,omitempty"`
}

// signature returns what this job writes into a marker.
func (f folder) signature() []byte {
	s := signature{Version: signatureVersion, JobID: f.JobID}
	if !f.Cluster {
		s.Machine, s.PID = thisMachine(), os.Getpid()
	}
	data, _ := json.Marshal(s) // strings and numbers cannot fail
	return data
}

// readSignature returns who signed a marker, or the zero signature if gostream did not.
func (f folder) readSignature(ctx context.Context, marker fsys.Info) (signature, error) {
	if !isPlainFile(marker) || marker.Size > maxSignatureSize {
		return signature{}, nil
	}
	data, err := fsys.ReadFile(ctx, f.files, marker.Path)
	if err != nil {
		return signature{}, ignore(err, fs.ErrNotExist, fs.ErrPermission)
	}
	var s signature
	if json.Unmarshal(data, &s) != nil || s.Version != signatureVersion || !strings.HasPrefix(s.JobID, "job_") {
		return signature{}, nil
	}
	return s, nil
}

func (s signature) isDead() bool {
	return s.PID > 0 && s.Machine == thisMachine() && syscall.Kill(s.PID, 0) == syscall.ESRCH
}

// thisMachine names the space in which a process id has its meaning. Only Linux has the last two parts.
func thisMachine() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.Join([]string{host, strings.TrimSpace(string(boot)), namespace}, " ")
}

func claimNumber(name string) (int, bool) {
	digits, found := strings.CutPrefix(name, markerName+".")
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), found && err == nil
}

func (f folder) marker(number int) fsys.Path {
	return f.dir.Join(markerName + "." + strconv.Itoa(number))
}

// sign creates a numbered marker and returns what the folder holds then.
func (f folder) sign(ctx context.Context, number int) ([]fsys.Info, error) {
	if err := fsys.WriteFile(ctx, f.files, f.marker(number), f.signature()); err != nil {
		return nil, err
	}
	entries, err := f.files.List(ctx, f.dir)
	if err != nil {
		return nil, errors.Join(err, f.files.Remove(ctx, f.marker(number)))
	}
	return entries, nil
}

func (f folder) makeSigned(ctx context.Context) (claim, error) {
	if err := f.storage.mkdirAll(ctx, f.dir); err != nil {
		return nil, err
	}
	entries, err := f.sign(ctx, 0)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, f.taken(byRunningJob)
	case err != nil:
		f.files.Remove(ctx, f.dir) // only if it is empty; the first error is the one to report
		return nil, err
	case len(entries) > 1: // a whole job has run since we looked
		return nil, errors.Join(f.taken(""), f.files.Remove(ctx, f.marker(0)))
	}
	return &signedClaim{folder: f}, nil
}

// signAfter takes over from the holder of the marker last, or fails with ErrNotOurs if another was quicker.
func (f folder) signAfter(ctx context.Context, last int) (claim, error) {
	ctx = context.WithoutCancel(ctx)
	entries, err := f.sign(ctx, last+1)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return nil, outputError(f.Output, ErrNotOurs, "")
	}
	if err != nil {
		return nil, err
	}
	if !holds(entries, f.marker(last).Base()) { // the folder was finished or dropped since we looked
		return nil, errors.Join(outputError(f.Output, ErrNotOurs, ""), f.files.Remove(ctx, f.marker(last+1)))
	}
	return &signedClaim{folder: f, number: last + 1}, nil
}

func lastNumber(entries []fsys.Info) int {
	last := -1
	for _, entry := range entries {
		if number, ok := claimNumber(entry.Path.Base()); ok {
			last = max(last, number)
		}
	}
	return last
}

// lastSignature returns the highest number among the markers, or -1, and who signed it.
// A marker that is empty, since its writer died, counts as signed by the holder before.
// The signature is zero if none can be understood.
func (f folder) lastSignature(ctx context.Context, entries []fsys.Info) (last int, s signature, err error) {
	last = lastNumber(entries)
	for number := last; number >= 0; number-- {
		marker, found := find(entries, f.marker(number).Base())
		if !found {
			break
		}
		if s, err = f.readSignature(ctx, marker); err != nil || s.JobID != "" || marker.Size > 0 {
			return last, s, err
		}
	}
	return last, signature{}, nil
}

func (c *signedClaim) check(ctx context.Context) error {
	entries, err := c.list(ctx, c.dir)
	if err != nil {
		return err
	}
	last, signer, err := c.lastSignature(ctx, entries)
	if err == nil && (last != c.number || signer.JobID != c.JobID) {
		return outputError(c.Output, ErrNotOurs, ": it was removed or taken over while the job ran")
	}
	return err
}

func (c *signedClaim) markers() (names []string) {
	for number := range c.number + 1 {
		names = append(names, c.marker(number).Base())
	}
	return names
}

func (c *signedClaim) removeFolder(ctx context.Context) error { return c.files.RemoveAll(ctx, c.dir) }

func (*signedClaim) release() {}
