package s3

import (
	"strings"

	"github.com/gostream/gostream/internal/fsys"
)

// A key may be any text, but a path has no element that is empty, "." or "..". So that a listing leaves out no
// object, such an element gets a name: the key in//x is the path /in/+empty+/x.
var (
	nameOfElement = map[string]string{"": "+empty+", ".": "+dot+", "..": "+dotdot+"}
	elementOfName = map[string]string{"+empty+": "", "+dot+": ".", "+dotdot+": ".."}
)

// oldFolderSuffix ends the empty objects by which EMR and Hadoop's old S3 client mark a folder.
const oldFolderSuffix = "_$folder$"

// key returns the key of the object that p names.
func key(p fsys.Path) string {
	names := strings.Split(p.Path[1:], "/")
	for i, name := range names {
		if element, special := elementOfName[name]; special {
			names[i] = element
		}
	}
	return strings.Join(names, "/")
}

// folderKey returns what the keys below p start with.
func folderKey(p fsys.Path) string {
	if p.IsRoot() {
		return ""
	}
	return key(p) + "/"
}

// entryName returns the name of an entry in the listing of the folder p. It is empty for p's own marker.
func entryName(p fsys.Path, entryKey string) (name string, isFolder bool) {
	rest := strings.TrimPrefix(entryKey, folderKey(p))
	name, isFolder = strings.CutSuffix(rest, "/")
	if special, isSpecial := nameOfElement[name]; isSpecial && rest != "" {
		name = special
	}
	return name, isFolder
}
