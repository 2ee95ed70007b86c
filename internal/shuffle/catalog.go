package shuffle

import (
	"slices"

	"github.com/gostream/gostream/internal/fsys"
)

// maxIndexMemory bounds the indexes that a Catalog keeps. Half of it is saved for merged files, which stay to the end.
// For a file whose index did not fit, a reader opens the file once more, to read the index there.
const maxIndexMemory = 256 << 20

// Catalog is the coordinator's record of where the output of each map is. It tells reducers where their bytes are,
// and plans the merges of small files (see mergeplan.go). It does no I/O, and is not safe for concurrent use.
//
// It knows a map by its rank: its place in the input, from 0. That is the order of a key's values.
type Catalog struct {
	parts   int
	sampled bool

	finished    []bool       // by rank
	outputs     []*output    // the files, by the rank of their first map; nil at the other ranks
	held        []heldOutput // by rank, the outputs that are in no file; shorter if the last maps have none
	byFile      map[fsys.Path]*output
	indexMemory int
	inOrder     []Ref // what Inputs last found in outputs; nil after a change

	leaves []*block // none if files are not merged
	ready  []*block // those whose parts have all finished since PlanMerges last ran
}

// output is the records of one map, or a file into which those of several were merged.
type output struct {
	ref      Ref
	ranks    []int // of the maps that it holds, rising
	reserved bool  // a merge or the reducers have been given it, so no other merge may take it
}

// heldOutput is all that a Ref says of an output in the process that made it. A job may have a million.
type heldOutput struct {
	task, try int32
	records   int64
}

// NewCatalog returns an empty Catalog for a shuffle into so many parts, which is Sampled or not.
func NewCatalog(parts int, sampled bool) *Catalog {
	return &Catalog{parts: parts, sampled: sampled, byFile: map[fsys.Path]*output{}}
}

// Add records that a map has finished. ref is zero for one that has no records or is left out of the job.
func (c *Catalog) Add(rank int, ref Ref) {
	for len(c.finished) <= rank {
		c.finished, c.outputs = append(c.finished, false), append(c.outputs, nil)
	}
	c.finished[rank] = true
	switch {
	case ref.Records == 0:
	case ref.File.IsZero():
		c.held = append(c.held, make([]heldOutput, max(rank+1-len(c.held), 0))...)
		c.held[rank], c.inOrder = heldOutput{int32(ref.Task), int32(ref.Try), ref.Records}, nil
	default:
		c.insert(ref, []int{rank}, maxIndexMemory/2)
	}
	c.partFinished(c.leafOf(rank))
}

func (c *Catalog) insert(ref Ref, ranks []int, indexLimit int) {
	if c.indexMemory+len(ref.Index) > indexLimit {
		ref.Index = nil
	}
	c.indexMemory += len(ref.Index)
	o := &output{ref: ref, ranks: ranks}
	c.outputs[ranks[0]], c.byFile[ref.File], c.inOrder = o, o, nil
}

func (c *Catalog) remove(o *output) {
	c.indexMemory -= len(o.ref.Index)
	c.outputs[o.ranks[0]], c.inOrder = nil, nil
	delete(c.byFile, o.ref.File)
}

// find returns nil for a file that has since been lost or merged.
func (c *Catalog) find(ref Ref) *output {
	if o := c.byFile[ref.File]; o != nil && o.ref.Try == ref.Try {
		return o
	}
	return nil
}

// Lose forgets a file, and returns the ranks of the maps that must run again. There are none if it is no longer in use.
func (c *Catalog) Lose(ref Ref) []int {
	o := c.find(ref)
	if o == nil {
		return nil
	}
	c.remove(o)
	for _, rank := range o.ranks {
		c.finished[rank] = false
		c.partReopened(c.leafOf(rank))
	}
	return o.ranks
}

// Replace puts a merged file in the place of its inputs. It refuses unless they are all in use, and
// follow one another with no other records and no unfinished map between them.
func (c *Catalog) Replace(inputs []Ref, merged Ref) bool {
	var ranks []int
	for _, input := range inputs {
		o := c.find(input)
		if o == nil {
			return false
		}
		if len(ranks) > 0 {
			from, to := ranks[len(ranks)-1]+1, o.ranks[0]
			if from > to || slices.Contains(c.finished[from:to], false) || slices.ContainsFunc(c.outputs[from:to], func(o *output) bool { return o != nil }) {
				return false
			}
		}
		ranks = append(ranks, o.ranks...)
	}
	for _, input := range inputs {
		c.remove(c.find(input))
	}
	c.insert(merged, ranks, maxIndexMemory)
	return true
}

// Inputs returns what a reducer must open, in input order. Where a file's index is known, its Ref names the
// bytes of the share, and it is left out if there are none. The caller must not change the result.
func (c *Catalog) Inputs(share Share) []Ref {
	if c.inOrder == nil {
		c.inOrder = make([]Ref, 0, len(c.outputs))
		for rank, o := range c.outputs {
			if o != nil {
				o.reserved, c.inOrder = true, append(c.inOrder, o.ref)
			} else if rank < len(c.held) && c.held[rank].records > 0 {
				h := c.held[rank]
				c.inOrder = append(c.inOrder, Ref{Task: int(h.task), Try: int(h.try), Records: h.records})
			}
		}
	}
	if c.indexMemory == 0 {
		return c.inOrder
	}
	refs := make([]Ref, 0, len(c.inOrder))
	for _, ref := range c.inOrder {
		if ref.Index != nil {
			ref.Share, ref.Index = index(ref.Index).locate(share, c.sampled), nil
			if ref.Share.Length == 0 {
				continue
			}
		}
		refs = append(refs, ref)
	}
	return refs
}
