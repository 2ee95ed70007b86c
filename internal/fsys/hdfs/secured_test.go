//go:build cluster

package hdfs_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/hdfs"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/testkit/fsystest"
	"github.com/gostream/gostream/internal/testkit/testcluster/clustertest"
)

// securedSite is a site with small blocks. On a kind with Kerberos its user is alice.
func securedSite(t *testing.T, kind string) (fsystest.Site, clustertest.Env) {
	env := clustertest.Load(t, kind)
	env.UseKerberos(t)
	return fsystest.HDFS(t, kind, map[string]string{"dfs.blocksize": "1m"}), env
}

// another returns a new client of a site's cluster, with some properties changed.
func another(t *testing.T, s fsystest.Site, changes map[string]string) *mount.Table {
	properties := maps.Clone(s.Properties)
	maps.Copy(properties, changes)
	security, err := hadooprpc.ReadSecurity(properties)
	s.Must(err)
	files := mount.New(mount.Config{Properties: properties, User: security.UserName()})
	t.Cleanup(func() { files.Close() })
	return files
}

// hadoopReads returns a file as Hadoop's own client reads it.
func hadoopReads(t *testing.T, env clustertest.Env, p fsys.Path) string {
	return env.Hadoop(t, "fs", "-cat", p.Path)
}

// hadoopWrites has Hadoop's own client write a file, with blocks of 2 MB.
func hadoopWrites(t *testing.T, env clustertest.Env, p fsys.Path, content string) {
	local := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(local, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	env.Hadoop(t, "fs", "-Ddfs.blocksize=2m", "-put", local, p.Path)
}

func TestSecuredContractWithKerberos(t *testing.T) {
	clustertest.Load(t, "yarn-kerberos").UseKerberos(t)
	fsystest.Contract(t, func(t *testing.T) fsystest.Site {
		return fsystest.HDFS(t, "yarn-kerberos", map[string]string{"dfs.blocksize": "1m"})
	})
}

func TestSecuredHadoopAgreesAtEveryLevel(t *testing.T) {
	for _, kind := range []string{"hdfs", "yarn-kerberos", "yarn-kerberos-integrity", "yarn-kerberos-authentication"} {
		t.Run(kind, func(t *testing.T) {
			s, env := securedSite(t, kind)
			content := fsystest.Noise(2<<20 + 777)
			if hadoopReads(t, env, s.Write("ours", content)) != content {
				t.Error("Hadoop reads other bytes than we wrote")
			}
			if hadoopWrites(t, env, s.Root.Join("theirs"), content); s.Read("theirs") != content {
				t.Error("we read other bytes than Hadoop wrote")
			}
		})
	}
}

// useTokens leaves the process with the tokens that a job of the site's user would get, and with no ticket.
func useTokens(t *testing.T, s fsystest.Site) {
	settings, err := hdfs.ReadSettings(s.Root.Host, s.Properties)
	s.Must(err)
	files := hdfs.New(s.User, settings, nil)
	defer files.Close()
	var tokens hadooprpc.Credentials
	s.Must(files.AddTokens(t.Context(), &tokens, "hdfs"))
	path := filepath.Join(t.TempDir(), "tokens")
	s.Must(os.WriteFile(path, tokens.Encode(), 0o600))
	t.Setenv(hadooprpc.TokenFileVariable, path)
	t.Setenv("KRB5CCNAME", path+".absent")
}

func TestSecuredTicketsAndTokensOutliveAFailover(t *testing.T) {
	s, env := securedSite(t, "yarn-kerberos-integrity")
	content := fsystest.Noise(1 << 20)
	p := s.Write("file", content)
	env.FailOverNameNode(t)
	s.Expect(map[string]string{"file": content})
	t.Run("token", func(t *testing.T) {
		useTokens(t, s)
		holder := another(t, s, nil)
		w, err := holder.Create(t.Context(), s.Root.Join("copy"))
		s.Must(err)
		env.FailOverNameNode(t)
		read, err := fsys.ReadFile(t.Context(), holder, p)
		s.Must(err)
		_, err = io.Copy(w, bytes.NewReader(read))
		s.Must(errors.Join(err, w.Close()))
		if holder.User != "alice" {
			t.Errorf("the token's holder is %s", holder.User)
		}
	})
	s.Expect(map[string]string{"file": content, "copy": content})
}

func TestSecuredEncryptionZones(t *testing.T) {
	for _, kind := range []string{"hdfs", "yarn-kerberos"} {
		t.Run(kind, func(t *testing.T) {
			s, env := securedSite(t, kind)
			env.Encrypt(t, s.Root.Path)
			content := fsystest.Noise(2<<20 + 777)
			ours := s.Write("ours", content[:1000])
			appendTo(t, s, ours, content[1000:])
			raw := ours
			if raw.Path = "/.reserved/raw" + ours.Path; hadoopReads(t, env, ours) != content || strings.Contains(hadoopReads(t, env, raw), content[:100]) {
				t.Error("Hadoop reads other bytes than we wrote, or they are stored in clear")
			}
			hadoopWrites(t, env, s.Root.Join("theirs"), content)
			if kind == "yarn-kerberos" {
				useTokens(t, s)
			}
			expectRanges(t, another(t, s, nil), s.Root.Join("theirs"), content)
		})
	}
}

func TestSecuredProxyUsersHaveTheirOwnRights(t *testing.T) {
	for _, kind := range []string{"hdfs", "yarn-kerberos"} {
		t.Run(kind, func(t *testing.T) {
			s, _ := securedSite(t, kind)
			mine := s.Write("mine", "x")
			t.Setenv("HADOOP_PROXY_USER", "bob")
			bob := another(t, s, nil)
			if err := bob.Remove(t.Context(), mine); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "user=bob") {
				t.Errorf("bob removed another's file: %v", err)
			}
			s.Must(s.Chmod(t.Context(), s.Root, 0o777))
			s.Must(fsys.WriteFile(t.Context(), bob, s.Root.Join("his"), []byte("x")))
			if info, err := s.Stat(t.Context(), s.Root.Join("his")); info.Owner != "bob" || bob.User != "bob" {
				t.Errorf("%s made a file of %s: %v", bob.User, info.Owner, err)
			}
			_, err := another(t, s, map[string]string{"gostream.proxy.user": "carol"}).Stat(t.Context(), mine)
			if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "not allowed to impersonate carol") {
				t.Errorf("acting as a user who is not allowed gave %v", err)
			}
		})
	}
}

