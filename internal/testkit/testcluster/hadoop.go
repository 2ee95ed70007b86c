package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

//go:embed minicluster
var miniClusterFiles embed.FS

// startHadoop starts Hadoop's mini cluster in one JVM. The kinds:
//
//   - yarn has one NameNode and one ResourceManager.
//   - yarn-ha has two of each, and YARN's memory checks are on.
//   - yarn-mapreduce adds the shuffle service that Hadoop's own jobs need. It and
//     they listen on every interface, so use it where there is only loopback.
//   - yarn-kerberos has Kerberos on at the level privacy, and a key server. Security.java lists its users.
//   - yarn-kerberos-integrity and yarn-kerberos-authentication have the other levels. The first has two of each server.
//   - hdfs has no YARN and no Kerberos. It has five DataNodes and a key server, and only its servers
//     know that trash and dfs.encrypt.data.transfer are on.
func startHadoop(ctx context.Context, s *site) (map[string]string, error) {
	home := s.path("minicluster")
	server, conf := filepath.Join(home, "server"), filepath.Join(home, "conf")
	sources, err := fs.Sub(miniClusterFiles, "minicluster")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(home), os.CopyFS(server, sources)); err != nil {
		return nil, err
	}
	jars, err := resolveJars(ctx)
	if err != nil {
		return nil, err
	}

	classPath := "CLASSPATH=" + server + ":" + jars
	javac := exec.CommandContext(ctx, "javac", "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-proc:none", "MiniCluster.java", "Security.java")
	javac.Dir, javac.Env = server, append(os.Environ(), classPath)
	if output, err := javac.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("javac: %w\n%s", err, output)
	}

	java := exec.Command("java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
		"-Djdk.lang.Process.launchMechanism=VFORK", // Without its native library, Hadoop starts a process for each chmod.
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir="+home,
		"-Djdk.net.hosts.file="+filepath.Join(server, "hosts"), // no name server is asked
		"MiniCluster", s.kind)
	java.Dir = home
	java.Env = append(os.Environ(), classPath,
		"HADOOP_CONF_DIR="+conf) // which NodeManagers pass on to containers
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(server, "hosts"), []byte("127.0.0.1 localhost "+hostname+"\n"), 0o644); err != nil {
		return nil, err
	}
	// The JVM stops when this pipe closes, so it cannot outlive us, and needs no signal.
	lifeline, err := java.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := s.spawn("minicluster", java, syscall.Signal(0)); err != nil {
		return nil, err
	}
	s.stops = append(s.stops, func() { lifeline.Close() })

	var controlURL []byte
	err = s.await(ctx, func() (err error) {
		controlURL, err = os.ReadFile(filepath.Join(home, "ready"))
		return err
	})
	env := map[string]string{
		"HADOOP_CONF_DIR":       conf,
		"MINICLUSTER_CLASSPATH": conf + ":" + server + ":" + jars,
		"MINICLUSTER_CONTROL":   string(controlURL),
	}
	if strings.HasPrefix(s.kind, "yarn-kerberos") {
		env["KRB5_CONFIG"] = filepath.Join(home, "kerberos", "krb5.conf")
		env["KRB5CCNAME"] = "FILE:" + filepath.Join(home, "kerberos", "ticket")
	}
	return env, err
}

// resolveJars has Maven fetch what pom.xml lists, and returns the class path.
func resolveJars(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "gostream-maven-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, miniClusterFiles); err != nil {
		return "", err
	}
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet",
		"org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath", "-Dmdep.outputFile=classpath")
	maven.Dir = filepath.Join(dir, "minicluster")
	if output, err := maven.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetch Hadoop with Maven: %w\n%s", err, output)
	}
	jars, err := os.ReadFile(filepath.Join(maven.Dir, "classpath"))
	return string(jars), err
}
