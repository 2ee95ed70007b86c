package fsshell

import (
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
	const format = "%12s %12s %18s %s\n"
	if s.has("v") {
		fmt.Fprintf(s.stdout, format, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
	}
	return s.each(args, func(it item) error {
		sum, err := s.summarize(it)
		if err == nil {
			fmt.Fprintf(s.stdout, format, s.size(sum.folders), s.size(sum.files), s.size(sum.bytes), it.shown)
		}
		return err
	})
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
