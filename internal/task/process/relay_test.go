package process

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"testing"
)

func TestRelayedBytesArriveInOrder(t *testing.T) {
	text := make([]byte, 12<<20)
	rand.NewChaCha8([32]byte{}).Read(text)
	for script, want := range map[string][]byte{
		"cat": text,
		"dd bs=3000 count=900 2>/dev/null; sleep 0.1; cat": text,
		"head -c 5000000": text[:5000000],
	} {
		for _, pipeBytes := range []int{0, 1 << 20} {
			c, random := shell(t, script), rand.New(rand.NewPCG(1, 2))
			c.PipeBytes = pipeBytes
			var out bytes.Buffer
			_, err := c.Run(t.Context(), func(_ context.Context, stdin *Stdin) (err error) {
				for rest := text; len(rest) > 0 && err == nil; {
					n := min(1+random.IntN(1<<(10+random.IntN(11))), len(rest))
					_, err = stdin.Write(rest[:n])
					rest = rest[n:]
				}
				if (stdin.relay != nil) != canSplice {
					t.Errorf("%s: the relay is %v", script, stdin.relay)
				}
				return err
			}, func(stdout io.Reader) error {
				_, err := out.ReadFrom(stdout)
				return err
			})
			if err != nil || !bytes.Equal(out.Bytes(), want) {
				t.Errorf("%s, pipes of %d: %d bytes, %v", script, pipeBytes, out.Len(), err)
			}
		}
	}
}
