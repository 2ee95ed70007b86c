package keyfield

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestShortIntegersGetTheCodesOfAnyNumber(t *testing.T) {
	random, short := rand.New(rand.NewPCG(1, 1)), 0
	for range 200000 {
		padded := make([]byte, 20)
		for i := range padded {
			if padded[i] = "0000123456789"[random.IntN(13)]; random.IntN(30) == 0 {
				padded[i] = byte(random.IntN(256))
			}
		}
		n := random.IntN(16)
		if got, ok := appendShortInteger([]byte("x"), padded[:n]); ok {
			short++
			if want, _ := appendNumber([]byte("x"), padded[:n:n]); !bytes.Equal(got, want) {
				t.Fatalf("%q has the code %x, not %x", padded[:n], got, want)
			}
		}
	}
	if short < 50000 {
		t.Errorf("only %d texts took the short way", short)
	}
}
