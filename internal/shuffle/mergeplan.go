package shuffle

// Planning merges
//
// Every reducer reads a part of every map's file. With 100,000 maps of 128 MB and 2,000 reducers that is 200 million
// reads of 64 KB, and opening a file costs a shared file system about as much as reading a megabyte. So small files
// are merged into large ones first, which costs one more pass over their bytes and divides the reads by up to
// MergeBlock. (Riffle, EuroSys 2018, has the idea.)
//
// A merge takes only neighbours in input order, so the merged file can stand in their place and a key's values keep
// their order. To know when neighbours are ready, the maps are divided into blocks of MergeBlock, the blocks into larger
// blocks of MergeBlock, and so on up to one that holds all. With blocks of 4:
//
//	maps      0 1 2 3   4 5 6 7   8 9
//	level 1   [  A  ]   [  B  ]   [C]
//	level 2   [          D          ]
//
// When maps 0 to 3 have finished, the merges within A are planned, and they run while later maps do. When those have
// ended, A is finished. When A, B and C are, the merges within D are planned, over whatever files they have left.
// Mostly there are none, as those files are large by now. But if the maps' output is tiny, merging goes on level by
// level until few files are left, and the job's opens grow with maps plus reducers.
//
// Within a block, the files are cut into groups of about equal size, each just large enough for reducers to read
// readTarget from it. A group is merged if that is worth a pass: see worthMerging.
//
// If a file is lost, the blocks of its maps are unfinished again, and are planned anew when those have run.
const (
	// MergeBlock is how many maps' files one merge can take. They are neighbours in input order.
	MergeBlock = 128

	// smallRead is the size below which a read costs more for its opening than for its bytes.
	smallRead = 1 << 20
	// readTarget is what a reducer should read from one merged file. Near the end of the maps, when workers
	// are idle and the reducers wait, it is lateReadTarget, which makes more merges and shorter ones.
	readTarget, lateReadTarget = 8 << 20, 2 << 20
	// maxMergeBytes is the size at which a group ends whatever the reads, as it must fit a worker's local disk.
	maxMergeBytes = 16 << 30

	// A merge must take at least so many files and save so many reads, or it would only delay the reducers.
	minMergeInputs, minReadsSaved = 8, 100
)

// Merge is the plan to merge some files into one. Report its end with Catalog.EndMerge.
type Merge struct {
	Inputs []Ref // in input order
	block  *block
}

// block is a range of maps whose merges are planned together.
type block struct {
	from, to int // ranks
	parent   *block
	waiting  int  // its unfinished parts: maps or smaller blocks, and merges
	planned  bool // its merges have been planned since its maps or smaller blocks last finished
}

func (b *block) finished() bool { return b.planned && b.waiting == 0 }

// MergeFiles makes the Catalog plan merges for a job of so many maps, whose output is all in files. Call it before Add.
func (c *Catalog) MergeFiles(maps int) {
	c.finished, c.outputs = make([]bool, maps), make([]*output, maps)
	for from := 0; from < maps; from += MergeBlock {
		to := min(from+MergeBlock, maps)
		c.leaves = append(c.leaves, &block{from: from, to: to, waiting: to - from})
	}
	for level := c.leaves; len(level) > 1; {
		var above []*block
		for i, b := range level {
			if i%MergeBlock == 0 {
				above = append(above, &block{from: b.from})
			}
			b.parent = above[len(above)-1]
			b.parent.to = b.to
			b.parent.waiting++
		}
		level = above
	}
}

func (c *Catalog) leafOf(rank int) *block {
	if c.leaves == nil {
		return nil
	}
	return c.leaves[rank/MergeBlock]
}

func (c *Catalog) partFinished(b *block) {
	if b == nil {
		return
	}
	switch b.waiting--; {
	case b.finished():
		c.partFinished(b.parent)
	case b.waiting == 0:
		c.ready = append(c.ready, b)
	}
}

func (c *Catalog) partReopened(b *block) {
	if b == nil {
		return
	}
	if b.finished() {
		c.partReopened(b.parent)
	}
	b.waiting++
	b.planned = false
}

// PlanMerges returns the merges that have become possible since the last call. late says that no map waits to start.
// Once all maps have finished, all merges have ended and this returns none, the reducers can start.
func (c *Catalog) PlanMerges(late bool) []Merge {
	groupBytes := int64(c.parts) * readTarget
	if late {
		groupBytes = int64(c.parts) * lateReadTarget
	}
	var merges []Merge
	for len(c.ready) > 0 {
		b := c.ready[0]
		if c.ready = c.ready[1:]; b.waiting > 0 || b.planned { // it has lost a file since
			continue
		}
		b.planned = true
		for _, group := range groups(c.outputs[b.from:b.to], min(groupBytes, maxMergeBytes)) {
			if !c.worthMerging(group) {
				continue
			}
			merge := Merge{block: b}
			for _, o := range group {
				o.reserved, merge.Inputs = true, append(merge.Inputs, o.ref)
			}
			merges = append(merges, merge)
			b.waiting++
		}
		if b.finished() {
			c.partFinished(b.parent)
		}
	}
	return merges
}

// groups cuts outputs into runs of neighbours with about limit bytes each, and leaves out those that are reserved or
// that large alone. The limit is adjusted to divide the total evenly, so that no small remainder is left.
func groups(outputs []*output, limit int64) (all [][]*output) {
	takes := func(o *output) bool { return !o.reserved && o.ref.Size < limit }
	var total, size int64
	for _, o := range outputs {
		if o != nil && takes(o) {
			total += o.ref.Size
		}
	}
	even := total / max((total+limit/2)/limit, 1)
	var group []*output
	for _, o := range outputs {
		if o == nil {
			continue
		}
		if takes(o) {
			group, size = append(group, o), size+o.ref.Size
		}
		if !takes(o) || size >= even {
			all, group, size = append(all, group), nil, 0
		}
	}
	return append(all, group)
}

// worthMerging reports whether the reducers' reads from a group are small, and a merge would save enough of them.
func (c *Catalog) worthMerging(group []*output) bool {
	var size int64
	for _, o := range group {
		size += o.ref.Size
	}
	readsBefore := len(group) * c.parts
	readsAfter := len(group) + c.parts
	// With three reducers or fewer, the files are opened little less often than before.
	return len(group) >= minMergeInputs && size/int64(readsBefore) < smallRead && readsBefore >= 3*readsAfter && readsBefore-readsAfter >= minReadsSaved
}

// EndMerge records that a merge is over, after Replace if it has succeeded. If it has not, the inputs stay as they are,
// and will be part of another merge only if retry is set.
func (c *Catalog) EndMerge(m Merge, retry bool) {
	for _, input := range m.Inputs {
		if o := c.find(input); o != nil && retry {
			o.reserved = false
		}
	}
	c.partFinished(m.block)
}
