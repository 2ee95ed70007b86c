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

func TestClusterContractWithKerberos(t *testing.T) {
	clustertest.Load(t, "yarn-kerberos").UseKerberos(t)
	fsystest.Contract(t, func(t *testing.T) fsystest.Site {
		return fsystest.HDFS(t, "yarn-kerberos", map[string]string{"dfs.blocksize": "1m"})
	})
}

func TestClusterHadoopAgreesAtEveryLevel(t *testing.T) {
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

func TestClusterTicketsAndTokensOutliveAFailover(t *testing.T) {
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

func TestClusterEncryptionZones(t *testing.T) {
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

func TestClusterProxyUsersHaveTheirOwnRights(t *testing.T) {
	for _, kind := range []string{"yarn", "yarn-kerberos"} {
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

func TestClusterAKeytabAndTheNameRulesGiveTheUser(t *testing.T) {
	s, env := securedSite(t, "yarn-kerberos")
	s.Must(s.Chmod(t.Context(), s.Root, 0o777))
	etl := another(t, s, map[string]string{"gostream.kerberos.keytab": env.Path("kerberos/etl.keytab")})
	s.Must(fsys.WriteFile(t.Context(), etl, s.Root.Join("file"), []byte("x")))
	if info, err := s.Stat(t.Context(), s.Root.Join("file")); info.Owner != "batch" || etl.User != "batch" {
		t.Errorf("%s made a file of %s: %v", etl.User, info.Owner, err)
	}
}

func TestClusterNothingFallsBackToLess(t *testing.T) {
	const principal = "dfs.namenode.kerberos.principal"
	for _, c := range []struct{ kind, settings, want string }{
		{"yarn-kerberos", principal + "=nn/_HOST@EXAMPLE.COM", "is hdfs/localhost, but " + principal + " expects nn/localhost@"},
		{"yarn-kerberos", principal + "=", principal + " is not set"},
		{"yarn-kerberos", principal + ".pattern=nn/*", "does not allow"},
		{"yarn-kerberos", principal + "= " + principal + ".pattern={nn,hdfs}/*@EXAMPLE.COM", ""},
		{"yarn-kerberos", "hadoop.security.authentication=simple", "the cluster uses Kerberos; set HADOOP_CONF_DIR"},
		{"yarn-kerberos", "hadoop.rpc.protection=Authentication dfs.data.transfer.protection=integrity", ""}, // more is no harm
		{"yarn-kerberos-integrity", "hadoop.rpc.protection=privacy", "hadoop.rpc.protection asks for privacy, but the server offers only integrity"},
		{"yarn-kerberos-integrity", "dfs.data.transfer.protection=privacy", "dfs.data.transfer.protection asks for privacy"},
		{"yarn-kerberos-authentication", "dfs.encrypt.data.transfer=true", "false on the NameNode"},
		{"yarn", "hadoop.security.authentication=kerberos", "the server has Kerberos off"},
		{"yarn", "hadoop.security.authentication=kerberos ipc.client.fallback-to-simple-auth-allowed=true", ""},
		{"yarn", "hadoop.security.authentication=kerberos ipc.client.fallback-to-simple-auth-allowed=true hadoop.rpc.protection=privacy", "cannot give the privacy"},
		{"yarn", "hadoop.security.authentication=kerberos ipc.client.fallback-to-simple-auth-allowed=true dfs.data.transfer.protection=privacy", "asks for privacy"},
	} {
		t.Run(c.kind+" "+c.settings, func(t *testing.T) {
			s, _ := securedSite(t, c.kind)
			changes := map[string]string{}
			for setting := range strings.FieldsSeq(c.settings) {
				name, value, _ := strings.Cut(setting, "=")
				changes[name] = value
			}
			data, err := fsys.ReadFile(t.Context(), another(t, s, changes), s.Write("file", "x"))
			if c.want == "" && string(data) != "x" || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n")) {
				t.Errorf("got %q, %v; want one line with %q", data, err, c.want)
			}
		})
	}
}
