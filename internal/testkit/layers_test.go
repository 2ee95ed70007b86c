package testkit

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gostream/gostream/"

// layers lists the folders of internal/ from the top down, with the public packages where they fit in.
// docs/architecture.md says what each is for.
var layers = [][]string{
	{"cli"},
	{"stream"},
	{"engine"},
	{"schedule", "report"},
	{"task"},
	{"plan"},
	{"builtin", "shuffle", "commit", "sortmerge"},
	{"format", "extsort"},
	{"job"},
	{"fsys"},
	{"genericopts", "dcache"},
	{"hadooprpc"},
	{"conf"},
}

// folderOf returns the entry of layers that an import path of this module belongs to.
func folderOf(importPath string) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(importPath, module), "internal/"), "/")
	return folder
}

// depthOf returns a folder's row in layers, or -1.
func depthOf(folder string) int {
	return slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, folder) })
}

func TestImportsOnlyPointDown(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	list.Stderr = os.Stderr
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		importer, from := packages[0], folderOf(packages[0])
		if from == "testkit" {
			continue
		}
		if depthOf(from) < 0 && strings.HasPrefix(importer, module+"internal/") {
			t.Errorf("%s is in no layer", importer)
		}
		for _, imported := range packages[1:] {
			to := folderOf(imported)
			if !strings.HasPrefix(imported, module) || to == from {
				continue
			}
			checked++
			if depthOf(to) <= depthOf(from) {
				t.Errorf("%s imports %s, which is not in a layer below it", importer, imported)
			}
		}
	}
	if checked == 0 {
		t.Fatal("go list named no import of this module")
	}
}
