package input

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", name))
	must(t, err)
	return string(data)
}

const (
	parquetSample = "parquet/testdata/v1-dictionary.parquet"
	avroSample    = "avro/testdata/deflate.avro"
	sampleRows    = "parquet/testdata/rows.jsonl" // of both
)

func TestTablesGiveTheirRowsOnAllSlots(t *testing.T) {
	want := sample(t, sampleRows)
	for _, name := range []string{parquetSample, avroSample} {
		table, dir := sample(t, name), t.TempDir()
		plain, packed := save(t, dir, "000000_0", table), save(t, dir, "t.gz", table)
		for how, read := range map[string]func(Cat) fed{
			"a file":      func(cat Cat) fed { return mustFeed(t, reading(cat, plain), nil) },
			"a pipe":      func(cat Cat) fed { return mustFeed(t, reading(cat, fsys.Path{}), strings.NewReader(table)) },
			"a gzip pipe": func(cat Cat) fed { return mustFeed(t, reading(cat, fsys.Path{}), io.MultiReader(openFile(t, packed))) },
			"stdin":       func(cat Cat) fed { return mustFeed(t, reading(cat, fsys.Path{}), openFile(t, plain)) },
		} {
			for _, cat := range []Cat{{Slots: 1}, {Slots: 4}, {Slots: 2, Maps: 5}} {
				got := read(cat)
				if strings.Join(got.texts, "") != want || len(got.texts) < cat.Slots || cat.Maps > 0 && len(got.texts) != cat.Maps {
					t.Errorf("%s as %s, %+v: %d mappers got\n%q", name, how, cat, len(got.texts), got.texts)
				}
			}
			if got := read(Cat{Slots: 2, Limit: 3, Columns: []string{"id"}}); strings.Join(got.texts, "") != "0\n1\n4\n" {
				t.Errorf("%s as %s, with a limit: %q", name, how, got.texts)
			}
		}
		if got := mustFeed(t, reading(Cat{Slots: 2, PerFile: true}, plain), nil); !slices.Equal(got.texts, []string{table}) {
			t.Errorf("%s is changed under --per-file", name)
		}
	}
}

func openFile(t *testing.T, p fsys.Path) *os.File {
	file, err := os.Open(p.Path)
	must(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestCutsFallBetweenRowGroupsWhereThoseAreNear(t *testing.T) {
	wantEqual(t, "cuts", snapCuts([]int64{300, 600, 900, 950}, []int64{0, 280, 310, 800, 1000}, 1000), []int64{310, 600, 900, 950})
}

func TestFoldersBelowTheGivenPathAddColumns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "above=1")
	save(t, dir, "year=2030/city=a%2Fb/x.parquet", sample(t, parquetSample))
	save(t, dir, "year=2031/city=c/x.avro", sample(t, avroSample))
	save(t, dir, "year=2031/city=c/000001_0", "")
	for _, typed := range []string{dir, dir + "/", dir + "/year=*/*"} {
		c := reading(Cat{Slots: 3, Columns: []string{"city", "year"}}, fsys.Local(typed))
		c.Cat.Inputs[0].Typed = typed
		if got := strings.Join(mustFeed(t, c, nil).texts, ""); got != strings.Repeat("a/b\t2030\n", 60)+strings.Repeat("c\t2031\n", 60) {
			t.Errorf("%s gives %q", typed, got)
		}
		c.Cat.Columns = []string{"above"}
		_, err := feed(t, c, nil)
		wantError(t, err, `no column "above"`, "boat, year, city")
	}
}

func TestWhatIsNoSoundTableFailsAndIsNamed(t *testing.T) {
	dir, table := t.TempDir(), sample(t, parquetSample)
	for _, test := range []struct {
		cat              Cat
		name, data, want string
	}{
		{Cat{}, "cut", table[:2000], "truncated"},
		{Cat{}, "cut-avro", sample(t, avroSample)[:900], "truncated"},
		{Cat{}, "empty.parquet", "", "only 0 bytes"},
		{Cat{}, "zeroed.PARQUET", strings.Repeat("\x00", 1000), "not valid Parquet"},
		{Cat{}, "text.avro", "a\n", "not valid Avro"},
		{Cat{}, "t.parquet.gz", table, "decompress it first"},
		{Cat{Format: FormatAvro}, "other", table, "not valid Avro"},
		{Cat{Header: HeaderSkip}, "headed", table, "--header"},
		{Cat{Columns: []string{"a"}}, "text", "a\n", "--columns"},
	} {
		for _, test.cat.Slots = range []int{1, 4} {
			_, err := feed(t, reading(test.cat, save(t, dir, test.name, test.data)), nil)
			wantError(t, err, test.name, test.want)
		}
	}
}