func TestSecuredAKeytabAndTheNameRulesGiveTheUser(t *testing.T) {
	s, env := securedSite(t, "yarn-kerberos")
	s.Must(s.Chmod(t.Context(), s.Root, 0o777))
	etl := another(t, s, map[string]string{"gostream.kerberos.keytab": env.Path("kerberos/etl.keytab")})
	s.Must(fsys.WriteFile(t.Context(), etl, s.Root.Join("file"), []byte("x")))
	if info, err := s.Stat(t.Context(), s.Root.Join("file")); info.Owner != "batch" || etl.User != "batch" {
		t.Errorf("%s made a file of %s: %v", etl.User, info.Owner, err)
	}
}

// expectRead reads a file on a kind of cluster with some settings changed. With no want that must work,
// and otherwise it must fail with one line that holds want.
func expectRead(t *testing.T, kind, settings, want string) {
	t.Run(kind+" "+settings, func(t *testing.T) {
		s, _ := securedSite(t, kind)
		changes := map[string]string{}
		for setting := range strings.FieldsSeq(settings) {
			name, value, _ := strings.Cut(setting, "=")
			changes[name] = value
		}
		data, err := fsys.ReadFile(t.Context(), another(t, s, changes), s.Write("file", "x"))
		if want == "" && string(data) != "x" || want != "" && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n")) {
			t.Errorf("got %q, %v; want one line with %q", data, err, want)
		}
		if errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v passes for a missing file", err)
		}
	})
}

func TestSecuredNothingFallsBackToLess(t *testing.T) {
	const principal = "dfs.namenode.kerberos.principal"
	expectRead(t, "yarn-kerberos", principal+"=nn/_HOST@EXAMPLE.COM", "is hdfs/localhost, but "+principal+" expects nn/localhost@")
	expectRead(t, "yarn-kerberos", principal+"=", principal+" is not set")
	expectRead(t, "yarn-kerberos", principal+".pattern=nn/*", "does not allow")
	expectRead(t, "yarn-kerberos", principal+"= "+principal+".pattern={nn,hdfs}/*@EXAMPLE.COM", "")
	expectRead(t, "yarn-kerberos", "gostream.kerberos.keytab=/absent.keytab", "cannot log in from a keytab")
	expectRead(t, "yarn-kerberos", "hadoop.security.authentication=simple hadoop.rpc.protection=", "the cluster uses Kerberos; set HADOOP_CONF_DIR")
	expectRead(t, "yarn-kerberos", "hadoop.rpc.protection=Authentication dfs.data.transfer.protection=integrity", "") // more is no harm
	expectRead(t, "yarn-kerberos-integrity", "hadoop.rpc.protection=privacy", "hadoop.rpc.protection asks for privacy, but the server offers only integrity")
	expectRead(t, "yarn-kerberos-integrity", "dfs.data.transfer.protection=privacy", "dfs.data.transfer.protection asks for privacy")
	expectRead(t, "yarn-kerberos-authentication", "dfs.encrypt.data.transfer=true", "false on the NameNode")
}

func TestClusterAServerWithoutKerberosGivesNoProtection(t *testing.T) {
	const trusting = "hadoop.security.authentication=kerberos ipc.client.fallback-to-simple-auth-allowed=true"
	expectRead(t, "yarn", "hadoop.security.authentication=kerberos", "the server has Kerberos off")
	expectRead(t, "yarn", trusting, "")
	expectRead(t, "yarn", trusting+" hadoop.rpc.protection=privacy", "cannot give the privacy")
	expectRead(t, "yarn", trusting+" dfs.data.transfer.protection=privacy", "asks for privacy")
	expectRead(t, "yarn", "hadoop.rpc.protection=privacy", "-D hadoop.rpc.protection=authentication")
	expectRead(t, "yarn", "dfs.data.transfer.protection=integrity", "-D dfs.data.transfer.protection=authentication")
	expectRead(t, "yarn", "hadoop.rpc.protection=Authentication dfs.data.transfer.protection=authentication", "")
}
