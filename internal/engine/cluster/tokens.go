package cluster

import (
	"context"
	"os"
	"path/filepath"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// tokensName is a token file beside the job file, in the folder that only the user may enter.
const tokensName = "hadoop-tokens"

// StageTokens is for an engine whose cluster does not carry Hadoop's tokens, and whose nodes read the job file
// where it is staged. Where Kerberos is on, it leaves tokens for the job's HDFS there. Nobody renews them.
func (l Launch) StageTokens(ctx context.Context) error {
	security, err := hadooprpc.ReadSecurity(l.Files.Properties)
	if err != nil || !security.Kerberos || len(l.Files.HDFS) == 0 {
		return err
	}
	tokens, err := security.Login(l.Files.User).Credentials()
	if err != nil {
		return err
	}
	if err := l.Files.AddTokens(ctx, &tokens, l.Files.User); err != nil {
		return err
	}
	file := l.JobFile.Dir().Join(tokensName)
	if err := fsys.WriteFile(ctx, l.Files, file, tokens.Encode()); err != nil {
		return err
	}
	return l.Files.Chmod(ctx, file, 0o600)
}

// useStagedTokens makes what StageTokens has left this process's tokens, as YARN does for a container.
func useStagedTokens(jobFile string) error {
	file := filepath.Join(filepath.Dir(jobFile), tokensName)
	if _, err := os.Stat(file); err != nil {
		return nil
	}
	return os.Setenv(hadooprpc.TokenFileVariable, file)
}
