package task

// This file finds the records on which a mapper fails, by running it on runs of records. Such a run is a trial.
//
// Halving finds one. If records 0 to 7 hold a bad one, the mapper is tried on 0 to 3. Should it fail there, the
// second half is forgotten; should it pass, the bad record must be in the second half, which is halved untried:
//
//	0 1 2 3 4 5 6 7    fails: the map itself
//	0 1 2 3            passes
//	        4 5        fails
//	        4          passes
//	          5        fails alone, and only that makes it a bad record
//
// Each trial rules out at least as many records as it is given, so all trials together cost less than one run over
// all records. With the run that failed and the run without the bad record, the mapper's work is at most threefold.
//
// It is usually twofold or less, because a failed trial also tells how far the mapper had read. What it never
// read is not to blame, and most mappers fail within a buffer's length of that point.

import "errors"

const (
	// nearBytes of input before the end of a mapper's reading are tried first. That is twice Python's buffer.
	nearBytes = 16 << 10
	// nearGrowth widens that stretch each time that it passes.
	nearGrowth = 16
)

var errNoSingleRecord = errors.New("no single record makes it fail")

// span is the records of a split from one index up to, and without, another.
type span struct{ from, to int64 }

func (s span) length() int64 { return s.to - s.from }

// trials runs a mapper on a split's records. Its errors end the search.
type trials interface {
	// try reports whether the mapper fails on the records. If so, read is those of them that it had begun to read.
	try(records span) (read span, fails bool, err error)
	// lastBytes returns the records, at least one, that hold the last n bytes of the given ones.
	lastBytes(records span, n int64) (span, error)
}

// findFirst returns the first bad record among suspects, on which the mapper has failed. The last trial is that of the record alone.
func findFirst(t trials, suspects span) (int64, error) {
	for suspects.length() > 1 {
		half := span{suspects.from, suspects.from + suspects.length()/2}
		read, fails, err := t.try(half)
		switch {
		case err != nil:
			return 0, err
		case fails:
			suspects = read
		default:
			suspects.from = half.to
		}
	}
	_, fails, err := t.try(suspects)
	if err == nil && (!fails || suspects.length() == 0) {
		err = errNoSingleRecord
	}
	return suspects.from, err
}

// findAny is findFirst for any bad record. It looks first where the mapper had stopped reading.
func findAny(t trials, suspects span) (int64, error) {
	for bytes := int64(nearBytes); suspects.length() > 1; bytes *= nearGrowth {
		near, err := t.lastBytes(suspects, bytes)
		if err != nil {
			return 0, err
		}
		if near.length() > suspects.length()/2 {
			break
		}
		read, fails, err := t.try(near)
		if err != nil {
			return 0, err
		} else if fails {
			return findFirst(t, read)
		}
		suspects.to = near.from
	}
	return findFirst(t, suspects)
}

// findEach calls found for each bad record in order, right after its trial alone, until found fails.
//
// After a bad record it tries as many records as lay before that one, and twice as many each time that they pass.
// Trying all the rest instead would make a mapper that reads its whole input before it fails do so once for each.
func findEach(t trials, rest span, found func(index int64) error) error {
	afterLast := rest.from
	for stride := rest.length(); rest.length() > 0; {
		next := span{rest.from, min(rest.from+stride, rest.to)}
		read, fails, err := t.try(next)
		if err != nil {
			return err
		} else if !fails {
			rest.from, stride = next.to, 2*stride
			continue
		}
		bad, err := findFirst(t, read)
		if err == nil {
			err = found(bad)
		}
		if err != nil {
			return err
		}
		rest.from, stride, afterLast = bad+1, bad+1-afterLast, bad+1
	}
	return nil
}
