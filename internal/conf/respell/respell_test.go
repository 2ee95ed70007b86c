package respell

import (
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

type grammar struct {
	D      []string `name:"D" sep:"none"`
	Input  []string `type:"words"`
	Mapper string
	Count  int
	Lazy   bool `name:"lazyOutput"`
}

func parse(words []string) (grammar, error) {
	var g grammar
	parser, err := New(&g, kong.NoDefaultHelp())
	if err == nil {
		words, err = Words(parser.Model.Node, words)
	}
	if err == nil {
		_, err = parser.Parse(words)
	}
	return g, err
}

func TestHadoopsSpellings(t *testing.T) {
	got, err := parse([]string{
		"-input", "-", "b,c", "-Dx=1,2", "-mapper", "-\xfe", "--input=d", "e", "-lazyOutput", "-D", "-y= ", "-mapper", "later", "-D", `"z=a b"`, "-D", `"a" "b"`, "--count", "010",
	})
	want := grammar{D: []string{"x=1,2", "-y= ", "z=a b", `"a" "b"`}, Input: []string{"-", "b,c", "d", "e"}, Mapper: "-\xfe", Count: 10, Lazy: true}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("parsed %#v, %v; want %#v", got, err, want)
	}
}

func TestErrorsUseHadoopsSpelling(t *testing.T) {
	for args, want := range map[string]string{
		"-maper cat":    `unknown flag -maper, did you mean "-mapper"?`,
		"-count two":    `-count: "two" is not a whole number`,
		"-mapper":       "-mapper needs a value",
		"-mapper=":      "-mapper needs a value, and is given an empty one",
		"–mapper cat":   "–mapper starts with a typographic dash: type -mapper",
		"-mapper cut 1": "unexpected argument 1",
	} {
		if _, err := parse(strings.Fields(args)); err == nil || Text(err.Error()) != want {
			t.Errorf("%s gives %v, want %s", args, err, want)
		}
	}
}

// FuzzWords holds that a value arrives byte for byte, and that no words that follow can change or crash that.
func FuzzWords(f *testing.F) {
	f.Add("cat", "-input\x00a\x00b\x00-D\x00a\x00=\x00--")
	f.Add("--x=\xff", "-Da=b\x00--count=1\x00-\x00---")
	f.Add("-", "-lazyOutput=false\x00-input\x00\"a\"")
	f.Fuzz(func(t *testing.T, value, more string) {
		if value == "" || value[0] == '"' { // These are refused or unquoted.
			value = "x" + value
		}
		words := []string{"-mapper", value, "-input", value, "-D", "a=" + value}
		if _, err := parse(words); err != nil {
			t.Fatalf("%q: %v", words, err)
		}
		g, err := parse(append(words, strings.Split(more, "\x00")...))
		if err == nil && (g.Mapper != value || g.Input[0] != value || g.D[0] != "a="+value) {
			t.Errorf("%q arrived as %#v", value, g)
		}
	})
}
