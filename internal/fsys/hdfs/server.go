package hdfs

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// serverDefaults are the NameNode's settings that its clients follow.
type serverDefaults struct {
	blockSize, replication int64
	encryptTransfer        bool
	trashMinutes           int64
	keyProvider            string
}

// serverDefaults asks the NameNode once.
func (h *FS) serverDefaults(ctx context.Context) (*serverDefaults, error) {
	h.mu.Lock()
	known := h.defaults
	h.mu.Unlock()
	if known != nil {
		return known, nil
	}
	response, err := h.namenode.Call(ctx, "getServerDefaults", nil)
	if err != nil {
		return nil, err
	}
	f := response.Message(result)
	known = &serverDefaults{
		blockSize: f.Int(defaultsBlockSize), replication: f.Int(defaultsReplication), encryptTransfer: f.Int(defaultsEncryptTransfer) != 0,
		trashMinutes: f.Int(defaultsTrashMinutes), keyProvider: cmp.Or(f.Text(defaultsKeyProvider), h.settings.KeyProvider),
	}
	if err := response.Err(); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.defaults = known
	return known, nil
}

func (h *FS) TrashInterval(ctx context.Context, p fsys.Path) (time.Duration, error) {
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return 0, pathError("ask about the trash of", p, err)
	}
	return time.Duration(defaults.trashMinutes) * time.Minute, nil
}

// TrashFolder is in the user's home, or in the encryption zone that holds p, since a file cannot leave that.
func (h *FS) TrashFolder(ctx context.Context, p fsys.Path) (fsys.Path, error) {
	defaults, err := h.serverDefaults(ctx)
	if err != nil {
		return p, pathError("ask about the trash of", p, err)
	}
	folder := path.Join("/user", h.login.User, ".Trash")
	if defaults.keyProvider != "" {
		// As in Hadoop, a folder that may not be read counts as outside any zone. If it is not, the move fails.
		if response, err := h.namenode.Call(ctx, "getEZForPath", about(p.Dir())); err == nil && response.Has(result) {
			folder = path.Join(response.Message(result).Text(zonePath), ".Trash", h.login.User)
		}
	}
	p.Path = folder
	return p, nil
}

func (h *FS) Space(ctx context.Context, p fsys.Path) (fsys.Space, error) {
	response, err := h.call(ctx, "df", p, "getFsStats", nil)
	if err != nil {
		return fsys.Space{}, err
	}
	return fsys.Space{Capacity: response.Int(spaceCapacity), Used: response.Int(spaceUsed), Available: response.Int(spaceRemaining)}, nil
}

func (h *FS) SafeMode(ctx context.Context, p fsys.Path, action fsys.SafeModeAction) (bool, error) {
	// Without safeModeOnlyActive a standby would answer for itself.
	response, err := h.call(ctx, "safemode", p, "setSafeMode", hadooprpc.Message{}.Int(safeModeAction, int64(action)).Bool(safeModeOnlyActive, true))
	return err == nil && response.Int(result) != 0, err
}

// AddTokens adds the delegation tokens with which a job's processes use this file system: the NameNode's,
// and that of its key server if it has one. Without Kerberos they need none.
func (h *FS) AddTokens(ctx context.Context, to *hadooprpc.Credentials, renewer string) error {
	if !h.login.Kerberos {
		return nil
	}
	if err := h.namenode.AddDelegationToken(ctx, to, renewer); err != nil {
		return err
	}
	keys, err := h.keyServer(ctx)
	if keys == nil {
		return err
	}
	return keys.addToken(ctx, to, renewer)
}