// rangedDisk counts the bytes that are asked for, as an object store would send them.
type rangedDisk struct {
	fsys.FS
	asked *atomic.Int64
}

func (d rangedDisk) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	d.asked.Add(cmp.Or(fsys.ReadLength(ctx), 1<<30))
	return d.FS.Open(ctx, p, offset)
}

func TestChosenColumnsAreFetchedInBoundedRanges(t *testing.T) {
	table := sample(t, parquetSample)
	files := rangedDisk{disk(0), new(atomic.Int64)}
	c := reading(Cat{Slots: 1, Columns: []string{"even"}}, save(t, t.TempDir(), "000000_0", table))
	text, err := io.ReadAll(OpenCat(t.Context(), files, c, inInputOrder(t, files, c)[0], &notes{}))
	if must(t, err); string(text) != strings.Repeat("true\nfalse\n", 30) || files.asked.Load() > int64(len(table))/2 {
		t.Errorf("asked for %d of %d bytes, and got %q", files.asked.Load(), len(table), text)
	}
}

func TestDecoderMemoryFollowsTheWindowAndTheColumns(t *testing.T) {
	dir := t.TempDir()
	long := fsys.Local(filepath.Join(dir, "long.zst"))
	must(t, os.WriteFile(long.Path, []byte(sample(t, "codec/testdata/long.zst")), 0o600))
	table := save(t, dir, "t.parquet", sample(t, parquetSample))
	for _, test := range []struct {
		config      Config
		least, most int64
	}{
		{Config{Paths: []fsys.Path{long}}, 2 << 30, 3 << 30},
		{reading(Cat{Slots: 1}, long), 2 << 30, 3 << 30},
		{Config{Paths: []fsys.Path{table}}, 0, 0},
		{Config{Paths: []fsys.Path{table}, Format: ParquetAsJSON}, 1000, 1 << 20},
	} {
		if got := DecoderMemory(t.Context(), disk(0), test.config, inInputOrder(t, disk(0), test.config)[0]); got < test.least || got > test.most {
			t.Errorf("%d bytes for %+v", got, test.config)
		}
	}
	c := Config{Paths: []fsys.Path{long}}
	_, err := readSplits(t, c, &notes{}, inInputOrder(t, disk(0), c)...)
	wantError(t, err, "long.zst", "gostream.input.zstd.window.mb")
	c.MaxWindow = codec.LargestWindow
	if records, _ := readAll(t, c, 0); len(records) != 300 {
		t.Errorf("%d records with a larger window", len(records))
	}
}

func TestSplitsOfTablesShareTheRecords(t *testing.T) {
	dir := t.TempDir()
	avroFile, parquetFile := save(t, dir, "t.avro", sample(t, avroSample)), save(t, dir, "t.parquet", sample(t, parquetSample))
	for second, c := range map[string]Config{
		`{"id": 1, "name": "port 1", "even": false, "tags": ["t1"], "boat": {"length": 1.5, "crew": {"c0": 0}}}=`:                                       {Format: AvroAsText, Paths: []fsys.Path{avroFile}},
		`{"id":1,"name":"port 1","even":false,"tags":{"list":[{"element":"t1"}]},"boat":{"length":1.5,"crew":{"key_value":[{"key":"c0","value":0}]}}}=`: {Format: ParquetAsJSON, Paths: []fsys.Path{parquetFile}},
		"1=port 1\tfalse\tt1\t1.5\tc0\t0": {Format: ParquetAsText, Paths: []fsys.Path{parquetFile}},
	} {
		whole, seen := readAll(t, c, 0)
		if len(whole) != 60 || whole[1] != second || (len(seen.warnings) == 1) != (c.Format == ParquetAsText) {
			t.Fatalf("%d records, the second %q, and the warnings %q", len(whole), whole[1], seen.warnings)
		}
		cut, _ := readAll(t, c, 300)
		wantEqual(t, "records", cut, whole)
	}
}

// saveLzop writes a file of uncompressed blocks, and its index.
func saveLzop(t *testing.T, dir, name string, blocks ...string) (offsets []int) {
	header := make([]byte, 25)
	file := binary.BigEndian.AppendUint32(slices.Concat([]byte("\x89LZO\x00\r\n\x1a\n"), header), adler32.Checksum(header))
	var index []byte
	for _, block := range blocks {
		offsets, index = append(offsets, len(file)), binary.BigEndian.AppendUint64(index, uint64(len(file)))
		size := binary.BigEndian.AppendUint32(nil, uint32(len(block)))
		file = slices.Concat(file, size, size, []byte(block))
	}
	save(t, dir, name, string(file)+"\x00\x00\x00\x00")
	save(t, dir, name+".index", string(index))
	return append(offsets, len(file))
}

