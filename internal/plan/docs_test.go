package plan

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/cli/fsshell"
)

const root = "../.."

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func quotedIn(text string) []string {
	var names []string
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// documented returns the names in the compatibility table's rows of one kind and status.
func documented(t *testing.T, kind, status string) []string {
	var names []string
	for line := range strings.Lines(readFile(t, root+"/docs/compatibility.md")) {
		if cells := strings.Split(line, " | "); len(cells) > 3 && cells[0] == "| "+kind && cells[2] == status {
			names = append(names, quotedIn(cells[1])...)
		}
	}
	if len(names) == 0 {
		t.Fatalf("the table has no %s that is %s", kind, status)
	}
	return names
}

func wantSameNames(t *testing.T, what string, inDocs, inCode []string) {
	t.Helper()
	for _, name := range inDocs {
		if !slices.Contains(inCode, name) {
			t.Errorf("%s: %s is in the docs and not in the code", what, name)
		}
	}
	for _, name := range inCode {
		if !slices.Contains(inDocs, name) {
			t.Errorf("%s: %s is in the code and not in the docs", what, name)
		}
	}
}

func TestTheCompatibilityTableMatchesTheCode(t *testing.T) {
	var warned, classNames, commands []string
	for _, p := range ineffective {
		warned = append(warned, p.name)
	}
	for _, p := range protections {
		warned = append(warned, p.name)
	}
	for _, name := range slices.Concat(mappers.names(), reducers.names(), inputFormats.names(), recordReaders.names(),
		outputFormats.names(), lazyFormats.names(), partitioners.names(), comparators.names(), codecs().names()) {
		classNames = append(classNames, shortName(name))
	}
	for _, c := range fsshell.Commands() {
		commands = append(commands, c.Name)
	}
	wantSameNames(t, "supported properties", documented(t, "property", "supported"), strings.Fields(obeyed))
	wantSameNames(t, "warned properties", documented(t, "property", "warned"), warned)
	wantSameNames(t, "refused properties", documented(t, "property", "refused"), strings.Fields(refused))
	wantSameNames(t, "classes", documented(t, "class", "supported"), classNames)
	wantSameNames(t, "fs commands", documented(t, "fs", "supported"), commands)
	for _, name := range documented(t, "fs", "refused") {
		wantEqual(t, "fs has "+name, slices.Contains(commands, name), false)
	}
	for _, name := range namesIn(strings.Join(documented(t, "property", "ignored"), " ")) {
		wantEqual(t, name+" is obeyed", matches(namesIn(obeyed), name), false)
		wantEqual(t, name+" draws warnings", planned(t, "-D "+name+"=x").Warnings, nil)
	}
}

func TestTheReferenceDescribesEachOfOurProperties(t *testing.T) {
	var described []string
	for line := range strings.Lines(readFile(t, root+"/docs/reference.md")) {
		if strings.HasPrefix(line, "| `gostream.") {
			described = append(described, quotedIn(strings.Split(line, " | ")[0])...)
		}
	}
	wantSameNames(t, "gostream's properties", described, strings.Fields(own))
}

// A property that some package reads and no table lists would be called unknown to the user who sets it.
func TestTheTablesHoldEachPropertyThatTheCodeNames(t *testing.T) {
	listed := namesIn(obeyed + own + refused)
	ours := regexp.MustCompile(`"(gostream\.\w+\.[\w.]*\w)"`)
	readHere := regexp.MustCompile(`\b[bs]\.(?:text|word|flag|number|numberIn|limit|size|list|has)\("([\w.-]+\w)"[,)]`)
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source := readFile(t, name)
		found := ours.FindAllStringSubmatch(source, -1)
		if filepath.Base(filepath.Dir(name)) == "plan" {
			found = append(found, readHere.FindAllStringSubmatch(source, -1)...)
		}
		for _, match := range found {
			if !matches(listed, match[1]) {
				t.Errorf("%s names %s, which properties.go lacks", name, match[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
