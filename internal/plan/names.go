package plan

import (
	"slices"
	"strings"
)

// PropertyNames lists the properties that have an effect, for a shell's completion.
// Of a family such as gostream.cmdenv.*, it gives the start.
func PropertyNames() []string {
	names := namesIn(obeyed + own)
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], "*")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ClassNames lists the built-in classes that a streaming flag takes, by each name that it knows them by.
func ClassNames(flag string) []string {
	var full []string
	switch flag {
	case "mapper":
		return mappers.names()
	case "reducer", "combiner":
		return reducers.names()
	case "inputformat":
		full = inputFormats.names()
	case "inputreader":
		full = recordReaders.names()
	case "outputformat":
		full = slices.Concat(outputFormats.names(), lazyFormats.names())
	case "partitioner":
		full = partitioners.names()
	}
	names := slices.Clone(full)
	for _, name := range full {
		names = append(names, shortName(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