func TestLzopFilesAreCutAtTheBlocksOfTheirIndex(t *testing.T) {
	dir := t.TempDir()
	at := saveLzop(t, dir, "a.lzo", "one\ntw", "o\n", "three\nfo", "u", "r\r", "\nfive")
	save(t, dir, "notes.txt", "left out\n")
	c := Config{Format: LzoText, Paths: []fsys.Path{fsys.Local(dir)}}
	whole, _ := readAll(t, c, 0)
	wantEqual(t, "records", whole, strings.Fields(fmt.Sprintf("0=one %d=two %d=three %d=four %d=five", at[1], at[2], at[3], at[6])))
	for size := 1; size < at[6]; size++ {
		cut, _ := readAll(t, c, size)
		wantEqual(t, fmt.Sprint("records in splits of ", size), cut, whole)
	}
	splits := inInputOrder(t, disk(1), c)
	if text, _ := readText(t, c, splits...); len(splits) != 6 || text != "one\ntwo\nthree\nfour\r\nfive" {
		t.Errorf("%d splits hold %q", len(splits), text)
	}
	if warnings := splits[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "notes.txt") {
		t.Errorf("warnings: %q", warnings)
	}
	c.AnySuffix = true
	if all, _ := readAll(t, c, 0); len(all) != 6 {
		t.Errorf("with the other files: %q", all)
	}

	byCodec := Config{Paths: []fsys.Path{fsys.Local(dir + "/a.lzo")}, AddedCodecs: []codec.Codec{codec.Lzop}}
	records, _ := readAll(t, byCodec, 1)
	wantEqual(t, "records by the codec", records, []string{"0=one", "4=two", "8=three", "14=four", "20=five"})

	save(t, dir, "a.lzo.index", string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(at[0])), uint64(at[2]+1))))
	_, err := readSplits(t, c, &notes{}, inInputOrder(t, disk(10), c)...)
	wantError(t, err, "a.lzo", "index")
}

func TestBinaryFilesReadAsTextDrawAWarning(t *testing.T) {
	dir := t.TempDir()
	tar := strings.Repeat("\x00", 257) + "ustar\x00"
	for name, test := range map[string]struct{ data, want string }{
		"days.tar.gz": {tar, "a tar archive"},
		"t.parquet":   {sample(t, parquetSample), ParquetAsJSONClass},
		"t.avro":      {sample(t, avroSample), AvroAsTextClass},
		"a.xz":        {sample(t, "codec/testdata/blocks.xz"), "gostream run"},
		"a.lzo":       {sample(t, "codec/testdata/adler.lzo"), LzoTextClass},
		"twice.gz":    {sample(t, "codec/testdata/bgzip.gz"), "only once"},
		"a.bin":       {"\x80\x04\x00\xff\n", "binary data"},
		"latin1.txt":  {"caf\xe9\n", ""},
		"names":       {"a\x00" + strings.Repeat("é", 3000), ""},
	} {
		_, seen := readAll(t, Config{Paths: []fsys.Path{save(t, dir, name, test.data)}}, 0)
		if got := strings.Join(seen.warnings, ""); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func TestCSVThatIsCutDrawsOneWarning(t *testing.T) {
	dir, rows := t.TempDir(), string(bytes.Repeat([]byte("a,b\n"), 50))
	for _, name := range []string{"a.CSV", "b.csv", "c.txt", "d.csv.gz"} {
		save(t, dir, name, rows)
	}
	for minSplit, want := range map[int64]string{0: "a.CSV and one more file", 200: ""} {
		var got []string
		for _, split := range inInputOrder(t, disk(20), Config{Paths: []fsys.Path{fsys.Local(dir)}, MinSplit: minSplit}) {
			got = append(got, split.Warnings...)
		}
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want) || !strings.Contains(got[0], "split.minsize=200 ")) {
			t.Errorf("with splits of at least %d: %q", minSplit, got)
		}
	}
}

func TestAMapFileStandsForItsData(t *testing.T) {
	dir := t.TempDir()
	data := save(t, dir, "part-00000/data", "records")
	save(t, dir, "part-00000/index", "keys")
	splits := inInputOrder(t, disk(0), Config{Format: SequenceFileAsText, Paths: []fsys.Path{fsys.Local(dir)}})
	if len(splits) != 1 || splits[0].Pieces[0].Path != data || len(splits[0].Warnings) > 0 {
		t.Errorf("the folder above it: %+v", splits)
	}
	splits = inInputOrder(t, disk(0), Config{Format: SequenceFile, Paths: []fsys.Path{data.Dir()}})
	if len(splits) != 2 || len(splits[0].Warnings) != 1 {
		t.Errorf("the MapFile itself: %+v", splits)
	}
}
