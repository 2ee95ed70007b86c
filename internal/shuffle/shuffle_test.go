package shuffle

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
)

const parts, keyBytes = 3, 6

func partOfLine(line string) int { return int(line[keyBytes-1]) % parts }

func newExchange(t *testing.T, c Config) *Exchange {
	c.Parts, c.Slots, c.Workers, c.Dirs, c.FS = parts, 1, 2, []string{t.TempDir()}, mount.New(mount.Config{})
	x := New(c)
	t.Cleanup(func() { x.Close() })
	return x
}

func runMap(t *testing.T, x *Exchange, to Store, task int, lines []string) (Ref, []Sample) {
	w := x.NewWriter(nil)
	addErr := addLines(w, lines, !x.Sampled)
	ref, err := w.Finish(t.Context(), to, task, 0)
	if err = errors.Join(addErr, err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return ref, w.Samples
}

func runReduce(t *testing.T, x *Exchange, refs []Ref, part int, keys Range) (string, error) {
	in, err := x.Open(t.Context(), refs, Share{part, keys}, func(int64, int64) {})
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	_, err = in.Merge(t.Context(), extsort.Joined, func(chunk []byte) error {
		out.Write(chunk)
		return nil
	})
	return out.String(), errors.Join(err, in.Close())
}

func randomLines(random *rand.Rand, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%06d\t%x%x\n", random.IntN(20000), random.Uint64(), random.Uint64())
	}
	return lines
}

func TestReducersGetTheirRecordsInOrderHereAndThroughStaging(t *testing.T) {
	for variant := range 8 {
		config := Config{Sampled: variant&1 != 0, Memory: 2 << 20, Codec: []codec.Codec{codec.None, codec.LZ4}[variant>>2]}
		mappers := newExchange(t, config)
		reducers, store := mappers, mappers.InProcess
		if variant&2 != 0 {
			reducers, store = newExchange(t, config), mappers.StagingStore(fsys.Local(t.TempDir()))
		}
		random := rand.New(rand.NewPCG(uint64(variant), 0))
		var all []string
		var refs []Ref
		var samples []Sample
		for task, n := range []int{50000, 0, 2, 9000} {
			lines := randomLines(random, n)
			ref, some := runMap(t, mappers, store, task, lines)
			all, refs, samples = append(all, lines...), append(refs, ref), append(samples, some...)
		}
		slices.SortStableFunc(all, func(a, b string) int { return strings.Compare(a[:keyBytes], b[:keyBytes]) })
		if !config.Sampled {
			slices.SortStableFunc(all, func(a, b string) int { return partOfLine(a) - partOfLine(b) })
		}
		var got string
		for part, keys := range Ranges(samples, parts) {
			text, err := runReduce(t, reducers, refs, part, keys)
			if n := strings.Count(text, "\n"); err != nil || n < len(all)/4 {
				t.Fatalf("variant %d: part %d has %d of %d records: %v", variant, part, n, len(all), err)
			}
			got += text
		}
		if got != strings.Join(all, "") {
			t.Errorf("variant %d: the parts differ", variant)
		}
	}
}

func TestDamagedStagedFileIsNamed(t *testing.T) {
	x := newExchange(t, Config{Memory: 1 << 20})
	ref, _ := runMap(t, x, x.StagingStore(fsys.Local(t.TempDir())), 0, []string{"000000\tv\n"})
	name := ref.File.Path
	ref.Index = nil // so that the one in the file is read
	whole, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if err := os.WriteFile(name, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			_, err := runReduce(t, x, []Ref{ref}, 0, Range{})
			if lost, _ := errors.AsType[FetchError](err); len(lost) != 1 || !lost[0].Gone || !strings.Contains(err.Error(), name) {
				t.Fatalf("byte %d: %v", at, err)
			}
		}
	}
}

func TestFetchThatStallsEndsAtTheTimeLimit(t *testing.T) {
	x := newExchange(t, Config{Memory: 1 << 20, Timeout: 50 * time.Millisecond})
	ref := Ref{Records: 1, File: fsys.Local(t.TempDir()).Join("pipe")}
	if err := syscall.Mkfifo(ref.File.Path, 0o600); err != nil {
		t.Fatal(err)
	}
	silent, err := os.OpenFile(ref.File.Path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	_, err = runReduce(t, x, []Ref{ref}, 0, Range{})
	if lost, _ := errors.AsType[FetchError](err); len(lost) != 1 || lost[0].Gone || !strings.Contains(err.Error(), "mapreduce.task.timeout") {
		t.Errorf("got %v", err)
	}
}

func TestOneAttemptNamesEveryUnreadableFileUnlessAllFail(t *testing.T) {
	x := newExchange(t, Config{Memory: 1 << 20})
	sound, _ := runMap(t, x, x.StagingStore(fsys.Local(t.TempDir())), 0, []string{"000000\tv\n"})
	unreadable := sound
	unreadable.File = sound.File.Dir()
	refs := slices.Repeat([]Ref{sound}, 100)
	refs[0], refs[50], refs[99] = unreadable, unreadable, unreadable
	_, err := runReduce(t, x, refs, 0, Range{})
	if some, _ := errors.AsType[FetchError](err); len(some) != 3 || some[0].Gone {
		t.Errorf("three unreadable files gave %+v", some)
	}
	_, err = runReduce(t, x, slices.Repeat([]Ref{unreadable}, 100), 0, Range{})
	if all, _ := errors.AsType[FetchError](err); len(all) == 0 || len(all) > 2*fetchesAtOnce {
		t.Errorf("%d files were tried in vain", len(all))
	}
}
