package commit_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/testkit/faulty"
	"github.com/gostream/gostream/internal/testkit/fsystest"
)

func openPart(ctx context.Context, stream *commit.Stream, order int) (commit.Attempt, io.Writer, error) {
	attempt, err := stream.Open(ctx, job.AttemptID{Job: jobID, Task: order}, order)
	if err != nil {
		return nil, nil, err
	}
	w, err := attempt.Create("part")
	return attempt, w, err
}

// streamParts writes the halves of four parts in a tangled order; the third part is empty.
func streamParts(ctx context.Context, stream *commit.Stream) error {
	defer stream.Abort(ctx)
	var attempts [4]commit.Attempt
	var parts [4]io.Writer
	for i := range parts {
		var err error
		if attempts[i], parts[i], err = openPart(ctx, stream, i); err != nil {
			return err
		}
		defer attempts[i].Abort()
	}
	for _, step := range strings.Fields("3e 1c 0a 3f 3. 0b 0. 2. 1d 1.") {
		i := int(step[0] - '0')
		if step[1] != '.' {
			io.WriteString(parts[i], step[1:]) // Finish must notice a failure
			continue
		}
		m, err := attempts[i].Finish()
		if err == nil {
			err = stream.Accept(ctx, i, m)
		}
		if err != nil {
			return err
		}
	}
	return stream.Commit(ctx)
}

func TestPartsReachStdoutInOrderOrTheJobFails(t *testing.T) {
	for _, direct := range []bool{false, true} {
		for n := 1; ; n++ {
			s := fsystest.Local(t)
			var out bytes.Buffer
			files, reached := faulty.FailNth(s, n)
			err := streamParts(t.Context(), commit.ToStream(files, &out, s.Root, direct))
			if err == nil && out.String() != "abcdef" || err != nil && !errors.Is(err, syscall.EIO) {
				t.Errorf("failing operation %d gave %q, %v", n, &out, err)
			}
			if !reached() {
				s.Must(err)
				s.Expect(nil)
				break
			}
		}
	}
}

func TestThePartWhoseTurnItIsNeedsNoFile(t *testing.T) {
	s := fsystest.Local(t)
	full := faulty.FS{Inner: s, Before: func(op string, _ fsys.Path) error {
		if op == "write" {
			return syscall.ENOSPC
		}
		return nil
	}}
	var out bytes.Buffer
	stream := commit.ToStream(full, &out, s.Root, true)
	first, w, err := openPart(t.Context(), stream, 0)
	s.Must(err)
	if _, err := io.WriteString(w, "now"); out.String() != "now" {
		t.Errorf("got %q, %v", &out, err)
	}
	second, w, err := openPart(t.Context(), stream, 1)
	s.Must(err)
	if _, err := io.WriteString(w, "later"); err == nil || !strings.Contains(err.Error(), "mapreduce.cluster.local.dir") {
		t.Errorf("a full disk gave %v", err)
	}
	s.Must(errors.Join(first.Abort(), second.Abort()))
	if stream.Commit(t.Context()) == nil {
		t.Error("the job succeeded with half a part")
	}
	s.Expect(nil)
}

func TestAClosedStdoutIsToldFromABrokenOne(t *testing.T) {
	s := fsystest.Local(t)
	r, w, err := os.Pipe()
	s.Must(errors.Join(err, r.Close()))
	expectError(t, streamParts(t.Context(), commit.ToStream(s, w, s.Root, true)), job.ErrReaderGone)
	s.Must(w.Close())
	if err := streamParts(t.Context(), commit.ToStream(s, w, s.Root, false)); err == nil || !strings.Contains(err.Error(), "cannot write to standard output") {
		t.Errorf("got %v", err)
	}
	s.Expect(nil)
}

func TestAKilledJobDoesNotWaitForAStalledReader(t *testing.T) {
	for _, direct := range []bool{false, true} {
		s := fsystest.Local(t)
		r, w := io.Pipe()
		defer r.Close()
		ctx, kill := context.WithCancel(t.Context())
		go func() {
			r.Read(make([]byte, 1))
			kill()
		}()
		expectError(t, streamParts(ctx, commit.ToStream(s, w, s.Root, direct)), context.Canceled)
		s.Expect(nil)
	}
}

// writerFunc is an io.Writer.
type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

func TestAWriteThatIsUnderWayEndsBeforeTheJobDoes(t *testing.T) {
	s := fsystest.Local(t)
	for _, direct := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			ctx, kill := context.WithCancel(t.Context())
			var begun, ended atomic.Int64
			out := writerFunc(func([]byte) {
				begun.Add(1)
				kill()
				time.Sleep(100 * time.Millisecond)
				ended.Add(1)
			})
			expectError(t, streamParts(ctx, commit.ToStream(s, out, s.Root, direct)), context.Canceled)
			atEnd := ended.Load()
			time.Sleep(time.Minute) // of the test's own clock
			if atEnd == 0 || begun.Load() != atEnd {
				t.Errorf("%d writes had ended with the job, of %d", atEnd, begun.Load())
			}
		})
	}
}
