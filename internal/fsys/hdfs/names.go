package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

const typeFolder = 1 // HdfsFileStatusProto.FileType

// about starts a request whose first field is the path, as most are.
func about(p fsys.Path) hadooprpc.Message { return hadooprpc.Message{}.Text(requestPath, p.Path) }

func permission(mode int64) hadooprpc.Message { return hadooprpc.Message{}.Int(permissionBits, mode) }

func (h *FS) status(ctx context.Context, op string, p fsys.Path) (hadooprpc.Fields, error) {
	response, err := h.call(ctx, op, p, "getFileInfo", about(p))
	if errors.Is(err, syscall.ENOTDIR) || err == nil && !response.Has(result) {
		err = pathError(op, p, syscall.ENOENT)
	}
	if err != nil {
		return response, err
	}
	return response.Message(result), nil
}

func describe(p fsys.Path, status hadooprpc.Fields) fsys.Info {
	info := fsys.Info{
		Path:        p,
		Size:        status.Int(statusLength),
		IsDir:       status.Int(statusType) == typeFolder,
		ModTime:     time.UnixMilli(status.Int(statusModTime)),
		BlockSize:   status.Int(statusBlockSize),
		Mode:        fsys.FileMode(status.Message(statusPermission).Int(permissionBits)),
		Owner:       status.Text(statusOwner),
		Group:       status.Text(statusGroup),
		Replication: int(status.Int(statusReplication)),
	}
	if info.IsDir {
		info.Mode |= fs.ModeDir
	} else {
		info.Version = fsys.Version{Size: info.Size, Modified: info.ModTime.UnixNano(), ID: uint64(status.Int(statusFileID))}
	}
	return info
}

func (h *FS) Stat(ctx context.Context, p fsys.Path) (fsys.Info, error) {
	status, err := h.status(ctx, "stat", p)
	if err != nil {
		return fsys.Info{}, err
	}
	return describe(p, status), pathError("stat", p, status.Err())
}

func (h *FS) List(ctx context.Context, p fsys.Path) (infos []fsys.Info, _ error) {
	err := h.list(ctx, p, false, func(name string, status hadooprpc.Fields) { infos = append(infos, describe(p.Join(name), status)) })
	if err != nil {
		return nil, err
	}
	return infos, nil
}

// list visits the HdfsFileStatusProto of each entry of a folder. The NameNode sends them in pages.
func (h *FS) list(ctx context.Context, p fsys.Path, located bool, visit func(name string, status hadooprpc.Fields)) error {
	for last := ""; ; {
		response, err := h.call(ctx, "list", p, "getListing", about(p).Text(listingStartAfter, last).Bool(listingNeedLocation, located))
		if err != nil {
			return err
		}
		if !response.Has(result) {
			return pathError("list", p, syscall.ENOENT)
		}
		page := response.Message(result)
		for _, status := range page.Messages(pageEntries) {
			if last = status.Text(statusName); last == "" { // a file lists as itself, with no name
				return pathError("list", p, syscall.ENOTDIR)
			}
			visit(last, status)
		}
		if page.Int(pageRemaining) == 0 || page.Err() != nil {
			return pathError("list", p, page.Err())
		}
	}
}

