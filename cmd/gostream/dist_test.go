//go:build dist

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// TestDist installs the last commit in each way that works on this machine, and runs the README's first job.
func TestDist(t *testing.T) {
	dir := t.TempDir()
	install := exec.Command("bash", "-euc", `
		git clone -q "file://$(git rev-parse --show-toplevel)" "$1/clone"
		cd "$1/clone"
		GOBIN=$1/go CGO_ENABLED=0 go install -trimpath -buildvcs=true ./cmd/gostream
		make dist PLATFORMS="$2"
		cd dist
		sha256sum -c SHA256SUMS
		mkdir "$1/archive"
		tar -C "$1/archive" --strip-components 1 -xzf *.tar.gz
		dpkg-deb -x *.deb "$1/deb"
		zcat "$1/deb/usr/share/man/man1/gostream.1.gz" | cmp - "$1/archive/gostream.1"
		grep -F -e '\-\-reduce CMD' "$1/archive/gostream.1"
		for program in "$1"/{go,archive,deb/usr/bin}/gostream; do
			"$program" version | grep "$(git rev-parse --short HEAD)\|$(git describe --tags --always)"
		done
		rm -rf "$1/clone"`, "bash", dir, "linux/"+runtime.GOARCH)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, bin := range []string{"go", "archive", "deb/usr/bin"} {
		readTranscripts(t, "README.md")[0].check(t, t.TempDir(), "PATH="+filepath.Join(dir, bin)+":"+os.Getenv("PATH"))
	}
}
