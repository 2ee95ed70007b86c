package plan

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
)

// maxScriptBytes is how much of a text file is searched for the names of properties.
const maxScriptBytes = 1 << 20

// WatchedFile is a file as it was when the job was planned.
type WatchedFile struct {
	Path    fsys.Path
	Version fsys.Version
}

// AfterShipping returns the Cache for the tasks. Call it once the shipped files have been copied:
// those need to be as they were planned only now, as the tasks read the copies.
func (c *Cache) AfterShipping(ctx context.Context, files fsys.FS) *Cache {
	if c == nil {
		return nil
	}
	after := *c
	after.Shipped, after.ChangedInShipping = nil, c.firstChanged(ctx, files, c.Shipped, false)
	return &after
}

// ChangedFile returns a file of the recipes that has changed since the job was planned, or "".
// A map that ends after such a change may have read either content, and must not be kept.
func (c *Cache) ChangedFile(ctx context.Context, files fsys.FS, onNode bool) string {
	return cmp.Or(c.ChangedInShipping, c.firstChanged(ctx, files, c.Watched, onNode))
}

// firstChanged allows for a cluster's node, where a local path may lead to no file, or to the node's own copy of
// a program. There a file counts as changed only if it was written after the job was planned.
func (c *Cache) firstChanged(ctx context.Context, files fsys.FS, among []WatchedFile, onNode bool) string {
	const maxClockSkew = time.Minute
	for _, watched := range among {
		info, err := files.Stat(ctx, watched.Path)
		isNodesOwn := onNode && watched.Path.IsLocal() && (err != nil || info.Version.Changed < c.Planned.Add(-maxClockSkew).UnixNano())
		if !isNodesOwn && (err != nil || info.Version != watched.Version) {
			return watched.Path.String()
		}
	}
	return ""
}

// dependencies gathers the files that a mapper depends on, and the properties that it mentions.
type dependencies struct {
	*builder
	files     map[string]dependency // by the name that stands for the file in the recipe
	spellings map[string][][]byte   // of each property that has not been mentioned yet
	mentioned map[string]bool
}

type dependency struct {
	fsys.Info
	origin origin
}

// origin is why a file counts.
type origin uint8

const (
	namedByWord origin = iota // perhaps by chance, so it need not be readable
	namedByUser
	shippedFile
)

// newDependencies returns an empty set that looks out for some properties.
func newDependencies(b *builder, properties []string) *dependencies {
	d := &dependencies{builder: b, files: map[string]dependency{}, spellings: map[string][][]byte{}, mentioned: map[string]bool{}}
	for _, property := range properties {
		for _, name := range append(props.OldNames(property), property) {
			d.spellings[property] = append(d.spellings[property], []byte(name), []byte(variableName(name)))
		}
	}
	return d
}

func (d *dependencies) noteMentions(text []byte) {
	for property, spellings := range d.spellings {
		if slices.ContainsFunc(spellings, func(name []byte) bool { return bytes.Contains(text, name) }) {
			d.mentioned[property] = true
			delete(d.spellings, property)
		}
	}
}

// addNamedBy adds the plain files that the words of some commands name, in the launch folder or on PATH.
// It returns the name by which a person would know the first command: its script, or else its program.
func (d *dependencies) addNamedBy(ctx context.Context, commands string, getenv func(string) string) (program string) {
	add := func(name string, file fsys.Path) bool {
		info, err := d.builder.files.Stat(ctx, file)
		if err != nil || !info.Mode.IsRegular() || strings.HasPrefix(file.Path, "/dev/") { // /dev/stderr may lead to a log
			return false
		}
		d.files[name] = dependency{info, namedByWord}
		return true
	}
	var scripts, programs []string
	searched := d.commandPath()
	for _, word := range cmdline.PossibleFiles(commands, getenv) {
		isShipped := slices.ContainsFunc(d.job.Shipped, func(entry dcache.Entry) bool { return entry.Name == path.Clean(word) })
		if isVisible := !d.job.Isolate || filepath.IsAbs(word); isVisible && add("word "+word, d.inLaunchDir(word)) || isShipped {
			scripts = append(scripts, word)
		}
		if !strings.Contains(word, "/") && slices.ContainsFunc(searched, func(dir string) bool {
			file := d.inLaunchDir(filepath.Join(dir, word))
			info, isFile := plainFile(file.Path)
			return isFile && info.Mode()&0o111 != 0 && add("program "+word, file)
		}) {
			programs = append(programs, word)
		}
	}
	if len(scripts) == 0 {
		scripts = programs
	}
	if len(scripts) == 0 {
		return ""
	}
	place := func(word string) int { return strings.Index(commands+word, word) }
	return path.Base(slices.MinFunc(scripts, func(a, b string) int { return place(a) - place(b) }))
}

