package task

import (
	"fmt"
	"os"
	"testing"
)

func TestWorkersOnOneMachineShareNoSlotNumber(t *testing.T) {
	name := fmt.Sprint("gostream-test/", os.Getpid())
	one, other := &slotNumbers{machineName: name}, &slotNumbers{machineName: name}
	first, freeFirst := one.take(0)
	second, freeSecond := other.take(0)
	defer freeSecond()
	freeFirst()
	again, free := one.take(0)
	defer free()
	if first != 0 || second != 1 || again != 0 {
		t.Errorf("got %d, %d and %d", first, second, again)
	}
}
