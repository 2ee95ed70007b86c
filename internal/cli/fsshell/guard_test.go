package fsshell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The guard is only asked here, about names below a temporary root. Nothing is removed.
func TestTheGuardProtectsTheSystemAndHomes(t *testing.T) {
	root := realName(t.TempDir())
	for _, dir := range []string{"/usr/bin", "/data/people/ann", "/work"} {
		if err := os.MkdirAll(root+dir, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"/work/system": "/usr", "/work/staff": "/data/people", "/ann": "/data/people/ann"} {
		if err := os.Symlink(root+target, root+link); err != nil {
			t.Fatal(err)
		}
	}
	g := guard{root: root, homes: []string{root + "/ann", ""}}
	for protected, names := range map[bool]string{
		true: `/ /usr /USR /usr/bin /usr/bin/env /usr/local /etc/passwd /tmp /var /var/lib/dpkg /home /home/bob /root /Users/bob /dev/null
			/private /private/tmp /private/etc/hosts /ann /data/people/ann /data/people /data /work/system/bin /work/staff/ann`,
		false: `/user /user/ann /output /tmp/out /usr/hadoop /usr/src/app/out /usr/local/hadoop/out /home/bob/out /ann/out /dev/shm/out
			/var/tmp/out /private/tmp/out /data/people/anna /data/sets /work/system /work/staff /library2 /binary`,
	} {
		for name := range strings.FieldsSeq(names) {
			if what := g.protects(filepath.Join(root, name)); (what != "") != protected {
				t.Errorf("%s is taken for %q", name, what)
			}
		}
	}
}