// addShippedAnd adds all that the job ships, and some more files and folders.
func (d *dependencies) addShippedAnd(ctx context.Context, paths []fsys.Path) {
	add := func(name string, source fsys.Path, why origin) {
		info, err := d.builder.files.Stat(ctx, source)
		if errors.Is(err, fs.ErrNotExist) {
			d.fail("the mapper depends on %s: %w", source, fs.ErrNotExist)
		} else if err != nil {
			d.check(err)
		} else if !info.IsDir && !info.Mode.IsRegular() {
			d.fail("the mapper depends on %s, which is neither a plain file nor a folder", source)
		} else {
			d.addTree(ctx, name, info, why)
		}
	}
	for _, entry := range d.job.Shipped { // Where they come from does not show to the mapper.
		add(either(entry.Archive, "archive ", "shipped ")+entry.Name, pathOf(entry.Source), shippedFile)
	}
	for _, source := range paths {
		add("depends "+source.String(), source, namedByUser)
	}
}

// addTree leaves out the folders that running the job changes.
func (d *dependencies) addTree(ctx context.Context, name string, info fsys.Info, why origin) {
	switch base := info.Path.Base(); {
	case d.err != nil:
	case info.Mode.IsRegular():
		d.files[name] = dependency{info, why}
	case info.IsDir && base != "__pycache__" && base != mapcache.RootName && info.Path != d.job.Commit.Output:
		children, err := d.builder.files.List(ctx, info.Path)
		d.check(err)
		for _, child := range children {
			d.addTree(ctx, name+"/"+child.Path.Base(), child, why)
		}
	}
}

// contents reads the files, and returns the digest of each. It has c watch them.
func (d *dependencies) contents(ctx context.Context, c *Cache) map[string]mapcache.Digest {
	var versions []fsys.Version
	for _, file := range d.files {
		versions = append(versions, file.Version)
	}
	d.check(fsys.AwaitNextTick(ctx, versions))
	digests := map[string]mapcache.Digest{}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if d.err != nil {
			break
		}
		file := d.files[name]
		digest, err := d.read(ctx, file.Info)
		if err != nil && file.origin == namedByWord {
			digest, err = mapcache.DigestOf(file.Version), nil
		}
		d.check(err)
		list := &c.Watched
		if file.origin == shippedFile {
			list = &c.Shipped
		}
		digests[name], *list = digest, append(*list, WatchedFile{file.Path, file.Version})
	}
	return digests
}

// read returns the digest of a file, and notes what it mentions if it is a script of the user's.
func (d *dependencies) read(ctx context.Context, file fsys.Info) (mapcache.Digest, error) {
	content, err := d.builder.files.Open(ctx, file.Path, 0)
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	head, err := io.ReadAll(io.TeeReader(io.LimitReader(content, min(file.Size, maxScriptBytes)), hash))
	for rest := file.Size - int64(len(head)); rest > 0 && err == nil; rest -= maxScriptBytes {
		if err = context.Cause(ctx); err == nil {
			_, err = io.Copy(hash, io.LimitReader(content, min(rest, maxScriptBytes)))
		}
	}
	// A library such as mrjob lists all of Hadoop's properties, and reads none of them unasked.
	isLibrary := strings.Contains(file.Path.Path, "/site-packages/") || strings.Contains(file.Path.Path, "/node_modules/")
	if !isLibrary && !bytes.Contains(head, []byte{0}) {
		d.noteMentions(head)
	}
	return mapcache.DigestOf(string(hash.Sum(nil))), err
}
