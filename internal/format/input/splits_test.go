package input

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
)

func describe(splits []Split) (all []string) {
	for _, split := range splits {
		text := fmt.Sprint(split.Order)
		for _, p := range split.Pieces {
			text += fmt.Sprintf(" %s:%d+%d", p.Path.Base(), p.Start, p.Length)
		}
		all = append(all, text+strings.Join(split.Hosts, ""))
	}
	return all
}

func TestSplitsAreHadoops(t *testing.T) {
	dir := t.TempDir()
	long, empty := save(t, dir, "long", strings.Repeat("1234\n", 62)), save(t, dir, "empty", "")
	runs := save(t, dir, "runs", "rate=1\nrate=0.001\nrate=0.5\n")
	for _, test := range []struct {
		config Config
		want   []string
	}{
		{Config{Paths: []fsys.Path{empty, long}}, []string{"3 long:200+110", "1 long:0+100", "2 long:100+100", "0 empty:0+0"}},
		{Config{Paths: []fsys.Path{long}, MinSplit: 135}, []string{"0 long:0+135", "1 long:135+135", "2 long:270+40"}},
		{Config{Paths: []fsys.Path{runs}, Maps: 2, MaxSplit: 3}, []string{"1 runs:13+14", "0 runs:0+13"}},
		{Config{Paths: []fsys.Path{long}, Format: SequenceFile}, []string{"0 long:0+310"}},
		{Config{Paths: []fsys.Path{runs, empty}, Format: NLine}, []string{"1 runs:6+11", "2 runs:17+9", "0 runs:0+6"}},
		{Config{Paths: []fsys.Path{runs, long}, Format: CombineText}, []string{"0 runs:0+27 long:0+310"}},
		{Config{Paths: []fsys.Path{runs, long}, Format: CombineText, MaxSplit: 120},
			[]string{"1 long:120+95 long:215+95", "0 runs:0+27 long:0+120"}},
	} {
		splits, err := Splits(t.Context(), disk(100), test.config)
		must(t, err)
		wantEqual(t, fmt.Sprintf("%+v", test.config), describe(splits), test.want)
	}
}

type twoHosts struct{ fsys.FS }

func (twoHosts) Blocks(context.Context, fsys.Info) ([]fsys.Block, error) {
	return []fsys.Block{{Length: 4, Hosts: []string{"@a"}}, {Offset: 4, Length: 4, Hosts: []string{"@b"}}}, nil
}

func TestSplitsKnowTheirHosts(t *testing.T) {
	c := Config{Paths: []fsys.Path{save(t, t.TempDir(), "in", "12345678")}}
	wantEqual(t, "splits", describe(inInputOrder(t, twoHosts{disk(2)}, c)), []string{"0 in:0+2@a", "1 in:2+2@a", "2 in:4+2@b", "3 in:6+2@b"})
}

func TestListing(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b", "a", "_SUCCESS", ".crc", "sub/c", "sub/_logs/d"} {
		save(t, dir, name, "x")
	}
	root := fsys.Local(dir)
	names := func(c Config) (all []string) {
		for _, split := range inInputOrder(t, disk(0), c) {
			all = append(all, split.Pieces[0].Path.Base())
		}
		return all
	}
	wantEqual(t, "recursive", names(Config{Paths: []fsys.Path{root}, Recursive: true}), []string{"a", "b", "c"})
	wantEqual(t, "flat", names(Config{Paths: []fsys.Path{root}, IgnoreSubdirs: true}), []string{"a", "b"})
	wantEqual(t, "globs", names(Config{Paths: []fsys.Path{root.Join("b"), root.Join("*")}}), []string{"b", "a", "b", "c"})
	for path, want := range map[fsys.Path]string{
		root:                    "input.dir.recursive",
		root.Join("absent"):     "does not exist",
		root.Join("_SUCCESS"):   "hidden",
		root.Join("*.csv"):      "matches 0 files",
		fsys.Local("/dev/null"): "pipe or device",
	} {
		_, err := Splits(t.Context(), disk(0), Config{Paths: []fsys.Path{path}})
		wantError(t, err, path.Path, want)
	}
}

func TestCuttingStopsWithItsJob(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	huge := file{Info: fsys.Info{Path: fsys.Local("/huge"), Size: maxPieces, BlockSize: 1}}
	if splits, err := cutFiles(ctx, disk(1), Config{}, []file{huge}, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %d splits and %v", len(splits), err)
	}
}

func TestAFileOfTooManySplitsIsRefusedBeforeAnyIsMade(t *testing.T) {
	k := cutter{}
	err := k.cutInto(file{Info: fsys.Info{Path: fsys.Local("/huge"), Size: 2 * maxPieces}}, 1)
	if err == nil || !strings.Contains(err.Error(), "split.minsize") || len(k.splits) > 0 {
		t.Errorf("got %d splits and %v", len(k.splits), err)
	}
}
