package props

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// The properties that list shipped files hold items of the form URI or URI#name, separated by commas.

// SplitCacheURI returns an item's location and the name that follows its #, if any. Percent escapes are
// undone in a URI, and left alone in a plain path.
func SplitCacheURI(item string) (location, name string) {
	location = item
	if mark := strings.LastIndexByte(item, '#'); mark >= 0 && !strings.Contains(item[mark:], "/") {
		location, name = item[:mark], item[mark+1:]
	}
	if HasScheme(location) {
		location, name = unescape(location), unescape(name)
	}
	return location, name
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// HasScheme reports whether location starts like file:/ or hdfs://.
func HasScheme(location string) bool {
	scheme, _, found := strings.Cut(location, ":/")
	return found && scheme != "" && !strings.Contains(scheme, "/")
}

// JoinCacheURI is the inverse of SplitCacheURI for a location that is a URI.
func JoinCacheURI(uri, name string) string {
	escape := strings.NewReplacer("%", "%25", ",", "%2C", "#", "%23", "$", "%24").Replace
	if name == "" {
		return escape(uri)
	}
	return escape(uri) + "#" + escape(name)
}

// LocalCacheURI returns the item for a local file, which must exist.
func LocalCacheURI(path, name string) (string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	} else if err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(path)
	return JoinCacheURI("file:"+absolute, name), err
}

// QualifyCacheURI turns an item that has no scheme into that of a local file. Other items stay as they are.
func QualifyCacheURI(item string) (string, error) {
	if HasScheme(item) {
		return item, nil
	}
	if _, err := os.Stat(item); err == nil { // Any # is part of the file's own name.
		return LocalCacheURI(item, "")
	}
	return LocalCacheURI(SplitCacheURI(item))
}
