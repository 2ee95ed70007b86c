package jobflags

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

// maxCount keeps a mistyped number of tasks from filling the memory before anything is said.
const maxCount = 1_000_000

// Check finds what is wrong with the command line itself, and says what to type.
func (f *RunFlags) Check() error {
	if _, err := f.Order(); err != nil {
		return err
	}
	if _, _, err := f.MemorySize(); err != nil {
		return err
	}
	hasRecordOption := f.Header != "" || f.RecordStart != "" || f.RecordLines > 0 || f.Format == input.FormatCSV
	wantsRows := f.Columns != "" || f.Format == input.FormatParquet || f.Format == input.FormatAvro
	stdin := slices.Index(f.Input, "-")
	skips, skipsErr := strconv.Atoi(f.SkipBad)
	const needsSort = "needs a sort: add -r CMD, -k KEY or --sort"
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{len(f.Map) > 1 && len(f.Map) != len(f.Input), fmt.Sprintf("%d mappers need as many inputs, not %d: write -i PATH -m CMD for each, "+
			"or join the commands of one mapper with |", len(f.Map), len(f.Input))},
		{stdin >= 0 && slices.Contains(f.Input[stdin+1:], "-"), "standard input can be read only once"},
		{f.Combine != "" && !f.Sorts(), "-c " + needsSort},
		{f.Reducers > 1 && !f.Sorts(), "-n " + needsSort + "; -j sets the number of mappers at once"},
		{f.SkipBad != "" && (skipsErr != nil || skips < 0 || skips > MaxSkips), fmt.Sprintf("--skip-bad takes a whole number from 0 to %d", MaxSkips)},
		{f.SkipBad != "" && len(f.Map) == 0, "--skip-bad leaves out the records on which a mapper fails, and there is none: add -m CMD"},
		{f.Overwrite && (f.Output == "" || f.Output == "-"), "--overwrite needs -o DIR"},
		{max(f.Reducers, f.Jobs, f.Maps) > maxCount, fmt.Sprintf("-n, -j and --maps can be at most %d", maxCount)},
		{!slices.Contains([]string{"", input.HeaderRepeat, input.HeaderSkip, input.HeaderNone}, f.Header), "--header must be repeat, skip or none"},
		{f.Header == input.HeaderRepeat && len(f.Map) == 0, "--header repeat gives the header to each mapper, and there is none: add -m CMD, or write --header skip"},
		{!slices.Contains([]string{"", input.FormatLines, input.FormatCSV, input.FormatParquet, input.FormatAvro}, f.Format), "--format must be lines, csv, parquet or avro"},
		{slices.Contains(f.ColumnNames(), ""), "--columns takes names with commas between them"},
		{f.Columns != "" && (f.Format == input.FormatLines || f.Format == input.FormatCSV), "--columns is for Parquet and Avro; for text, use cut in the mapper"},
		{wantsRows && (f.Header == input.HeaderRepeat || f.Header == input.HeaderSkip || f.RecordStart != "" || f.RecordLines > 0),
			"the rows of Parquet and Avro are one line each and have no header, so leave out --header, --record-start and --record-lines"},
		{f.RecordStart != "" && f.RecordLines > 0, "give --record-start or --record-lines, not both"},
		{(f.RecordStart != "" || f.RecordLines > 0) && f.Format != "" && f.Format != input.FormatLines,
			"--record-start and --record-lines are for lines, not for --format " + f.Format},
		{strings.Contains(f.RecordStart, "\n"), "--record-start takes the start of one line"},
		{f.PerFile && f.Maps > 0, "--per-file starts a mapper for each file, so leave out --maps; -j sets how many run at once"},
		{f.PerFile && hasRecordOption, "--per-file passes each file on unchanged, so leave out --header, --record-start, --record-lines and --format"},
		{!slices.Contains([]string{"", "local", "slurm", "yarn"}, strings.ToLower(f.On)) && !strings.Contains(f.On, ":"),
			"--on must be local, slurm, yarn, or the HOST:PORT of YARN's ResourceManager"},
		{slices.ContainsFunc(f.Define, func(d string) bool { return strings.IndexByte(d, '=') < 1 }), "the form of -D is -D name=value, with no spaces"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	return nil
}

// Order returns what -k and -t say.
func (f *RunFlags) Order() (order keyfield.LineOrder, err error) {
	if order.Separator, err = parseSeparator(f.Separator); err != nil {
		return order, err
	}
	for _, text := range f.Key {
		key, err := keyfield.ParseLineKey(text)
		if err != nil {
			return order, fmt.Errorf("-k %s: %w", text, err)
		}
		order.Keys = append(order.Keys, key)
	}
	return order, nil
}

// parseSeparator reads one byte, or an escape for it: \t, \0, \001 or \x01.
func parseSeparator(text string) (byte, error) {
	switch {
	case text == "":
		return '\t', nil
	case text == `\0`:
		return 0, nil
	case len(text) == 1 && text != "\n":
		return text[0], nil
	}
	if value, err := strconv.Unquote(`"` + text + `"`); err == nil && len(value) == 1 && value != "\n" {
		return value[0], nil
	}
	return 0, fmt.Errorf(`-t %q: the separator must be one byte that is no line end, such as , or '\t' or '\001'`, text)
}

// MemorySize returns what -S says: bytes, or a percentage of the machine's memory. Both are 0 if it is not given.
// As in sort, a plain number counts KiB.
func (f *RunFlags) MemorySize() (bytes int64, percent int, err error) {
	if f.Memory == "" {
		return 0, 0, nil
	}
	unit := strings.TrimLeft(f.Memory, "0123456789")
	n, err := strconv.ParseInt(f.Memory[:len(f.Memory)-len(unit)], 10, 64)
	power := slices.Index([]string{"B", "K", "M", "G", "T", "P"}, strings.ToUpper(unit))
	if unit == "" {
		power = 1
	}
	switch {
	case err != nil || n == 0:
	case unit == "%" && n <= 100:
		return 0, int(n), nil
	case power >= 0 && n <= math.MaxInt64>>(10*power+1):
		return n << (10 * power), 0, nil
	}
	return 0, 0, fmt.Errorf("-S %s: give a whole number and one of b, K, M, G, T and %%, as in -S 500M", f.Memory)
}
