package task

import (
	"math/bits"
	"testing"
)

func TestAllPipesFitTheQuotaWithoutRounding(t *testing.T) {
	for slots := 1; slots <= 1024; slots++ {
		size := pipeBytes(slots)
		fits, largest := 2*slots*size <= allPipesBytes, size == maxPipeBytes || 4*slots*size > allPipesBytes
		if bits.OnesCount(uint(size)) != 1 || !fits || !largest {
			t.Fatalf("%d slots get pipes of %d bytes", slots, size)
		}
	}
}
