package cmdline

import (
	"strings"
	"testing"
)

func TestOnlyAPlainPipelineIsTakenApart(t *testing.T) {
	for text, want := range map[string]string{ // stages, with ? after a search
		`LC_ALL=C /bin/grep 'a|b' 2>/dev/null | sed "s/|/é/"|rg x`: `LC_ALL=C /bin/grep 'a|b' 2>/dev/null? ¦ sed "s/|/é/" ¦ rg x?`,
		"cut -f1 |\n  while read x; do echo $x | tac; done >&2":    "cut -f1 ¦ while read x; do echo $x | tac; done >&2",
		`grep x # no | pipe`:   `grep x # no | pipe?`,
		`grep x < absent`:      `grep x < absent`,
		`! grep x | cat`:       `! grep x | cat`,
		`cd d; grep x | cat`:   `cd d; grep x | cat`,
		`grep x | cat && true`: `grep x | cat && true`,
		`grep x |& cat`:        `grep x |& cat`,
		"cat <<E | tac\na\nE":  "cat <<E | tac\na\nE",
		`grep 'unclosed | cat`: `grep 'unclosed | cat`,
	} {
		var got []string
		for _, stage := range ParseScript(text).Stages {
			if stage.IsSearch {
				stage.Text += "?"
			}
			got = append(got, stage.Text)
		}
		if strings.Join(got, " ¦ ") != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestScriptWordsAreThoseThatNeedNoExpansion(t *testing.T) {
	if got := strings.Join(ParseScript(`python3 "my m.py" --stop='a b' $HOME/x *.txt < in`).Words, ","); got != "python3,my m.py,--stop=a b,in" {
		t.Errorf("got %s", got)
	}
}
