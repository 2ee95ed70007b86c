package input

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

// reading returns the configuration for some paths, of which the zero one is standard input.
func reading(cat Cat, paths ...fsys.Path) Config {
	for _, path := range paths {
		cat.Inputs = append(cat.Inputs, CatInput{Typed: cmp.Or(path.Path, "-"), Stdin: path.IsZero(), Path: path, Pattern: path})
	}
	return Config{Cat: &cat}
}

// fed is what the mappers of a job get.
type fed struct {
	texts, names, warnings []string
}

func feed(t *testing.T, c Config, stdin io.Reader) (got fed, err error) {
	t.Helper()
	source, err := NewSource(t.Context(), disk(0), c, Streams{Stdin: stdin, Dir: t.TempDir()})
	if err != nil {
		return got, err
	}
	defer source.Close()
	for {
		split, err := source.Next(t.Context())
		if err == io.EOF {
			return got, nil
		} else if err != nil {
			return got, err
		}
		if split.Order != len(got.texts) {
			t.Fatalf("split %d has the order %d", len(got.texts), split.Order)
		}
		if err := got.read(t, c, split); err != nil {
			return got, err
		}
		source.Done(split)
	}
}

func (f *fed) read(t *testing.T, c Config, split Split) error {
	var seen notes
	r := OpenCat(t.Context(), disk(0), c, split, &seen)
	text, err := io.ReadAll(r)
	err = cmp.Or(err, r.Close())
	f.texts, f.names = append(f.texts, string(text)), append(f.names, split.Name)
	f.warnings = slices.Concat(f.warnings, split.Warnings, seen.warnings)
	return err
}

func mustFeed(t *testing.T, c Config, stdin io.Reader) fed {
	t.Helper()
	got, err := feed(t, c, stdin)
	must(t, err)
	return got
}

// recordKinds make records whose insides look like the starts of others.
var recordKinds = []struct {
	cat    Cat
	record func(random *rand.Rand, text string) string
}{
	{Cat{}, func(_ *rand.Rand, text string) string { return text + "\"\r\n" }},
	{Cat{RecordStart: ">s"}, func(random *rand.Rand, text string) string {
		return ">s" + text + "\n" + strings.Repeat(">\nAC>sGT\n", random.IntN(3))
	}},
	{Cat{RecordLines: 4}, func(_ *rand.Rand, text string) string { return "@" + text + "\n\n+\n@\n" }},
	{Cat{Format: FormatCSV}, func(random *rand.Rand, text string) string {
		fields := []string{`5" disk`, `"a;""b""` + "\n1;2;3\r\n" + `"`, `""`, `"\"`, ""}
		return `"` + text + `";` + fields[random.IntN(3)] + ";" + fields[3+random.IntN(2)] + "\r\n"
	}},
}

func TestMappersGetEveryRecordOnceAndWhole(t *testing.T) {
	for seed := range uint64(300) {
		random, dir := rand.New(rand.NewPCG(seed, 3)), t.TempDir()
		kind := recordKinds[random.IntN(len(recordKinds))]
		cat := kind.cat
		cat.Slots, cat.Header = 1+random.IntN(5), []string{HeaderNone, HeaderSkip, HeaderRepeat}[random.IntN(3)]
		cat.Maps = max(random.IntN(20)-12, 0)
		cat.Limit = int64(max(random.IntN(400)-300, 0))
		header := ""
		if cat.hasHeader() {
			header = kind.record(random, "header")
		}
		var want []string
		var paths []fsys.Path
		var stdin io.Reader
		for i := range 1 + random.IntN(4) {
			text := bytes.NewBufferString(header)
			count, filler := random.IntN([]int{3, 60, 300}[random.IntN(3)]), 0
			if seed%15 == 0 { // enough for several rounds
				filler = 30_000
			}
			for range count {
				want = append(want, kind.record(random, fmt.Sprint(len(want), strings.Repeat("x", random.IntN(filler+20)))))
				text.WriteString(want[len(want)-1])
			}
			if random.IntN(3) == 0 {
				text.Truncate(max(text.Len()-1, 0))
			}
			path := save(t, dir, fmt.Sprint(i, []string{"", "", ".gz", ".zst"}[random.IntN(4)]), text.String())
			if stdin == nil && random.IntN(4) == 0 {
				stored, err := os.ReadFile(path.Path)
				must(t, err)
				stdin, path = iotest.HalfReader(bytes.NewReader(stored)), fsys.Path{}
			}
			paths = append(paths, path)
		}
		if cat.Limit > 0 {
			want = want[:min(len(want), int(cat.Limit))]
		}

		got, err := feed(t, reading(cat, paths...), stdin)
		if err != nil || len(got.warnings) > 0 || len(got.texts) == 0 || cat.Maps > 0 && len(got.texts) > cat.Maps {
			t.Fatalf("seed %d, %+v: %d splits, error %v, warnings %q", seed, cat, len(got.texts), err, got.warnings)
		}
		for i, text := range got.texts {
			if cat.Header == HeaderRepeat {
				var found bool
				if text, found = strings.CutPrefix(text, header); !found {
					t.Fatalf("seed %d, %+v: split %d starts %.40q", seed, cat, i, text)
				}
			}
			for ; text != ""; want = want[1:] {
				if len(want) == 0 || !strings.HasPrefix(text, want[0]) {
					t.Fatalf("seed %d, %+v: split %d goes on with %.60q", seed, cat, i, text)
				}
				text = text[len(want[0]):]
			}
		}
		if len(want) > 0 {
			t.Fatalf("seed %d, %+v: %d records are missing", seed, cat, len(want))
		}
	}
}

