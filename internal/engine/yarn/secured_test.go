//go:build cluster

package yarn_test

import (
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/hadooprpc"
)

// securedSite has the input "in", of one row, and the script gate.sh.
func securedSite(t *testing.T, kind string) *site {
	s := newSite(t, kind)
	s.write("in", "row\n")
	s.write("gate.sh", gateScript)
	s.run("fs", "-put", "in", s.hdfs+"/in")
	return s
}

// setenv changes a variable of the site's later commands, until the test ends.
func (s *site) setenv(name, value string) {
	old := s.env[name]
	s.env[name] = value
	s.Cleanup(func() { s.env[name] = old })
}

// refusal runs a gostream command, and returns what it printed if it failed.
func (s *site) refusal(args ...string) string {
	if printed, err := s.command(args...).CombinedOutput(); err != nil {
		return string(printed)
	}
	return ""
}

// expectNowhere fails the test if a file below one of the folders holds a secret, as it is or in a usual encoding.
func (s *site) expectNowhere(secrets [][]byte, dirs ...string) {
	s.Helper()
	for _, dir := range dirs {
		files := 0
		s.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			files++
			content, err := os.ReadFile(path)
			for _, secret := range secrets {
				for _, form := range []string{string(secret), hex.EncodeToString(secret), base64.RawStdEncoding.EncodeToString(secret), base64.RawURLEncoding.EncodeToString(secret)} {
					if strings.Contains(string(content), form) {
						s.Errorf("%s holds a secret", path)
					}
				}
			}
			return err
		}))
		if files == 0 {
			s.Errorf("%s holds no file to look at", dir)
		}
	}
}

// On this kind of cluster a token lapses after 30 seconds unless it is renewed.
func TestSecuredTheResourceManagerRenewsAJobsTokens(t *testing.T) {
	s := securedSite(t, "yarn-kerberos-authentication")
	s.hold("m")
	j := s.start("-D", "mapreduce.job.maps=1", "-files", "gate.sh", "-mapper", `sh -c 'cp $HADOOP_TOKEN_FILE_LOCATION $SITE/tokens; exec ./gate.sh m cat'`)
	j.awaitVisits("m", 1)
	lapsed := time.After(31 * time.Second)
	t.Parallel() // The other tests run meanwhile.
	<-lapsed
	s.await("the token to work", func() bool { return s.refusal("fs", "-tokenCacheFile", "tokens", "-ls") == "" })
	s.release("m")
	j.wait(true)
}

func TestSecuredAJobRunsOnTokensThatNothingShows(t *testing.T) {
	s := securedSite(t, "yarn-kerberos")
	keytab, err := os.ReadFile(s.env.Path("kerberos/alice.keytab"))
	s.must(err)
	s.write("keytab", string(keytab))
	s.write("map.sh", `env >"$SITE/environment"; echo "$HADOOP_TOKEN_FILE_LOCATION" >"$SITE/token-file"; dirname "${LOG_DIRS%%,*}" >"$SITE/logs"; exec ./gate.sh m cat`)
	s.hold("m")
	j := s.start("-D", "gostream.kerberos.keytab="+s.local+"/keytab", "-D", "mapreduce.job.maps=1", "-files", "gate.sh,map.sh",
		"-mapper", "sh map.sh", "-reducer", "cat", "-report", "report.html")
	j.awaitVisits("m", 1)
	s.must(os.Remove(s.local + "/keytab")) // The rest of the job has only its tokens.

	var tokens hadooprpc.Credentials
	s.must(tokens.ReadFile(strings.TrimSpace(s.read("token-file"))))
	secrets := [][]byte{keytab[len(keytab)-16:]} // the end of its last key
	var kinds []string
	for _, token := range tokens.Tokens {
		secrets, kinds = append(secrets, token.Password, []byte(token.URLString())), append(kinds, token.Kind)
	}
	if got := strings.Join(kinds, " "); len(kinds) != 2 || !strings.Contains(got, "HDFS") || !strings.Contains(got, "kms") {
		t.Errorf("a worker has the tokens %s", got)
	}
	home := "/tmp/hadoop-yarn/staging/alice/.gostream/"
	s.run("fs", "-get", home+".staging/"+j.id(), "staging")
	s.release("m")
	j.wait(true)
	j.awaitEnd("SUCCEEDED")
	s.run("fs", "-get", home+"history/"+j.id(), "history")
	s.expectNowhere(secrets, s.local, strings.TrimSpace(s.read("logs")))

	// Only a token's owner or its renewer can cancel it.
	s.write("tokens", string(tokens.Encode()))
	s.await("the ResourceManager to cancel the token", func() bool {
		return strings.Contains(s.refusal("fs", "-tokenCacheFile", "tokens", "-ls"), "has expired or was cancelled")
	})
}

