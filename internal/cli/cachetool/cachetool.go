// Package cachetool is `gostream cache`: it shows what a cache of maps holds, and prunes it.
package cachetool

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/gostream/gostream/internal/cli/console"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
)

// Request is the command line. With no limit, nothing is removed.
type Request struct{ Dir, MaxAge, MaxSize string }

// Run prunes a cache if it is asked to, and then describes it.
func Run(ctx context.Context, files *mount.Table, r Request, out io.Writer) error {
	limits, err := r.limits()
	if err != nil {
		return err
	}
	dir, err := locate(ctx, files, r.Dir)
	if err != nil {
		return err
	}
	folder := mapcache.Folder{FS: files, Dir: dir}
	if r.MaxAge != "" || r.MaxSize != "" {
		removed, err := folder.Prune(ctx, limits)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "Removed %s\n", totalOf(removed))
	}
	return describe(ctx, folder, out)
}

func (r Request) limits() (limits mapcache.Limits, _ error) {
	limits.Bytes = math.MaxInt64
	if r.MaxAge != "" {
		const day = 24 * time.Hour
		age, ok := parseAmount(r.MaxAge, map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day})
		if !ok {
			return limits, fmt.Errorf("-max-age %s: give a number and one of s, m, h, d and w, as in 30d", r.MaxAge)
		}
		limits.UsedSince = time.Now().Add(-age)
	}
	if r.MaxSize != "" {
		var ok bool
		if limits.Bytes, ok = parseAmount(strings.ToUpper(r.MaxSize), map[string]int64{"B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}); !ok {
			return limits, fmt.Errorf("-max-size %s: give a number and one of b, K, M, G and T, as in 20G", r.MaxSize)
		}
	}
	return limits, nil
}

// parseAmount reads a number and a unit of one letter. Only 0 may go without, since a unit that is guessed wrong would empty the cache.
func parseAmount[T ~int64](text string, units map[string]T) (amount T, ok bool) {
	if text == "0" {
		return 0, true
	}
	unit, known := units[text[len(text)-1:]]
	n, err := strconv.ParseFloat(text[:len(text)-1], 64)
	n *= float64(unit)
	return T(n), known && err == nil && n >= 0 && n < math.MaxInt64
}

// locate finds a cache. A path with no scheme is local to `gostream run`, and on fs.defaultFS to the streaming flags, so both are tried.
func locate(ctx context.Context, files *mount.Table, typed string) (dir fsys.Path, err error) {
	if local, err := files.OnLocalDisk().Qualify(typed); err == nil && local.IsLocal() {
		if isCache, _ := fsys.Exists(ctx, files, local.Join(mapcache.RootName)); isCache {
			return local, nil
		}
	}
	if dir, err = files.Qualify(typed); err != nil {
		return dir, err
	}
	isCache, err := fsys.Exists(ctx, files, dir.Join(mapcache.RootName))
	if err == nil && !isCache && !dir.IsObjectStore() { // where a folder goes with its last file
		err = fmt.Errorf("%s is no cache: it has no folder %s", dir, mapcache.RootName)
	}
	return dir, err
}

// describe prints a row for each recipe, the most recently used first.
func describe(ctx context.Context, folder mapcache.Folder, out io.Writer) error {
	files, err := folder.Files(ctx)
	if err != nil {
		return err
	}
	var recipes []mapcache.Digest
	entries := map[mapcache.Digest][]mapcache.File{}
	for _, file := range files {
		if file.IsDraft {
			continue
		}
		if entries[file.Recipe] == nil {
			recipes = append(recipes, file.Recipe)
		}
		entries[file.Recipe] = append(entries[file.Recipe], file)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(recipes) > 0 {
		fmt.Fprintln(table, "MAPPER\tMAPS\tSIZE\tLAST USED\tLATEST INPUT")
	}
	for _, recipe := range recipes {
		latest := entries[recipe][0]
		summary, err := folder.Describe(ctx, latest)
		if err != nil {
			summary = mapcache.Summary{Input: "(" + err.Error() + ")"}
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", cell(cmp.Or(summary.Program, "-")), len(entries[recipe]), sizeOf(entries[recipe]),
			latest.Used.Local().Format("2006-01-02 15:04"), cell(summary.Input))
	}
	fmt.Fprintf(table, "%s holds %s\n", cell(folder.Dir.String()), totalOf(files))
	return table.Flush()
}

func cell(text string) string {
	return console.Printable(strings.NewReplacer("\t", `\t`, "\n", `\n`).Replace(text))
}

func totalOf(files []mapcache.File) string {
	drafts := 0
	for _, file := range files {
		if file.IsDraft {
			drafts++
		}
	}
	text := english.Plural(len(files)-drafts, "map", "")
	if drafts > 0 {
		text += " and " + english.Plural(drafts, "unfinished one", "")
	}
	return text + ", " + sizeOf(files)
}

func sizeOf(files []mapcache.File) string {
	var bytes uint64
	for _, file := range files {
		bytes += uint64(file.Size)
	}
	return humanize.IBytes(bytes)
}
