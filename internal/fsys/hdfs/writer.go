package hdfs

import (
	"cmp"
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

const (
	// keepAliveInterval is well under the minute after which a lease may be taken and an idle pipeline is dropped.
	keepAliveInterval = 20 * time.Second
	pipelineTries     = 5
	namenodeTries     = 12
	completePatience  = 30 * time.Second

	// CreateFlagProto. flagReplicate overrides a folder's erasure coding policy.
	flagCreate    = 0x01
	flagReplicate = 0x80

	cryptoVersionZones = 2 // CryptoProtocolVersionProto
)

// renewLease keeps all of this client's open files its own. A lease that is lost shows at the next write.
func (h *FS) renewLease(ctx context.Context) {
	h.mu.Lock()
	due := time.Since(h.renewedAt) > keepAliveInterval/2
	if due {
		h.renewedAt = time.Now()
	}
	h.mu.Unlock()
	if due {
		h.namenode.Call(ctx, "renewLease", hadooprpc.Message{}.Text(renewLeaseClient, h.clientName))
	}
}

// writer cuts a file into blocks.
type writer struct {
	openFile
	stop    context.CancelFunc
	stopped chan struct{} // closed when keepAlive has returned

	mu        sync.Mutex
	encrypt   cipher.Stream // nil outside an encryption zone
	encrypted []byte
	block     *pipeline         // nil between blocks
	previous  hadooprpc.Message // the last finished block's ExtendedBlockProto
	err       error
}

// Create always makes a replicated file, in an erasure-coded folder too.
func (h *FS) Create(ctx context.Context, p fsys.Path) (fsys.Writer, error) {
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return nil, pathError("create", p, err)
	}
	// The NameNode takes the mode without the umask where the folder has a default ACL.
	request := about(p).Bytes(createMasked, permission(0o666&^h.settings.Umask)).Bytes(createUnmasked, permission(0o666)).
		Text(createClient, h.clientName).Int(createFlags, flagCreate|flagReplicate).Bool(createParents, false).
		Int(createReplication, cmp.Or(int64(fsys.Replication(ctx)), h.settings.Replication, defaults.replication)).
		Int(createBlockSize, cmp.Or(h.settings.BlockSize, defaults.blockSize)).Int(createCryptoVersions, cryptoVersionZones)
	response, err := h.call(ctx, "create", p, "create", request)
	if err != nil {
		return nil, err
	}
	w, err := h.newWriter(ctx, p, response.Message(result))
	if err != nil {
		return nil, errors.Join(err, w.Abort())
	}
	h.warnOfSpace(ctx, p.Dir(), w.replication)
	return w, nil
}

// warnOfSpace says once that replicated files take more room in an erasure-coded folder than its owner expects.
// A folder passes its policy down, so those below one that has none are not looked at.
func (h *FS) warnOfSpace(ctx context.Context, dir fsys.Path, copies int) {
	h.mu.Lock()
	_, below := h.plainFolder.Rel(dir)
	settled := h.warn == nil || below || dir == h.plainFolder
	h.mu.Unlock()
	if settled {
		return
	}
	status, err := h.status(ctx, "stat", dir)
	if err != nil {
		return
	}
	policy, err := readCoding(status.Message(statusECPolicy))
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil { // as for no policy at all
		h.plainFolder = dir
	} else if h.warn != nil {
		h.warn(fmt.Sprintf("%s is erasure-coded (%s), but gostream writes replicated files: they take %d times their size, and not %.2g times",
			dir, policy.name, copies, float64(policy.data+policy.parity)/float64(policy.data)))
		h.warn = nil
	}
}

func (h *FS) Append(ctx context.Context, p fsys.Path) (io.WriteCloser, error) {
	response, err := h.call(ctx, "append to", p, "append", about(p).Text(appendClient, h.clientName))
	if hadooprpc.Threw(err, "UnsupportedOperationException") {
		err = pathError("append to", p, errors.New("the file is erasure-coded, and can only be replaced"))
	}
	if err != nil {
		return nil, err
	}
	w, err := h.newWriter(ctx, p, response.Message(appendedStatus))
	w.mu.Lock()
	if w.appending = true; response.Has(appendedBlock) { // The last block is not full.
		last := h.readBlock(response.Message(appendedBlock))
		if w.previous = last.message(last.length); len(last.nodes) == 0 {
			err = w.wrap(errors.New("no live DataNode has the last block"))
		}
		if err == nil {
			w.block = newPipeline(&w.openFile, last)
			err = w.wrap(w.block.resume(stageAppend))
		}
	}
	if w.err = err; err != nil {
		w.complete() // which gives the lease back, if the block is as it was
	}
	w.mu.Unlock()
	if err != nil {
		return nil, w.Close()
	}
	return struct{ io.WriteCloser }{w}, nil // without Abort, which would remove the file
}

// newWriter takes the HdfsFileStatusProto of a file that was just opened. It returns a writer even with an error, to be ended.
func (h *FS) newWriter(ctx context.Context, p fsys.Path, status hadooprpc.Fields) (w *writer, err error) {
	w = &writer{stopped: make(chan struct{}), openFile: openFile{
		fs: h, path: p, id: status.Int(statusFileID), blockSize: status.Int(statusBlockSize), replication: int(status.Int(statusReplication)),
	}}
	w.ctx, w.stop = context.WithCancel(ctx)
	go w.keepAlive()
	switch {
	case w.blockSize <= 0:
		err = errors.New("the NameNode named no block size")
	case status.Has(statusECPolicy):
		err = errors.New("the NameNode insists on erasure coding, which gostream cannot write")
	case status.Has(statusEncryption):
		w.encrypt, err = h.fileCipher(ctx, status.Message(statusEncryption), status.Int(statusLength))
	}
	return w, w.wrap(err)
}

