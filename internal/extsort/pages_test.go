package extsort

import (
	"testing"
	"time"
)

func TestRunsTakeTheKindOfPagesThatIsCheaperNow(t *testing.T) {
	var c pageChooser
	for _, phase := range []struct {
		cost [2]time.Duration
		want pageKind
	}{
		{[2]time.Duration{hugePages: 130, smallPages: 500}, hugePages},
		{[2]time.Duration{hugePages: 2700, smallPages: 500}, smallPages},
		{[2]time.Duration{hugePages: 130, smallPages: 500}, hugePages},
		{[2]time.Duration{hugePages: 2700, smallPages: 3000}, hugePages},
	} {
		wanted := 0
		for range 200 {
			kind := c.choose()
			if c.note(kind, phase.cost[kind]); kind == phase.want {
				wanted++
			}
		}
		if wanted < 170 {
			t.Errorf("at costs of %d, only %d of 200 runs took kind %d", phase.cost, wanted, phase.want)
		}
	}
}