func numbers(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, 1_000_000+i)
	}
	return text.String()
}

func TestMapsGivesJustThatManyPieces(t *testing.T) {
	dir, text := t.TempDir(), numbers(700)
	for i := range 70 {
		save(t, dir, fmt.Sprintf("many/%02d.gz", i), text[80*i:80*(i+1)])
	}
	for _, path := range []fsys.Path{save(t, dir, "plain", text), save(t, dir, "one.gz", text), fsys.Local(dir).Join("many"), {}} {
		got := mustFeed(t, reading(Cat{Slots: 2, Maps: 7}, path), strings.NewReader(text))
		if len(got.texts) != 7 || strings.Join(got.texts, "") != text {
			t.Errorf("%s: %d pieces", path, len(got.texts))
		}
	}
}

func TestPiecesShrinkTowardsTheEnd(t *testing.T) {
	cat := Cat{Slots: 2}
	wantEqual(t, "cuts", cat.cutsIn(32<<20), []int64{8 << 20, 16 << 20, 20 << 20, 24 << 20, 28 << 20})
	for _, total := range []int64{0, 1, 7, 1e6, 1e10, 1e14} {
		for _, slots := range []int{0, 1, 3, 128} {
			cuts := append((&Cat{Slots: slots}).cutsIn(total), total)
			if !slices.IsSorted(cuts) || len(cuts) > 99_999 || total >= 1e6 && len(cuts) < slots {
				t.Errorf("%d bytes on %d slots: %d cuts", total, slots, len(cuts))
			}
		}
	}
}

func TestLargeBzip2IsCutWhereItLies(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), []byte(nil)
	for len(text) < 5<<20 {
		text = fmt.Appendf(text, "%x\r%x\n", random.Uint64(), random.Uint64())
	}
	c := reading(Cat{}, save(t, t.TempDir(), "a.bz2", string(text)))
	var got fed
	for _, split := range inInputOrder(t, disk(0), c) {
		must(t, got.read(t, c, split))
	}
	if len(got.texts) < 2 || strings.Join(got.texts, "") != string(text) {
		t.Errorf("%d pieces, of %d bytes for %d", len(got.texts), len(strings.Join(got.texts, "")), len(text))
	}
}

func TestCSVWithNoHeaderOptionGoesWhole(t *testing.T) {
	dir, large := t.TempDir(), strings.Repeat("Oslo,1\n", largeCSV/7+1)
	got := mustFeed(t, reading(Cat{Slots: 4}, save(t, dir, "a.csv", large), save(t, dir, "b.CSV.gz", "x,y"), save(t, dir, "c.csv", "z\n")), nil)
	wantEqual(t, "texts", got.texts, []string{large, "x,y\n", "z\n"})
	if len(got.warnings) != 1 || !strings.Contains(got.warnings[0], "--header") {
		t.Errorf("warnings %q", got.warnings)
	}
}

func TestFilesWithOtherHeadersShareNoMapper(t *testing.T) {
	dir := t.TempDir()
	got := mustFeed(t, reading(Cat{Slots: 1, Header: HeaderRepeat}, save(t, dir, "a.csv", "\xef\xbb\xbf\"a\nb\",c\n1,2\n"),
		save(t, dir, "b.csv", "x\n3\n"), save(t, dir, "empty.csv", ""), save(t, dir, "c.csv.gz", "x\n4"), save(t, dir, "d.csv", "x")), nil)
	wantEqual(t, "texts", got.texts, []string{"\xef\xbb\xbf\"a\nb\",c\n1,2\n", "x\n3\n4\n"})
}

