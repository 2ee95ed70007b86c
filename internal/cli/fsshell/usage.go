package fsshell

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gostream/gostream/internal/fsys"
)

// summary is what lies at and below a path.
type summary struct{ folders, files, bytes, replicatedBytes int64 }

func (s *shell) summarize(it item) (sum summary, err error) {
	add := func(info fsys.Info) error {
		switch {
		case info.IsDir:
			sum.folders++
		case !isChecksumFile(info):
			sum.files++
			sum.bytes += info.Size
			sum.replicatedBytes += info.Size * int64(info.Replication)
		}
		return s.ctx.Err()
	}
	if err = add(it.Info); err == nil && it.IsDir {
		err = fsys.Walk(s.ctx, s.files, it.Path, add)
	}
	return sum, err
}

func (s *shell) du(args []string) error {
	var rows [][3]string
	addRow := func(it item) error {
		sum, err := s.summarize(it)
		if err == nil {
			rows = append(rows, [3]string{s.size(sum.bytes), s.size(sum.replicatedBytes), it.shown})
		}
		return err
	}
	s.each(orCurrentFolder(args), func(it item) error {
		if s.has("s") || !it.IsDir {
			return addRow(it)
		}
		children, err := s.children(it)
		s.forEach(children, addRow)
		return err
	})
	if s.has("v") && len(rows) > 0 {
		rows = slices.Insert(rows, 0, [3]string{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"})
	}
	var first, second int
	for _, row := range rows {
		first, second = max(first, len(row[0])), max(second, len(row[1]))
	}
	for _, row := range rows {
		fmt.Fprintf(s.stdout, "%-*s  %-*s  %s\n", first, row[0], second, row[1], row[2])
	}
	return nil
}

func (s *shell) count(args []string) error {
	printRow := func(quotas, counts []any, name string) {
		if s.has("q") || s.has("u") {
			fmt.Fprintf(s.stdout, "%12s %15s %15s %15s ", quotas...)
		}
		if !s.has("u") {
			fmt.Fprintf(s.stdout, "%12s %12s %18s ", counts...)
		}
		fmt.Fprintln(s.stdout, name)
	}
	if s.has("v") {
		printRow([]any{"QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"}, []any{"DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE"}, "PATHNAME")
	}
	return s.each(args, func(it item) error {
		sum, err := s.summarize(it)
		if err != nil {
			return err
		}
		quotas, err := s.quotaColumns(it, sum)
		if err == nil {
			printRow(quotas, []any{s.size(sum.folders), s.size(sum.files), s.size(sum.bytes)}, it.shown)
		}
		return err
	})
}

// quotaColumns returns the quota of names and what is left of it, and the same for bytes.
func (s *shell) quotaColumns(it item, used summary) ([]any, error) {
	columns := []any{"none", "inf", "none", "inf"}
	if !s.has("q") && !s.has("u") {
		return columns, nil
	}
	quota, err := s.files.Quota(s.ctx, it.Path)
	if err != nil {
		return columns, unlessUnsupported(err)
	}
	if quota.Names > 0 {
		columns[0], columns[1] = s.size(quota.Names), s.size(quota.Names-used.folders-used.files)
	}
	if quota.Bytes >= 0 {
		columns[2], columns[3] = s.size(quota.Bytes), s.size(quota.Bytes-used.replicatedBytes)
	}
	return columns, nil
}

func (s *shell) df(args []string) error {
	if len(args) == 0 {
		args = []string{"/"}
	}
	rows := [][5]string{{"Filesystem", "Size", "Used", "Available", "Use%"}}
	s.each(args, func(it item) error {
		space, err := s.files.Space(s.ctx, it.Path)
		if errors.Is(err, errors.ErrUnsupported) { // a bucket has no end
			space, err = fsys.Space{Capacity: math.MaxInt64, Available: math.MaxInt64}, nil
		}
		if err == nil {
			percent := fmt.Sprintf("%.0f%%", 100*float64(space.Used)/float64(max(space.Capacity, 1)))
			name := it.Path.Scheme + "://" + cmp.Or(it.Path.Host, "/")
			rows = append(rows, [5]string{name, s.size(space.Capacity), s.size(space.Used), s.size(space.Available), percent})
		}
		return err
	})
	if len(rows) == 1 {
		return nil
	}
	var widths [5]int
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for _, row := range rows {
		fmt.Fprintf(s.stdout, "%-*s  %*s  %*s  %*s  %*s\n", widths[0], row[0], widths[1], row[1], widths[2], row[2], widths[3], row[3], widths[4], row[4])
	}
	return nil
}

// size spells a number in full, or given -h as Hadoop abbreviates it: 1023, 1 K, 1.5 K.
func (s *shell) size(n int64) string {
	if !s.has("h") || n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	for i, unit := 0, int64(1024); ; i, unit = i+1, unit<<10 {
		rounded := math.Floor(float64(n)/float64(unit)*10+0.5) / 10
		switch {
		case rounded >= 1024:
		case n%unit == 0:
			return fmt.Sprintf("%d %c", n/unit, "KMGTPE"[i])
		default:
			return fmt.Sprintf("%.1f %c", rounded, "KMGTPE"[i])
		}
	}
}