// keepAlive holds the file and its pipeline through a command's long silences.
func (w *writer) keepAlive() {
	defer close(w.stopped)
	ticker := time.NewTicker(keepAliveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-ticker.C:
		}
		w.fs.renewLease(w.ctx)
		if w.mu.TryLock() { // otherwise data is flowing
			if w.block != nil {
				w.block.heartbeat()
			}
			w.mu.Unlock()
		}
	}
}

func (w *writer) Write(data []byte) (written int, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && written < len(data) {
		if w.block == nil {
			w.block, w.err = w.startBlock()
			continue
		}
		piece := data[written:][:min(int64(len(data)-written), w.blockSize-w.block.length, packetDataSize)]
		if w.encrypt != nil {
			w.encrypted = slices.Grow(w.encrypted[:0], len(piece))[:len(piece)]
			w.encrypt.XORKeyStream(w.encrypted, piece)
			piece = w.encrypted
		}
		w.err = w.wrap(w.block.write(piece))
		if written += len(piece); w.err == nil && w.block.length == w.blockSize {
			w.err = w.finishBlock()
		}
	}
	return written, w.err
}

func (w *writer) wrap(err error) error {
	if err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return pathError("write", w.path, err)
}

// startBlock asks for blocks until it gets one whose DataNodes all answer.
func (w *writer) startBlock() (*pipeline, error) {
	var failure error
	for range pipelineTries {
		located, err := w.addBlock()
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		p := newPipeline(&w.openFile, located)
		bad, err := p.connect(stageCreate, 0)
		if err == nil {
			return p, nil
		}
		if failure = w.wrap(err); w.ctx.Err() != nil || errors.Is(err, sasl.ErrMismatch) {
			break
		}
		w.fs.avoid(p.nodes[bad])
		abandon := hadooprpc.Message{}.Bytes(abandonBlock, p.message(0)).Text(abandonPath, w.path.Path).Text(abandonClient, w.fs.clientName).Int(abandonFileID, w.id)
		if _, err := w.fs.call(w.ctx, "write", w.path, "abandonBlock", abandon); err != nil {
			return nil, err
		}
	}
	return nil, failure
}

func (w *writer) addBlock() (added block, _ error) {
	forgive := false
	err := remote.Retry(w.ctx, namenodeTries, func() (again bool, _ error) {
		request := about(w.path).Text(addBlockClient, w.fs.clientName).Int(addBlockFileID, w.id)
		if w.previous != nil {
			request = request.Bytes(addBlockPrevious, w.previous)
		}
		excluded := w.fs.avoided(forgive)
		for _, node := range excluded {
			request = request.Bytes(addBlockExcluded, node)
		}
		response, err := w.fs.call(w.ctx, "write", w.path, "addBlock", request)
		if err != nil {
			early := hadooprpc.Threw(err, "NotReplicatedYetException")
			forgive = !early && len(excluded) > 0 // they may be all the cluster has, and be back
			return early || forgive, err
		}
		if added = w.fs.readBlock(response.Message(result)); len(added.nodes) == 0 {
			return false, w.wrap(errors.New("the NameNode named no DataNode"))
		}
		return false, nil
	})
	return added, err
}

func (w *writer) finishBlock() error {
	if err := w.block.finish(); err != nil {
		return w.wrap(err)
	}
	w.previous, w.block = w.block.message(w.block.length), nil
	return nil
}

// WriteBack has nothing to start: data leaves as it is written.
func (*writer) WriteBack() {}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && w.block != nil {
		w.err = w.finishBlock()
	}
	if w.err == nil {
		w.err = w.complete()
	}
	w.release()
	err := w.err
	w.err = cmp.Or(err, pathError("write", w.path, os.ErrClosed))
	return err
}

// complete closes the file, which the NameNode allows once a DataNode has told it of the last block.
// That word is usually a millisecond behind ours.
func (w *writer) complete() error {
	request := about(w.path).Text(completeClient, w.fs.clientName).Int(completeFileID, w.id)
	if w.previous != nil {
		request = request.Bytes(completeLast, w.previous)
	}
	var giveUp time.Time
	for try := range backoff.Tries(w.ctx, time.Millisecond, time.Second) {
		if response, err := w.fs.call(w.ctx, "close", w.path, "complete", request); err != nil || response.Int(result) != 0 {
			return err
		}
		if try == 0 {
			giveUp = time.Now().Add(completePatience)
		} else if time.Now().After(giveUp) {
			return pathError("close", w.path, errors.New("its last block has too few replicas"))
		}
	}
	return context.Cause(w.ctx)
}

func (w *writer) release() {
	w.stop()
	<-w.stopped
	if w.block != nil {
		w.block.disconnect()
	}
}

func (w *writer) Abort() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.release()
	w.err = pathError("write", w.path, os.ErrClosed)
	return w.fs.RemoveAll(context.WithoutCancel(w.ctx), w.path)
}
