package input

// Under Config.Stable a job keeps its maps' output, and a later job can use a map only if it has the very same split.
// So no cut may depend on the input's total size or on the number of slots. A file is cut by its own size alone,
// and small files are joined by a rule that looks only at their neighbours.
//
// Each file draws a number from its name. A file starts a split if its number is lower than those of the three files
// on either side of it:
//
//	file     a  b  c  d  e  f  g  h  i  j  k
//	number  41 77 12 90 58 33 86 64 20 95 71
//	split   [a  b][c  d  e  f  g  h][i  j  k]
//
// That gives splits of 7 files on average, and seldom more than 15. Whatever happens to one file can move only the
// cuts within three files of it. Among tiny files the reach is longer, so that fewer mappers are started,
// and among larger ones it is shorter.
//
// A few files would make too few splits that way, so they are not joined, and very few are cut more finely.
// An input that grows past either of those two counts has its small files mapped anew, once.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"time"

	"github.com/gostream/gostream/internal/fsys"
)

const (
	veryFewFiles = 8  // up to so many, each is cut for stableSlots
	fewFiles     = 64 // up to so many, none is joined to another
	// stableSlots stands in for the number of slots.
	stableSlots = 8
	// smallestStablePiece is what a slow mapper is taken to need a while for.
	smallestStablePiece = 512

	// A file is compared with usualReach neighbours on each side. It goes on up to longestReach while they
	// hold less than tinyBytes, and stops early once they hold loneBytes. A file of that size stands alone.
	usualReach, longestReach = 3, 8
	tinyBytes, loneBytes     = 64 << 10, 4 << 20
)

// MakeStable sets c.Stable, and takes the number of slots out of c.
func (c *Config) MakeStable() {
	c.Stable = true
	if c.Cat != nil {
		c.Cat.Stable, c.Cat.Slots = true, stableSlots
	}
}

// awaitNextTick makes sure that what is read of the files from now on is what their Versions stand for.
func awaitNextTick[F interface{ version() fsys.Version }](ctx context.Context, files []F) error {
	versions := make([]fsys.Version, len(files))
	for i, f := range files {
		versions[i] = f.version()
	}
	return fsys.AwaitNextTick(ctx, versions)
}

func (f file) version() fsys.Version { return f.Version }

// neighbour is a file as the rule for joining sees it.
type neighbour struct {
	// The number comes from the end of the path, so that it stays when a folder is reached by another way.
	// The whole path breaks a tie.
	number uint64
	path   string
	bytes  int64
}

func neighbourOf(p fsys.Path, bytes int64) neighbour {
	digest := sha256.Sum256([]byte(p.Dir().Base() + "/" + p.Base()))
	return neighbour{binary.BigEndian.Uint64(digest[:]), p.Path, bytes}
}

func (n neighbour) isBelow(other neighbour) bool {
	if n.number != other.number {
		return n.number < other.number
	}
	a, b := sha256.Sum256([]byte(n.path)), sha256.Sum256([]byte(other.path))
	return string(a[:]) < string(b[:])
}

// startsStableSplit reports whether files[i] is not joined to the file before it.
func startsStableSplit(files []neighbour, i int) bool {
	if len(files) <= fewFiles || i == 0 || max(files[i-1].bytes, files[i].bytes) >= loneBytes {
		return true
	}
	for _, step := range []int{-1, 1} {
		var bytes int64
		for reach, j := 1, i+step; j >= 0 && j < len(files); reach, j = reach+1, j+step {
			if reach > longestReach || reach > usualReach && bytes >= tinyBytes || bytes >= loneBytes {
				break
			}
			if files[j].isBelow(files[i]) {
				return false
			}
			bytes += files[j].bytes
		}
	}
	return true
}

