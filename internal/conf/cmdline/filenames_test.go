package cmdline

import (
	"slices"
	"testing"
)

func TestPossibleFiles(t *testing.T) {
	env := map[string]string{"HOME": "/home/u", "JOB": "/srv/job"}
	for _, test := range []struct{ command, has, lacks string }{
		{"python3 map.py", "map.py", ""},
		{"./map.py|sort", "./map.py", ""},
		{`sh -c 'python3 map.py --model=big.bin'`, "big.bin", ""},
		{`sh -c 'python3 "my map.py" 1'`, "my map.py", ""},
		{`python3 my\ map.py`, "my map.py", ""},
		{`python3 'map (2).py'`, "map (2).py", ""},
		{`python3 a,b.py`, "a,b.py", ""},
		{`python3 -c 'print(open("words.txt").read())'`, "words.txt", ""},
		{"awk -fmap.awk", "map.awk", ""},
		{"python3 ~/map.py", "/home/u/map.py", ""},
		{`python3 "$JOB"/map.py`, "/srv/job/map.py", ""},
		{"python3 ${JOB}/map.py", "/srv/job/map.py", ""},
		{"python3 -m jobs.map", "jobs/map.py", ""},
		{"cd lib && sh map.sh", "lib/map.sh", ""},
		{"join - <(sort table) 2>>log", "table", "log"},
		{`sh -c "echo >> log; sh map.sh"`, "map.sh", "log"},
		{"grep '>' | python3 map.py | tr 'a' 'b'", "map.py", ""},
		{"tee > >(python3 log.py)", "log.py", ""},
		{`awk "\$1 > $JOB"`, "/srv/job", ""},
		{"sh ${JOB:-.}/map.sh", "/srv/job/map.sh", ""},
		{"sh ${UNSET:-lib}/map.sh", "lib/map.sh", ""},
		{"echo >> 'my log'; cat < table", "table", "my log"},
	} {
		names := PossibleFiles(test.command, func(name string) string { return env[name] })
		if !slices.Contains(names, test.has) || slices.Contains(names, test.lacks) {
			t.Errorf("%s gave %q", test.command, names)
		}
	}
}

func FuzzPossibleFiles(f *testing.F) {
	f.Add(`cd a && sh -c 'echo >> "b c"; python3 -m d ${E:-f}' <<EOF > g`)
	f.Fuzz(func(t *testing.T, command string) {
		if names := PossibleFiles(command, func(string) string { return "" }); !slices.IsSorted(names) || slices.Contains(names, "") {
			t.Errorf("%q gave %q", command, names)
		}
	})
}
