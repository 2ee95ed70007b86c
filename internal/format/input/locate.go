package input

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gostream/gostream/internal/fsys"
)

// worthAListing is how many input files a folder must hold for all of its files to be located at once.
// The folder may have many more that are not input.
const worthAListing = 16

// locate notes in each split the hosts that store its first block. It asks at most once for each file.
func locate(ctx context.Context, fs fsys.FS, splits []Split, overlap fsys.Overlap) error {
	locator, ok := fs.(fsys.Locator)
	if !ok {
		return nil
	}
	startingIn := map[fsys.Path][]*Split{}
	for i := range splits {
		if first := splits[i].Pieces[0]; !first.Streamed {
			startingIn[first.Path] = append(startingIn[first.Path], &splits[i])
		}
	}
	if folders, ok := fs.(fsys.FolderLocator); ok {
		locateByFolder(ctx, folders, startingIn)
	}
	groups := slices.Collect(maps.Values(startingIn))
	return overlap.Each(len(groups), func(i int) error {
		file := groups[i][0].Pieces[0]
		blocks, err := locator.Blocks(ctx, fsys.Info{Path: file.Path, Size: file.FileSize, ModTime: file.ModTime})
		noteHosts(groups[i], blocks)
		return err
	})
}

// locateByFolder takes the files that it has located out of startingIn. A folder that cannot be listed so leaves
// its files to be asked about one by one, which also brings any real error to light.
func locateByFolder(ctx context.Context, folders fsys.FolderLocator, startingIn map[fsys.Path][]*Split) {
	filesIn := map[fsys.Path]int{}
	for file := range startingIn {
		filesIn[file.Dir()]++
	}
	for dir, files := range filesIn {
		if files >= worthAListing {
			folders.BlocksIn(ctx, dir, func(name string, blocks []fsys.Block) {
				noteHosts(startingIn[dir.Join(name)], blocks)
				delete(startingIn, dir.Join(name))
			})
		}
	}
}

// noteHosts takes the blocks of the file in which the splits start.
func noteHosts(splits []*Split, blocks []fsys.Block) {
	for _, split := range splits {
		block, _ := slices.BinarySearchFunc(blocks, split.Pieces[0].Start, func(b fsys.Block, offset int64) int {
			return cmp.Compare(b.Offset+b.Length-1, offset)
		})
		if block < len(blocks) {
			split.Hosts = blocks[block].Hosts
		}
	}
}