// Mkdir looks first, since HDFS does not mind a folder that exists. So two callers may both succeed.
func (h *FS) Mkdir(ctx context.Context, p fsys.Path) error {
	if _, err := h.status(ctx, "mkdir", p); err == nil {
		return pathError("mkdir", p, syscall.EEXIST)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return h.mkdirs(ctx, p, false)
}

func (h *FS) MkdirAll(ctx context.Context, p fsys.Path) error { return h.mkdirs(ctx, p, true) }

func (h *FS) mkdirs(ctx context.Context, p fsys.Path, parents bool) error {
	// The NameNode takes the mode without the umask where the parent has a default ACL.
	request := about(p).Bytes(mkdirsMasked, permission(0o777&^h.settings.Umask)).Bytes(mkdirsUnmasked, permission(0o777)).Bool(mkdirsParents, parents)
	_, err := h.call(ctx, "mkdir", p, "mkdirs", request)
	return err
}

func (h *FS) Rename(ctx context.Context, from, to fsys.Path) error {
	var overwrite bool
	switch target, err := h.Stat(ctx, to); {
	case target.IsDir:
		return pathError("rename to", to, syscall.EEXIST)
	case err == nil:
		overwrite = true
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	_, err := h.call(ctx, "rename "+from.String(), to, "rename2", about(from).Text(renameTarget, to.Path).Bool(renameOverwrite, overwrite))
	return err
}

func (h *FS) Remove(ctx context.Context, p fsys.Path) error { return h.delete(ctx, p, false) }

func (h *FS) RemoveAll(ctx context.Context, p fsys.Path) error {
	if err := h.delete(ctx, p, true); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (h *FS) delete(ctx context.Context, p fsys.Path, recursive bool) error {
	response, err := h.call(ctx, "remove", p, "delete", about(p).Bool(deleteRecursive, recursive))
	if err == nil && response.Int(result) == 0 {
		return pathError("remove", p, syscall.ENOENT)
	}
	return err
}

func (h *FS) Chmod(ctx context.Context, p fsys.Path, mode fs.FileMode) error {
	_, err := h.call(ctx, "chmod", p, "setPermission", about(p).Bytes(chmodPermission, permission(fsys.UnixMode(mode))))
	return err
}

func (h *FS) Chown(ctx context.Context, p fsys.Path, owner, group string) error {
	request := about(p)
	if owner != "" {
		request = request.Text(chownUser, owner)
	}
	if group != "" {
		request = request.Text(chownGroup, group)
	}
	_, err := h.call(ctx, "chown", p, "setOwner", request)
	return err
}

// keepTime leaves one of a file's two times as it is.
const keepTime = -1

func (h *FS) SetModTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return h.setTimes(ctx, p, when.UnixMilli(), keepTime)
}

func (h *FS) SetAccessTime(ctx context.Context, p fsys.Path, when time.Time) error {
	return h.setTimes(ctx, p, keepTime, when.UnixMilli())
}

func (h *FS) setTimes(ctx context.Context, p fsys.Path, modified, accessed int64) error {
	_, err := h.call(ctx, "chtimes", p, "setTimes", about(p).Int(timesModified, modified).Int(timesAccessed, accessed))
	return err
}

func (h *FS) AccessTime(ctx context.Context, p fsys.Path) (time.Time, error) {
	status, err := h.status(ctx, "stat", p)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(status.Int(statusAccessTime)), nil
}

func (h *FS) CheckAccess(ctx context.Context, p fsys.Path, rights fs.FileMode) error {
	_, err := h.call(ctx, "access", p, "checkAccess", about(p).Int(accessRights, int64(rights)))
	return err
}

func (h *FS) SetReplication(ctx context.Context, p fsys.Path, copies int) error {
	response, err := h.call(ctx, "setrep", p, "setReplication", about(p).Int(replicationCount, int64(copies)))
	if err != nil || response.Int(result) != 0 {
		return err
	}
	status, err := h.status(ctx, "setrep", p)
	if err == nil && status.Int(statusType) == typeFolder {
		err = pathError("setrep", p, syscall.EISDIR)
	}
	return err // An erasure-coded file has no replicas, and Hadoop passes over it too.
}

func (h *FS) Quota(ctx context.Context, p fsys.Path) (fsys.Quota, error) {
	response, err := h.call(ctx, "count", p, "getQuotaUsage", about(p))
	if err != nil {
		return fsys.Quota{}, err
	}
	usage := response.Message(result)
	return fsys.Quota{Names: usage.Int(quotaNames), Bytes: usage.Int(quotaBytes)}, nil
}

// Sync has nothing to do: a closed file is on its DataNodes, and the NameNode logs a change before it answers.
func (*FS) Sync(context.Context, fsys.Path) error { return nil }

func (*FS) Lock(_ context.Context, p fsys.Path) (fsys.Lock, error) {
	return nil, pathError("lock", p, errors.ErrUnsupported)
}
