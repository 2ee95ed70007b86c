package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// writeBackInterval is how much a file takes between two starts of its write-back.
const writeBackInterval = 8 << 20

// NewAttempts returns the workers' side of a folder that Begin has made, in this process or another.
func NewAttempts(files fsys.FS, c Config) Attempts { return newFolder(files, c) }

// Open makes no parent folder, so that an attempt that outlives its job cannot bring the output back.
// As on Hadoop, a task with no part file gets no folder until its command makes one.
func (f folder) Open(ctx context.Context, id job.AttemptID, order int) (Attempt, error) {
	name := id.String()
	if f.Cluster { // a worker of an earlier coordinator may still be running an attempt with this id
		name += "." + rand.Text()[:8]
	}
	a := &folderAttempt{folder: f, ctx: ctx, work: f.dir.Join(temporaryName, name), made: map[string]bool{}}
	if order < 0 {
		return a, nil
	}
	if err := f.storage.mkdir(ctx, a.work); err != nil {
		return nil, err
	}
	return a, nil
}

// folderAttempt is the Attempt of output to a folder.
type folderAttempt struct {
	folder
	ctx   context.Context
	work  fsys.Path       // the attempt's own folder below _temporary
	made  map[string]bool // folders below work
	parts []*part
	ended bool
}

func (a *folderAttempt) SideDir() string { return a.work.String() }

func (a *folderAttempt) Create(name string) (io.WriteCloser, error) {
	if !filepath.IsLocal(name) || path.Clean(name) == "." || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("a task cannot write %q: it is not a name inside the output folder", name)
	}
	name = path.Clean(name)
	if err := checkNotReserved(name); err != nil {
		return nil, err
	}
	file, err := a.create(name)
	if err != nil {
		return nil, err
	}
	p := &part{file: file, name: name, writeBack: a.Sync}
	a.parts = append(a.parts, p)
	return p, nil
}

func (a *folderAttempt) create(name string) (fsys.Writer, error) {
	if err := a.makeFolder(path.Dir(name)); err != nil {
		return nil, err
	}
	return a.storage.create(a.ctx, a.work.Join(name), a.dir.Join(name))
}

func (a *folderAttempt) makeFolder(name string) error {
	if name == "." || a.made[name] {
		return nil
	}
	if err := a.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	a.made[name] = true
	return ignore(a.storage.mkdir(a.ctx, a.work.Join(name)), fs.ErrExist)
}

func (a *folderAttempt) Finish() (Manifest, error) {
	m, err := a.manifest()
	if err != nil {
		return Manifest{}, errors.Join(err, a.Abort())
	}
	a.ended = true
	return m, nil
}

func (a *folderAttempt) manifest() (Manifest, error) {
	m := Manifest{Dir: a.work}
	written := map[string]bool{}
	for _, p := range a.parts {
		if err := p.Close(); err != nil {
			return Manifest{}, err
		}
		if upload, ok := p.file.(fsys.UploadWriter); ok {
			m.Uploads = append(m.Uploads, upload.Upload())
		} else {
			written[p.name] = true
		}
	}
	if err := a.collect(&m, a.work); err != nil {
		return Manifest{}, err
	}
	for _, entry := range m.Entries {
		delete(written, entry.Name)
	}
	for name := range written {
		return Manifest{}, fmt.Errorf("%s was removed while the task ran", a.work.Join(name))
	}
	if len(m.Entries) == 0 {
		m.Dir = fsys.Path{}
	}
	return m, nil
}

// collect adds what dir holds to m. A link is an entry of its own: what it points to is not the job's to move.
func (a *folderAttempt) collect(m *Manifest, dir fsys.Path) error {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	infos, err := a.files.List(a.ctx, dir)
	if dir == a.work { // which may never have been made
		err = ignore(err, fs.ErrNotExist)
	}
	if err != nil {
		return err
	}
	for _, info := range infos {
		name, _ := a.work.Rel(info.Path)
		if err := checkNotReserved(name); err != nil {
			return err
		}
		entry := Entry{Name: name, IsDir: info.IsDir && !info.IsLink, Dirty: info.Mode.IsRegular() && !info.IsDir && !info.IsLink}
		// One process syncs all files at the end, when their write-back is done and one journal commit
		// serves many. On a cluster only this node can sync them, and it may be lost before the end.
		if entry.Dirty && a.Cluster {
			entry.Dirty, err = false, a.sync(a.ctx, info.Path)
		}
		m.Entries = append(m.Entries, entry)
		if entry.IsDir {
			err = a.collect(m, info.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *folderAttempt) Abort() error {
	if a.ended {
		return nil
	}
	a.ended = true
	var err error
	for _, p := range a.parts {
		err = errors.Join(err, p.file.Abort())
	}
	return errors.Join(err, a.files.RemoveAll(context.WithoutCancel(a.ctx), a.work))
}

// part is an output file. It keeps its first error, so that Finish fails even if a caller lost it.
type part struct {
	file      fsys.Writer
	name      string
	writeBack bool
	unsent    int // bytes since the last write-back
	closed    bool
	err       error
}

func (p *part) Write(data []byte) (n int, _ error) {
	if p.err != nil {
		return 0, p.err
	}
	n, p.err = p.file.Write(data)
	if p.unsent += n; p.unsent >= writeBackInterval {
		p.startWriteBack()
	}
	return n, p.err
}

func (p *part) startWriteBack() {
	if p.writeBack && p.unsent > 0 {
		p.file.WriteBack()
	}
	p.unsent = 0
}

func (p *part) Close() error {
	if !p.closed && p.err == nil {
		p.closed = true
		p.startWriteBack()
		p.err = p.file.Close()
	}
	return p.err
}
