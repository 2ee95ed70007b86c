package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/seqfile"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

const (
	comparatorOptions  = "mapreduce.partition.keycomparator.options"
	partitionerOptions = "mapreduce.partition.keypartitioner.options"
	partitionFields    = "num.key.fields.for.partition"
	partitionFile      = "mapreduce.totalorderpartitioner.path"
)

// keys plans how keys are sorted, grouped and dealt to the reducers.
func (b *builder) keys(ctx context.Context) {
	job := b.job
	kind := classOf(b.settings, "mapred.partitioner.class", partitioners, partition.Hash)
	if job.Reduces == 0 {
		return
	}
	sortsByFields := classOf(b.settings, "mapreduce.job.output.key.comparator.class", comparators, false)
	// In Java jobs, a grouping comparator decides which keys one call of the reducer gets. In Hadoop's streaming
	// jobs these classes compare whole keys whatever their options, so the name is checked and changes nothing.
	groupsByFields := classOf(b.settings, "mapreduce.job.output.group.comparator.class", comparators, false)
	if sortsByFields {
		if fields := b.keyFields(comparatorOptions, b.text(comparatorOptions, "")); len(fields.Ranges) > 0 {
			job.Order = &fields
		}
	} else if b.has(comparatorOptions) && !groupsByFields {
		b.warn("%s has no effect without -D mapreduce.job.output.key.comparator.class=%sKeyFieldBasedComparator", comparatorOptions, oldLib)
	}

	switch {
	case kind == partition.KeyField:
		job.Partition = partition.Config{Kind: kind, Fields: b.partitionFields()}
	case kind == partition.TotalOrder && job.Reduces > 1:
		job.Partition = b.totalOrder(ctx)
	}
	for _, property := range []string{partitionerOptions, partitionFields} {
		if b.has(property) && kind != partition.KeyField {
			b.warn("%s has no effect without -partitioner %sKeyFieldBasedPartitioner", property, oldLib)
		}
	}
}

func (b *builder) keyFields(property, options string) keyfield.Spec {
	spec, err := keyfield.Parse(options, b.text("mapreduce.map.output.key.field.separator", "\t"))
	if err != nil {
		b.fail("%s: %w", b.label(property), err)
	}
	if len(spec.Ignored) > 0 {
		b.warn("%s: %s means nothing here and is ignored, as on Hadoop; the options are -k, -n, -r, -nr, -g and -gr", property, strings.Join(spec.Ignored, " "))
	}
	b.warnOfMissingFields(property, spec)
	return spec
}

// warnOfMissingFields catches -k2,2 in a job whose keys end at their first field.
func (b *builder) warnOfMissingFields(property string, spec keyfield.Spec) {
	out := b.job.Mapper.Out
	if b.job.Mapper.Stages == nil || out.Kind != protocol.Text || out.Separator != string(spec.Separator) {
		return
	}
	for _, r := range spec.Ranges {
		if r.BeginField > out.KeyFields {
			b.warn("%s names field %d, but a key ends after field %d: set stream.num.map.output.key.fields", property, r.BeginField, out.KeyFields)
		}
	}
}

func (b *builder) partitionFields() keyfield.Spec {
	if !b.has(partitionFields) {
		return b.keyFields(partitionerOptions, b.text(partitionerOptions, ""))
	}
	if b.has(partitionerOptions) {
		b.warn("%s has no effect, because %s is set", partitionerOptions, partitionFields)
	}
	if count := b.number(partitionFields, 0, 0); count > 0 {
		return b.keyFields(partitionFields, fmt.Sprintf("-k1,%d", count))
	}
	return keyfield.Spec{}
}

// totalOrder plans parts that are sorted as a whole: every key of one part lies below those of the next. The keys
// at the borders come from the partition file. If the job names none and the default one is absent, they come from sampling.
func (b *builder) totalOrder(ctx context.Context) partition.Config {
	name := b.word(partitionFile, "_partition.lst")
	file, err := b.job.Files.Qualify(name)
	if entry, below, ok := b.job.shippedAt(name); ok && !entry.Archive && !props.HasScheme(name) {
		file, err = pathOf(entry.Source).Join(below), nil
	}
	if b.err != nil {
		return partition.Config{}
	}
	var points []writable.Value
	if err == nil {
		points, err = b.readPoints(ctx, file)
	}
	if errors.Is(err, fs.ErrNotExist) && !b.has(partitionFile) {
		return partition.Config{Kind: partition.Sampled}
	}
	if err == nil {
		err = partition.CheckPoints(points, b.job.Reduces, func(dst []byte, key writable.Value) []byte {
			if b.job.Order == nil {
				return key.AppendSortKey(dst)
			}
			return b.job.Order.AppendSortKey(dst, key.AppendText(nil))
		})
	}
	if err != nil {
		b.fail("the partition file %s (%s): %w", name, partitionFile, err)
	}
	return partition.Config{Kind: partition.TotalOrder, Points: points}
}

func (b *builder) readPoints(ctx context.Context, file fsys.Path) ([]writable.Value, error) {
	info, err := b.files.Stat(ctx, file)
	if err != nil {
		return nil, err
	}
	open := func(offset int64) (io.ReadCloser, error) { return b.files.Open(ctx, file, offset) }
	records, err := seqfile.Open(open, 0, info.Size, b.job.MaxRecord)
	if err != nil {
		return nil, err
	}
	defer records.Close()
	var points []writable.Value
	for len(points) < maxReduces {
		key, _, err := records.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, err
		}
		points = append(points, writable.Value{Type: key.Type, Data: bytes.Clone(key.Data)})
	}
	return points, nil
}
