package plan

import (
	"fmt"
	"math"
	"strings"

	"github.com/gostream/gostream/internal/format/input"
)

const trailingLegs = "mapred.outputformat.numOfTrailingLegs"

// namePartsAfterInput reads the setting by which MultipleTextOutputFormat names a map's part
// after the last elements, or legs, of its input file's path.
func (b *builder) namePartsAfterInput(isMultipleText bool) {
	planned, legs := b.job, b.limit(trailingLegs)
	switch {
	case legs == 0:
	case !isMultipleText || planned.Reduces > 0:
		b.warn("%s has no effect: it needs -outputformat %s and no reducers", trailingLegs, multipleText)
	default:
		planned.TrailingLegs = legs
		planned.Input.MinSplit = math.MaxInt64 // On Hadoop, the parts of one file's splits overwrite each other.
	}
}

// PartName returns the name that a map's part takes from its input, or "" if it has the usual part-NNNNN.
func (j *Job) PartName(split input.Split) string {
	if j.TrailingLegs == 0 || j.Input.Stdin || j.Commit.Stdout || len(split.Pieces) == 0 {
		return ""
	}
	legs := strings.Split(strings.TrimPrefix(split.Pieces[0].Path.Path, "/"), "/")
	return strings.Join(legs[max(len(legs)-j.TrailingLegs, 0):], "/")
}

// CheckPartNames refuses splits whose parts would overwrite each other.
func (j *Job) CheckPartNames(splits []input.Split) error {
	taken := map[string]input.Piece{}
	for _, split := range splits {
		name := j.PartName(split)
		if name == "" {
			continue
		}
		if other, ok := taken[name]; ok {
			return fmt.Errorf("the maps of %s and %s would both write %s, and one's records would be lost: raise %s, or leave it out", other.Path, split.Pieces[0].Path, name, trailingLegs)
		}
		taken[name] = split.Pieces[0]
	}
	return nil
}