// stablePieces returns into how many pieces to cut one of so many files. Both the number and the size of
// the pieces grow with the root of the file's size: 16 MiB make 4 pieces, and 1 GiB makes 32.
func stablePieces(bytes int64, files int) int64 {
	const unit = 1 << 20
	pieces := max(int64(math.Sqrt(float64(bytes)/unit)), min(bytes/largestClusterPiece, mostPieces), 1)
	if files <= veryFewFiles {
		pieces = max(pieces, min(bytes/smallestStablePiece, stableSlots))
	}
	return pieces
}

// placeStableCuts is placeCuts under Config.Stable.
func (p *catPlanner) placeStableCuts(files []*catFile) {
	neighbours := make([]neighbour, len(files))
	for i, f := range files {
		neighbours[i] = neighbourOf(f.Path, f.weight())
	}
	for i, f := range files {
		f.startsSplit = startsStableSplit(neighbours, i)
		pieces := stablePieces(f.weight(), len(files))
		for cut := int64(1); cut < pieces; cut++ {
			f.wanted = append(f.wanted, float64(cut)/float64(pieces))
		}
	}
	p.streamsPacked = len(files) <= veryFewFiles
}

// cutStably gives the files of the streaming flags to k under Config.Stable. Hadoop divides the total size by
// mapreduce.job.maps. Here each file's own size is, if there are very few, and else the setting is ignored.
func (k *cutter) cutStably(ctx context.Context, files []file) error {
	if err := awaitNextTick(ctx, files); err != nil {
		return err
	}
	k.config.MaxSplit = cmp.Or(k.config.MaxSplit, math.MaxInt64)
	neighbours := make([]neighbour, len(files))
	for i, f := range files {
		neighbours[i] = neighbourOf(f.Path, f.Size)
	}
	for i, f := range files {
		if k.goal = math.MaxInt64; len(files) <= veryFewFiles && len(files) < k.config.Maps {
			k.goal = f.Size / int64(k.config.Maps)
		}
		if len(files) > fewFiles && startsStableSplit(neighbours, i) {
			k.filled = k.config.MaxSplit // so that a format which joins files starts a new split
		}
		if err := k.config.format().cut(ctx, k, f); err != nil {
			return err
		}
	}
	return nil
}

// Identity returns the part of a split that decides what its mapper gets. It reports false if nothing proves
// that a later job would read the same bytes, as with standard input and pipes.
func (c Config) Identity(s Split) (Split, bool) {
	pieces := make([]Piece, len(s.Pieces))
	for i, p := range s.Pieces {
		if p.Version.IsZero() || p.Path == c.StoredStdin {
			return Split{}, false
		}
		p.FileSize, p.ModTime, p.held = 0, time.Time{}, nil // Version says it better
		pieces[i] = p
	}
	s.Pieces, s.Order, s.Hosts, s.Warnings = pieces, 0, nil, nil
	return s, true
}

// Reading returns the part of c that decides how a split is read, and not where the input is or how it is cut.
func (c Config) Reading() Config {
	c.Paths, c.Stdin, c.StoredStdin, c.Recursive, c.IgnoreSubdirs = nil, false, fsys.Path{}, false, false
	c.Maps, c.MinSplit, c.MaxSplit, c.StdinBlockSize, c.CountLines = 0, 0, 0, 0, false
	if c.Cat != nil {
		c.Cat = new(*c.Cat)
		c.Cat.Inputs, c.Cat.Limit, c.Cat.Slots, c.Cat.Maps, c.Cat.Memory, c.Cat.Sorted = nil, 0, 0, 0, 0, false
	}
	return c
}

// IsAsListed reports whether a split's files still have the Versions that they were listed with.
func IsAsListed(ctx context.Context, fs fsys.FS, s Split) bool {
	for _, p := range s.Pieces {
		info, err := fs.Stat(ctx, p.Path)
		if err != nil || info.Version != p.Version {
			return false
		}
		if info.Size == 0 && p.Path.IsLocal() { // The files of /proc claim to be empty whatever they hold.
			if data, err := fsys.ReadFile(ctx, fs, p.Path); err != nil || len(data) > 0 {
				return false
			}
		}
	}
	return true
}
