package job

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// NewID returns a job id made of the time and a random number, for engines that have no ids of their own.
func NewID() string {
	return fmt.Sprintf("job_%d_%04d", time.Now().UnixMilli(), 1+rand.IntN(9999))
}
