package cmdline

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func isProgram(word string) bool { return word == "cat" || word == "sort" }

func TestParse(t *testing.T) {
	one := func(words ...string) [][]string { return [][]string{words} }
	for text, want := range map[string]Command{
		"":                             {},
		"  cat   -n ":                  {Stages: one("cat", "-n")},
		`cut -d' ' -f2`:                {Stages: one("cut", "-d", " ", "-f2")},
		`a"b 'c'"d`:                    {Stages: one("a", "b 'c'", "d")},
		"cut -d\t a\\ b $HOME":         {Stages: one("cut", "-d\t", `a\`, "b", "$HOME")},
		`sh -c 'grep '\''x y'\'''`:     {Stages: one("sh", "-c", "grep 'x y'")},
		`tr '' x`:                      {Stages: one("tr", "x"), DroppedEmpty: true},
		`echo "a b`:                    {Stages: one("echo", "a b"), Unclosed: true},
		`awk '{}'| sort -r | cat`:      {Stages: [][]string{{"awk", "{}"}, {"sort", "-r"}, {"cat"}}},
		`cut -d | -f 2`:                {Stages: one("cut", "-d", "|", "-f", "2"), AfterBars: []string{"-f"}},
		`grep '|' cat a|cat |`:         {Stages: one("grep", "|", "cat", "a|cat", "|")},
		`| cat`:                        {Stages: one("|", "cat")},
		`cat 2>/dev/null && sort '&&'`: {Stages: one("cat", "2>/dev/null", "&&", "sort", "&&"), Operators: []string{"2>/dev/null", "&&"}},
		"tr \xfe \x01":                 {Stages: one("tr", "\xfe", "\x01")},
	} {
		if got := Parse(text, isProgram); !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%q) = %#v, want %#v", text, got, want)
		}
	}
}

func TestAShellReadsJoinedWordsBack(t *testing.T) {
	words := []string{"it's", "", "$HOME `id`", "a\nb", `\`, "*", "~", "\xff", "|"}
	out, err := exec.Command("sh", "-c", Join([][]string{append([]string{"printf", `%s\0`}, words...), {"cat"}})).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("the shell printed %q, %v; want %q", out, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`cut -d' ' -f2 | sort`, `sh -c 'a '\''b'\'''`, `"a`, `'' | | cat`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stages := Parse(text, isProgram).Stages
		for _, stage := range stages {
			if len(stage) == 0 || slices.Contains(stage, "") {
				t.Fatalf("empty stage or word in %q", stages)
			}
		}
		if again := Parse(Join(stages), isProgram).Stages; !reflect.DeepEqual(again, stages) {
			t.Fatalf("%q was joined and split into %q", stages, again)
		}
	})
}
