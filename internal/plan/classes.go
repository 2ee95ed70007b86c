package plan

import (
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// Hadoop has an old and a new Java API, and most classes exist in both. These are their packages.
const (
	oldAPI    = "org.apache.hadoop.mapred."
	oldLib    = oldAPI + "lib."
	newAPI    = "org.apache.hadoop.mapreduce."
	newLib    = newAPI + "lib."
	streaming = "org.apache.hadoop.streaming."
)

// A class pairs the full names of Java classes with what stands in for them.
type class[T any] struct {
	value T
	names []string
}

type classes[T any] []class[T]

var mappers = classes[builtin.Class]{
	{builtin.Identity, []string{oldLib + "IdentityMapper", newAPI + "Mapper"}},
	{builtin.Inverse, []string{oldLib + "InverseMapper", newLib + "map.InverseMapper"}},
	{builtin.Regex, []string{oldLib + "RegexMapper", newLib + "map.RegexMapper"}},
	{builtin.TokenCount, []string{oldLib + "TokenCountMapper"}},
	{builtin.TokenCounter, []string{newLib + "map.TokenCounterMapper"}},
	{builtin.FieldSelection, []string{oldLib + "FieldSelectionMapReduce", newLib + "fieldsel.FieldSelectionMapper"}},
}

var reducers = classes[builtin.Class]{
	{builtin.Identity, []string{oldLib + "IdentityReducer", newAPI + "Reducer"}},
	{builtin.LongSum, []string{oldLib + "LongSumReducer", newLib + "reduce.LongSumReducer"}},
	{builtin.IntSum, []string{newLib + "reduce.IntSumReducer"}},
	{builtin.FieldSelection, []string{oldLib + "FieldSelectionMapReduce", newLib + "fieldsel.FieldSelectionReducer"}},
	{builtin.Aggregate, []string{oldLib + "aggregate.ValueAggregatorReducer", newLib + "aggregate.ValueAggregatorReducer"}},
	{builtin.AggregateCombiner, []string{oldLib + "aggregate.ValueAggregatorCombiner", newLib + "aggregate.ValueAggregatorCombiner"}},
}

var inputFormats = classes[input.Format]{
	{input.Text, []string{oldAPI + "TextInputFormat", newLib + "input.TextInputFormat"}},
	{input.KeyValueText, []string{oldAPI + "KeyValueTextInputFormat", newLib + "input.KeyValueTextInputFormat", streaming + "StreamInputFormat"}},
	{input.NLine, []string{oldLib + "NLineInputFormat", newLib + "input.NLineInputFormat"}},
	{input.CombineText, []string{oldLib + "CombineTextInputFormat", newLib + "input.CombineTextInputFormat"}},
	{input.SequenceFile, []string{oldAPI + "SequenceFileInputFormat", newLib + "input.SequenceFileInputFormat"}},
	{input.SequenceFileAsText, []string{oldAPI + "SequenceFileAsTextInputFormat", newLib + "input.SequenceFileAsTextInputFormat"}},
	{input.SequenceFileAsBinary, []string{oldAPI + "SequenceFileAsBinaryInputFormat", newLib + "input.SequenceFileAsBinaryInputFormat"}},
	{input.Auto, []string{streaming + "AutoInputFormat"}},
	{input.AvroAsText, []string{input.AvroAsTextClass}},
	{input.ParquetAsJSON, []string{input.ParquetAsJSONClass}},
	{input.ParquetAsText, []string{input.ParquetAsTextClass}},
	{input.LzoText, []string{input.LzoTextClass, "com.hadoop.mapreduce.LzoTextInputFormat"}},
}

var recordReaders = classes[input.Format]{
	{input.XML, []string{streaming + "StreamXmlRecordReader", streaming + "mapreduce.StreamXmlRecordReader"}},
}

// multipleText is meant to be extended in Java. Named as it is, it writes plain text, but no file for a task with no records.
const multipleText = "MultipleTextOutputFormat"

var outputFormats = classes[output.Format]{
	{output.Text, []string{oldAPI + "TextOutputFormat", newLib + "output.TextOutputFormat", oldLib + multipleText}},
	{output.SequenceFile, []string{oldAPI + "SequenceFileOutputFormat", newLib + "output.SequenceFileOutputFormat"}},
	{output.SequenceFileAsBinary, []string{oldAPI + "SequenceFileAsBinaryOutputFormat", newLib + "output.SequenceFileAsBinaryOutputFormat"}},
	{output.Null, []string{oldLib + "NullOutputFormat", newLib + "output.NullOutputFormat"}},
	{output.ByKey, []string{"nicknack.MultipleValueOutputFormat", "oddjob.hadoop.MultipleValueOutputFormat"}},
	{output.BySuffix, []string{oldLib + "SuffixMultipleTextOutputFormat"}},
}

// lazyFormats leave out empty parts. The real format is then named by mapreduce.output.lazyoutputformat.outputformat.
var lazyFormats = classes[bool]{
	{true, []string{oldLib + "LazyOutputFormat", newLib + "output.LazyOutputFormat"}},
}

var partitioners = classes[partition.Kind]{
	{partition.Hash, []string{oldLib + "HashPartitioner", newLib + "partition.HashPartitioner"}},
	{partition.KeyField, []string{oldLib + "KeyFieldBasedPartitioner", newLib + "partition.KeyFieldBasedPartitioner"}},
	{partition.TotalOrder, []string{oldLib + "TotalOrderPartitioner", newLib + "partition.TotalOrderPartitioner"}},
}

// comparators says of each class whether it sorts by options such as -k2,2n, and not by the whole key.
var comparators = classes[bool]{
	{false, []string{"org.apache.hadoop.io.Text$Comparator"}},
	{true, []string{oldLib + "KeyFieldBasedComparator", newLib + "partition.KeyFieldBasedComparator"}},
}

// find looks a class up by its full name.
func (cs classes[T]) find(name string) (value T, ok bool) {
	for _, c := range cs {
		if slices.Contains(c.names, name) {
			return c.value, true
		}
	}
	return value, false
}

// findShort also takes a name without its package.
func (cs classes[T]) findShort(name string) (value T, ok bool) {
	for _, full := range cs.names() {
		if name == full || name == shortName(full) {
			return cs.find(full)
		}
	}
	return value, false
}

func (cs classes[T]) names() []string {
	var names []string
	for _, c := range cs {
		names = append(names, c.names...)
	}
	return names
}

// list spells the first name of each class, for a message.
func (cs classes[T]) list() string {
	var names []string
	for _, c := range cs {
		names = append(names, c.names[0])
	}
	return "those built in are:\n  " + strings.Join(names, "\n  ")
}

func shortName(class string) string {
	return class[strings.LastIndexByte(class, '.')+1:]
}

// classOf returns what a property's class stands for, or fallback if the property is not set.
func classOf[T any](s *settings, property string, known classes[T], fallback T) T {
	name := s.word(property, "")
	if name == "" {
		return fallback
	}
	value, ok := known.findShort(name)
	if !ok {
		s.check(unknownClass(s.label(property), name, known.list()))
	}
	return value
}

func codecs() classes[codec.Codec] {
	var known classes[codec.Codec]
	for _, c := range codec.All() {
		known = append(known, class[codec.Codec]{c, []string{c.Class()}})
	}
	return known
}

func (s *settings) codec(property string, fallback codec.Codec) codec.Codec {
	if c, ok := codec.ForClass(s.word(property, "")); ok { // This knows a codec's other names too.
		return c
	}
	return classOf(s, property, codecs(), fallback)
}