func TestUnsafeQuoteIsNamedAndEndsTheCutting(t *testing.T) {
	rows := strings.Repeat("a,b\n", 500)
	for _, bad := range []string{"a,\"b\n", "a,\"b\\\" c\n\"\n"} {
		text := rows + bad + rows
		for _, path := range []fsys.Path{save(t, t.TempDir(), "in", text), {}} {
			got := mustFeed(t, reading(Cat{Slots: 4, Format: FormatCSV, Header: HeaderNone}, path), strings.NewReader(text))
			if len(got.warnings) != 1 || !strings.Contains(got.warnings[0], cmp.Or(path.Path, "-")+":501:") ||
				strings.Join(got.texts, "") != text || !strings.HasSuffix(got.texts[len(got.texts)-1], bad+rows) {
				t.Errorf("%q in %s: %d pieces, warnings %q", bad, path, len(got.texts), got.warnings)
			}
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	dir := t.TempDir()
	cutShort := save(t, dir, "cut.gz", numbers(5000))
	must(t, os.Truncate(cutShort.Path, 1000))
	for _, c := range []struct {
		cat  Cat
		path fsys.Path
		want string
	}{
		{Cat{}, cutShort, "not valid gzip"},
		{Cat{}, save(t, dir, "a.zip", "PK\x03\x04 and so on"), "--per-file"},
		{Cat{Header: HeaderSkip}, save(t, dir, "mac.csv", "a,b\r1,2\r3,4\r"), "CR alone"},
		{Cat{}, fsys.Local(dir).Join("absent"), "does not exist"},
		{Cat{}, fsys.Local(dir).Join("absent*"), "matches nothing"},
	} {
		for _, slots := range []int{1, 4} {
			c.cat.Slots = slots
			_, err := feed(t, reading(c.cat, c.path), nil)
			wantError(t, err, c.path.Base(), c.want)
		}
	}
}

func TestEndlessLineIsRefused(t *testing.T) {
	c := reading(Cat{Slots: 1}, fsys.Path{})
	c.MaxRecord = 3 << 20
	_, err := feed(t, c, strings.NewReader(strings.Repeat("x", 20<<20)))
	wantError(t, err, "gostream.record.max.mb")
}

func TestFilesKeepTheNamesThatTheyWereFoundBy(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"logs/b/2", "logs/a", "logs/_tmp/x", "logs/.hidden", "[x]", "x"} {
		save(t, dir, name, name)
	}
	cat := Cat{Slots: 1, PerFile: true}
	for _, typed := range []string{"logs/", "./[x]", "l*/*"} {
		path := fsys.Local(filepath.Join(dir, typed))
		cat.Inputs = append(cat.Inputs, CatInput{Typed: typed, Path: path, Pattern: path})
	}
	got := mustFeed(t, Config{Cat: &cat}, nil)
	wantEqual(t, "names", got.names, []string{"logs/a", "logs/b/2", "./[x]", "logs/_tmp/x", "logs/a", "logs/b/2"})
	wantEqual(t, "texts", got.texts[:3], []string{"logs/a", "logs/b/2", "[x]"})
}

func TestGrownFileIsReadAsListedAndAChangedOneFails(t *testing.T) {
	path := save(t, t.TempDir(), "log", "one\n")
	c := reading(Cat{Slots: 1}, path)
	split := inInputOrder(t, disk(0), c)[0]

	var got fed
	must(t, os.WriteFile(path.Path, []byte("one\ntwo\n"), 0))
	must(t, got.read(t, c, split))
	if got.texts[0] != "one\n" || len(got.warnings) != 1 {
		t.Errorf("got %+v", got)
	}
	must(t, os.WriteFile(path.Path, []byte("1\n"), 0))
	wantError(t, got.read(t, c, split), "has changed")
}

func TestSilentPipeIsMappedWithinASecond(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := reading(Cat{Slots: 2}, fsys.Path{})
		stdin, producer := io.Pipe()
		source, err := NewSource(t.Context(), disk(0), c, Streams{Stdin: stdin, Dir: dir})
		must(t, err)
		defer source.Close()
		defer producer.Close()
		var got fed
		for _, text := range []string{"a\nb\nunfini", "shed\nc\n"} {
			go io.WriteString(producer, text)
			began := time.Now()
			for !strings.HasSuffix(strings.Join(got.texts, ""), text[:strings.LastIndexByte(text, '\n')+1]) {
				split, err := source.Next(t.Context())
				must(t, cmp.Or(err, got.read(t, c, split)))
			}
			if waited := time.Since(began); waited >= time.Second {
				t.Errorf("%q waited for %v", text, waited)
			}
		}
		if all := strings.Join(got.texts, ""); all != "a\nb\nunfinished\nc\n" || !slices.Contains(got.texts, "unfinished\n") {
			t.Errorf("got %q", got.texts)
		}
	})
}