// A launcher such as Oozie gets the tokens, and starts the client with no ticket.
func TestSecuredALaunchersTokensStandInForATicket(t *testing.T) {
	s := securedSite(t, "yarn-kerberos")
	s.env.UseKerberos(t)
	security, err := hadooprpc.ReadSecurity(s.properties)
	s.must(err)
	files := mount.New(mount.Config{Properties: s.properties, User: "alice"})
	defer files.Close()
	manager := hadooprpc.NewClient(hadooprpc.Config{
		Addresses: []string{s.properties["yarn.resourcemanager.address"]}, Protocol: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB",
		Login: security.Login("alice"), Principal: hadooprpc.ReadPrincipal(s.properties, "yarn.resourcemanager.principal"),
	})
	defer manager.Close()
	var tokens hadooprpc.Credentials
	s.must(files.AddTokens(t.Context(), &tokens, "hdfs"))
	s.must(manager.AddDelegationToken(t.Context(), &tokens, "hdfs"))
	s.write("tokens", string(tokens.Encode()))
	s.setenv("KRB5CCNAME", s.local+"/absent")

	job := []string{"-D", "mapreduce.job.maps=1", "-input", s.hdfs + "/in", "-mapper", "cat", "-numReduceTasks", "0", "-bareKeys"}
	if got := s.refusal(job...); !strings.HasSuffix(got, "run kinit\n") || strings.Count(got, "\n") != 1 {
		t.Errorf("with no tokens and no ticket: %q", got)
	}
	if got := s.run(append(job, "-tokenCacheFile", "tokens")...); got != "row\n" {
		t.Errorf("with -tokenCacheFile: %q", got)
	}
	s.setenv(hadooprpc.TokenFileVariable, s.local+"/tokens") // They are the launcher's, so the first job has not cancelled them.
	if got := s.run(job...); got != "row\n" {
		t.Errorf("with %s: %q", hadooprpc.TokenFileVariable, got)
	}
	s.setenv(hadooprpc.TokenFileVariable, "")
	inline := tokens.Tokens[0].URLString()
	s.setenv(hadooprpc.TokensVariable, inline)
	if got := s.run("-jt", "local", "-input", s.hdfs+"/in", "-mapper", "env"); !strings.Contains(got, "PATH=") || strings.Contains(got, inline) {
		t.Errorf("with %s, a command's environment is:\n%s", hadooprpc.TokensVariable, got)
	}
}

func TestSecuredAProxyUsersJobRunsThroughAViewInAnEncryptionZone(t *testing.T) {
	s := newSite(t, "yarn-kerberos")
	s.env.Encrypt(t, s.hdfs)
	s.write("in", "row\n")
	s.run("fs", "-put", "in", s.hdfs+"/in")
	s.run("fs", "-chmod", "777", s.hdfs)
	s.setenv("HADOOP_PROXY_USER", "bob")
	defer s.env.Hadoop(t, "fs", "-rm", "-r", "-f", s.hdfs+"/out") // which alice could not
	table, nameNode := "-Dfs.viewfs.mounttable.all.", s.properties["fs.defaultFS"]
	s.run("-fs", "viewfs://all", table+"link./data/zone="+nameNode+s.hdfs, table+"link./tmp="+nameNode+"/tmp", "-D", "mapreduce.job.maps=1",
		"-input", "/data/*/in", "-output", "/data/zone/out", "-files", "viewfs://all/data/zone/in#shipped", "-bareKeys",
		"-mapper", `sh -c 'cat - shipped; echo $mapreduce_map_input_file $USER'`)
	part := s.hdfs + "/out/part-00000"
	if got, listed := s.env.Hadoop(t, "fs", "-cat", part), s.run("fs", "-ls", part); got != "row\nrow\nviewfs://all/data/zone/in bob\n" || !strings.Contains(listed, " bob ") {
		t.Errorf("the job wrote %q as %s", got, listed)
	}
}

func TestSecuredAJobOutlivesAFailoverOfBothMasters(t *testing.T) {
	s := securedSite(t, "yarn-kerberos-integrity")
	s.hold("m")
	j := s.start("-D", "mapreduce.job.maps=1", "-D", "mapreduce.reduce.memory.mb=3072", "-files", "gate.sh", "-mapper", "./gate.sh m cat", "-reducer", "cat", "-bareKeys")
	j.awaitVisits("m", 1)
	s.env.FailOverNameNode(t)
	s.env.FailOverResourceManager(t)
	s.release("m") // The reducer needs a new container, as it is larger.
	j.wait(true)
	if got := s.run("fs", "-cat", s.hdfs+"/out/part-00000"); got != "row\n" {
		t.Errorf("the job wrote %q", got)
	}
}
