package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/plan"
)

const (
	binaryAdvice    = "set " + plan.BinaryProperty + " to a gostream built for the nodes' system and CPU"
	sameBuildAdvice = "the client and " + plan.BinaryProperty + " (by default, the gostream on PATH) must be built from the same version"
	// formatQuery, in place of a job file, makes the coordinator print its stagingHeader and exit.
	formatQuery = "format"
	// binaryLifetime is how long a copy is kept after the last submission that used it.
	binaryLifetime = 7 * 24 * time.Hour
)

// findBinary returns the gostream that the nodes will run, having checked that it is for Linux.
func findBinary(ctx context.Context, files fsys.FS, binary fsys.Path) (fsys.Path, error) {
	if binary.IsZero() {
		name, err := installedBinary()
		if err != nil {
			return binary, fmt.Errorf("the nodes need the gostream command, which this program is not and PATH lacks: %s", binaryAdvice)
		}
		binary = fsys.Local(name)
	}
	r, err := files.Open(ctx, binary, 0)
	if err != nil {
		return binary, fmt.Errorf("%s: %w", plan.BinaryProperty, err)
	}
	defer r.Close()
	magic := make([]byte, len(elf.ELFMAG))
	if _, err := io.ReadFull(r, magic); err != nil || string(magic) != elf.ELFMAG {
		return binary, fmt.Errorf("%s is not a Linux program: %s", binary, binaryAdvice)
	}
	return binary, checkSameBuild(ctx, binary)
}

// checkSameBuild refuses a binary that would misread this build's job file. One that cannot run here,
// being for another CPU or on another file system, refuses the job file itself once the cluster starts it.
func checkSameBuild(ctx context.Context, binary fsys.Path) error {
	if self, _ := os.Executable(); !binary.IsLocal() || binary.Path == self {
		return nil
	}
	query := exec.CommandContext(ctx, binary.Path, CoordinatorArgs(formatQuery)...)
	if answer, _ := query.Output(); query.ProcessState != nil && string(answer) != stagingHeader() {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s is another build of gostream: %s", binary.Path, sameBuildAdvice))
	}
	return nil
}

// installedBinary returns this program if it is the gostream command, and else the one on PATH.
func installedBinary() (string, error) {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(build.Path, "/cmd/gostream") {
		return os.Executable()
	}
	return exec.LookPath(binaryName)
}

// stageBinary returns a copy of binary that the nodes can reach. Jobs share the copy, so that a build
// is uploaded once and stays in the nodes' caches. A copy never changes, as YARN insists on its time.
func (s *session) stageBinary(ctx context.Context, binary fsys.Path, planned *plan.Job) (fsys.Path, error) {
	draft := s.home.control(planned.ID).Join(binariesName)
	if draft.IsObjectStore() { // which cannot rename a folder in one step
		return draft.Join(binaryName), s.copyBinary(ctx, binary, draft)
	}
	digest, err := digestOf(ctx, s.files, binary)
	if err != nil {
		return fsys.Path{}, err
	}
	shared := s.home.binaries().Join(digest)
	copied := shared.Join(binaryName)
	if there, err := fsys.Exists(ctx, s.files, copied); err != nil {
		return copied, err
	} else if there {
		return copied, s.files.SetModTime(ctx, shared, time.Now())
	}
	if err := errors.Join(makePrivate(ctx, s.files, s.home.binaries()), s.copyBinary(ctx, binary, draft)); err != nil {
		return copied, err
	}
	s.replicate(ctx, planned, draft.Join(binaryName))
	s.files.Remove(ctx, shared) // in case a cleaner has left it empty
	if err := s.files.Rename(ctx, draft, shared); !errors.Is(err, fs.ErrExist) {
		return copied, err
	}
	return copied, nil // Another client was first.
}

func (s *session) copyBinary(ctx context.Context, binary, dir fsys.Path) error {
	if err := s.files.MkdirAll(ctx, dir); err != nil {
		return err
	}
	if err := fsys.CopyFile(ctx, s.files, binary, dir.Join(binaryName)); err != nil {
		return err
	}
	return s.files.Chmod(ctx, dir.Join(binaryName), 0o700)
}

func digestOf(ctx context.Context, files fsys.FS, p fsys.Path) (string, error) {
	r, err := files.Open(ctx, p, 0)
	if err != nil {
		return "", err
	}
	defer r.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// tidyBinaries removes the copies that no recent job has used, except those in use.
func (s *session) tidyBinaries(ctx context.Context, inUse []fsys.Path) {
	folders, _ := s.files.List(ctx, s.home.binaries())
	for _, folder := range folders {
		unused := time.Since(folder.ModTime) > binaryLifetime && !slices.Contains(inUse, folder.Path.Join(binaryName))
		if unused && digestPattern.MatchString(folder.Path.Base()) {
			s.files.RemoveAll(ctx, folder.Path)
		}
	}
}

// explainExit adds advice to a cluster's diagnostics if they show that a node could not execute the binary.
func explainExit(diagnostics string) string {
	for _, symptom := range []string{"Exec format error", "cannot execute binary file", "GLIBC_"} {
		if strings.Contains(diagnostics, symptom) {
			return diagnostics + "\n" + binaryAdvice
		}
	}
	return diagnostics
}
