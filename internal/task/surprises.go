package task

// These are the warnings about records that a task treats as Hadoop does, and not as a user would expect.

import (
	"fmt"

	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

const printedLoneCR = "a command printed a carriage return inside a line, which ends a record, as on Hadoop; " +
	"have the command leave it out, or use gostream run, where only LF ends a line"

// watchedOrder makes the sort keys of a Spec, and warns of the first number that its letter n misreads.
type watchedOrder struct {
	spec    *keyfield.Spec
	monitor *Monitor
	warned  bool
}

func (o *watchedOrder) appendSortKey(dst, key []byte) []byte {
	dst, hasText := o.spec.AppendSortKeyAndCheck(dst, key)
	if !hasText || o.warned {
		return dst
	}
	if number := o.spec.MisreadNumber(key); number != nil {
		o.warned = true
		o.monitor.warn(fmt.Sprintf("the key letter n misreads %.40q: as on Hadoop, it knows no exponent, plus sign or leading space; "+
			"write g for n in mapreduce.partition.keycomparator.options", number))
	}
	return dst
}
