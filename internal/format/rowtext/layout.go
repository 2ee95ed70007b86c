package rowtext

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Options say what a line holds.
type Options struct {
	Columns    []string    // written with tabs between them; if there are none, a line is a JSON object
	Partitions []Partition // columns that the file's path adds
	MaxRecord  int         // the most bytes in a line
}

// Partition is a column that Hive keeps in a folder's name, as in day=2031-05-01.
type Partition struct{ Name, Value string }

// hiveNull is the value in the name of the folder for rows that have none.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// PartitionsOf finds the partitions among the folders of a file's path, which has slashes.
func PartitionsOf(path string) (partitions []Partition) {
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		if name, value, found := strings.Cut(folder, "="); found && name != "" {
			partitions = append(partitions, Partition{unescape(name), unescape(value)})
		}
	}
	return partitions
}

// unescape undoes Hive's %XX. A name with a stray percent sign is not Hive's, and stays as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Layout is a line with gaps for the file's columns: each cell's text and then its column, and at
// last End. Names, punctuation and the partitions' values are all part of the text.
type Layout struct {
	Cells []Cell
	End   []byte
	Style Style // of the columns; what is nested inside one is always JSON
}

// Cell is a gap in a Layout, with the text before it.
type Cell struct {
	Before []byte
	Column int // in the file's order
}

// Layout lays out the lines of a file whose columns have these names. A column of the file hides a
// partition of the same name.
func (o Options) Layout(columns []string) (Layout, error) {
	names, partitions := slices.Clone(columns), map[string]string{}
	for _, p := range o.Partitions {
		if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
		partitions[p.Name] = p.Value
	}
	var l Layout
	add := func(index int) {
		if index < len(columns) {
			l.Cells, l.End = append(l.Cells, Cell{l.End, index}), nil
		} else if value := partitions[names[index]]; value == hiveNull {
			l.End = l.Style.Null(l.End)
		} else {
			l.End = l.Style.String(l.End, []byte(value))
		}
	}
	if len(o.Columns) == 0 {
		l.End = []byte("{")
		for i, name := range names {
			l.End = Member(l.End, i, name)
			add(i)
		}
		l.End = append(l.End, '}')
		return l, nil
	}
	l.Style = Bare
	for i, name := range o.Columns {
		index := slices.Index(names, name)
		if index < 0 {
			return l, fmt.Errorf("it has no column %q; its columns are %s", name, strings.Join(names, ", "))
		}
		if i > 0 {
			l.End = append(l.End, '\t')
		}
		add(index)
	}
	return l, nil
}

// Member appends what stands before the value of a JSON object's member number i.
func Member(dst []byte, i int, name string) []byte {
	if i > 0 {
		dst = append(dst, ',')
	}
	return append(JSON.String(dst, []byte(name)), ':')
}

// TooLong reports a row, or a part of a file that must be held whole, that is over the limit.
func TooLong(what string, limit int) error {
	return fmt.Errorf("%s is longer than %d MiB; if the file is sound, raise gostream.record.max.mb", what, limit>>20)
}
