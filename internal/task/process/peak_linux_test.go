package process

import (
	"os/exec"
	"testing"
)

func TestTheLivePeakIsThatOfTheLargestProcessBelow(t *testing.T) {
	const held = 8 << 20
	const inner = `text=$(head -c 8388608 /dev/zero | tr '\0' a); echo; read -r end`
	outer := exec.Command("sh", "-c", `sh -c "$1"; exit 0`, "sh", inner)
	stdin, _ := outer.StdinPipe() // These fail only after Start.
	stdout, _ := outer.StdoutPipe()
	if err := outer.Start(); err != nil {
		t.Fatal(err)
	}
	defer outer.Wait()
	defer stdin.Close()
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if peak := livePeak(outer.Process.Pid); peak < held || peak > 20*held {
		t.Errorf("the peak is %d bytes, where the inner shell holds %d", peak, held)
	}
}
