package dcache

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	maxMembers    = 1_000_000
	maxLinkLength = 4096
)

// IsArchive reports whether name ends in .zip, .jar, .tar, .tgz or .tar.gz, in any letter case.
func IsArchive(name string) bool {
	return isZip(name) || hasSuffix(name, ".tar", ".tgz", ".tar.gz")
}

func isZip(name string) bool {
	return hasSuffix(name, ".zip", ".jar")
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(strings.ToLower(name), s) })
}

// A member is one entry of an archive.
type member struct {
	name     string
	kind     byte // a tar type flag
	size     int64
	target   string // of a link
	modified time.Time
}

// An unpacker writes one archive's members through an os.Root, which lets no write leave the folder.
type unpacker struct {
	*fetcher
	root     *os.Root
	members  int
	symlinks []string
}

func (f *fetcher) unpack(ctx context.Context, source, target string) error {
	if err := os.Mkdir(target, folderMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer root.Close()
	in, err := f.store.Open(ctx, source)
	if err != nil {
		return err
	}
	defer in.Close()
	u := unpacker{fetcher: f, root: root}
	if isZip(source) {
		err = u.unzip(ctx, in)
	} else {
		err = u.untar(ctx, in)
	}
	if err != nil {
		return err
	}
	return u.checkSymlinks()
}

func (u *unpacker) untar(ctx context.Context, in io.Reader) error {
	buffered := bufio.NewReaderSize(in, 256<<10)
	in = buffered
	if startsGzip(buffered) {
		in = &gzipStreams{source: buffered}
	}
	for archive := tar.NewReader(in); ; {
		h, err := archive.Next()
		if err == io.EOF {
			// gzip's checksum follows the padding at the end.
			_, err := io.Copy(io.Discard, io.LimitReader(in, 16<<20))
			return err
		}
		if err != nil {
			return fmt.Errorf("not a whole tar archive: %w", err)
		}
		if err := u.add(ctx, member{h.Name, h.Typeflag, h.Size, h.Linkname, h.ModTime}, archive); err != nil {
			return err
		}
	}
}

func startsGzip(in *bufio.Reader) bool {
	magic, _ := in.Peek(2)
	return string(magic) == "\x1f\x8b"
}

// gzipStreams decompresses gzip streams that follow each other. It passes over padding after the last,
// such as the zeros that macOS's tar adds when it writes to a pipe.
type gzipStreams struct {
	source   *bufio.Reader
	stream   gzip.Reader
	inStream bool
}

func (g *gzipStreams) Read(p []byte) (int, error) {
	if !g.inStream {
		if !startsGzip(g.source) {
			return 0, g.skipPadding()
		}
		if err := g.stream.Reset(g.source); err != nil {
			return 0, err
		}
		g.stream.Multistream(false)
	}
	n, err := g.stream.Read(p)
	if g.inStream = err != io.EOF; !g.inStream {
		err = nil
	}
	return n, err
}

// skipPadding returns io.EOF if nothing but zeros and line ends is left.
func (g *gzipStreams) skipPadding() error {
	for {
		if b, err := g.source.ReadByte(); err != nil {
			return err
		} else if b != 0 && b != '\n' && b != '\r' {
			return gzip.ErrHeader
		}
	}
}

func (u *unpacker) unzip(ctx context.Context, in io.Reader) error {
	file, ok := in.(*os.File)
	if !ok { // A zip file is read from its end.
		spool, err := os.CreateTemp(filepath.Dir(u.root.Name()), ".zip")
		if err != nil {
			return err
		}
		defer os.Remove(spool.Name())
		if err := fill(ctx, spool, in); err != nil {
			return err
		}
		file = spool
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, f := range archive.File {
		if err := u.addZipped(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(ctx context.Context, f *zip.File) error {
	// The reader fails if a member holds more than it declares.
	content, err := f.Open()
	if err != nil {
		return fmt.Errorf("entry %q: %w", f.Name, err)
	}
	defer content.Close()
	m := member{name: f.Name, kind: tar.TypeReg, size: int64(min(f.UncompressedSize64, math.MaxInt64)), modified: f.Modified}
	switch f.Mode().Type() {
	case fs.ModeDir:
		m.kind = tar.TypeDir
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
		if err != nil {
			return fmt.Errorf("entry %q: %w", f.Name, err)
		}
		m.kind, m.target = tar.TypeSymlink, string(target)
	}
	return u.add(ctx, m, content)
}

func (u *unpacker) add(ctx context.Context, m member, content io.Reader) error {
	if u.members++; u.members > maxMembers {
		return fmt.Errorf("the archive has more than %d entries", maxMembers)
	}
	if m.size > u.limit-u.unpacked {
		return fmt.Errorf("%w of %d bytes, at entry %q", ErrTooLarge, u.limit, m.name)
	}
	u.unpacked += max(m.size, 0)
	if err := cmp.Or(ctx.Err(), u.write(ctx, m, content)); err != nil {
		return fmt.Errorf("entry %q: %w", m.name, err)
	}
	return nil
}

func (u *unpacker) write(ctx context.Context, m member, content io.Reader) error {
	switch m.kind {
	case tar.TypeDir, tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont, tar.TypeLink, tar.TypeSymlink:
	default: // Devices, pipes and global headers are of no use to a task.
		return nil
	}
	name := path.Clean(m.name)
	if m.kind == tar.TypeDir && name == "/" { // Some zip writers list the top folder so.
		return nil
	}
	if !filepath.IsLocal(name) {
		return errors.New("it leads outside the archive's folder")
	}
	if m.kind == tar.TypeDir {
		return u.root.MkdirAll(name, folderMode)
	}
	if err := u.root.MkdirAll(path.Dir(name), folderMode); err != nil {
		return err
	}
	if m.kind == tar.TypeLink && path.Clean(m.target) == name { // tar stores a file that is named twice so.
		_, err := u.root.Lstat(name)
		return err
	}
	// A later entry replaces an earlier one of its name.
	if err := u.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch m.kind {
	case tar.TypeLink:
		u.symlinks = append(u.symlinks, name) // A hard link to a symbolic link is one too.
		return u.root.Link(m.target, name)
	case tar.TypeSymlink:
		u.symlinks = append(u.symlinks, name)
		return u.root.Symlink(m.target, name)
	}
	out, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	if err := fill(ctx, out, content); err != nil {
		return err
	}
	// Python's compiled files hold their source's time.
	return u.root.Chtimes(name, time.Time{}, m.modified)
}

// checkSymlinks runs last, since one link can change where another leads.
func (u *unpacker) checkSymlinks() error {
	for _, name := range u.symlinks {
		_, err := u.root.Stat(name)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if info, err := os.Stat(filepath.Join(u.root.Name(), name)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			continue
		}
		target, _ := u.root.Readlink(name)
		return fmt.Errorf("entry %q is a link to %q, which is neither inside the archive nor a program on this machine", name, target)
	}
	return nil
}
