package job

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// ID is the two numbers of a job's id. YARN's id of the job's application has the same two.
type ID struct {
	Stamp    int64 // a time in milliseconds: of the ResourceManager's start, or else of the submission
	Sequence int32
}

// NewID returns a job id made of the time and a random number, for engines that have no ids of their own.
func NewID() string { return ID{time.Now().UnixMilli(), 1 + rand.Int32N(9999)}.String() }

// ParseID reads a job's id or an application's, spelt exactly as String or Application spells it.
func ParseID(text string) (id ID, ok bool) {
	_, numbers, _ := strings.Cut(text, "_")
	_, err := fmt.Sscanf(numbers, "%d_%d", &id.Stamp, &id.Sequence)
	return id, err == nil && (text == id.String() || text == id.Application())
}

// String returns a name such as job_1714555800000_0001.
func (id ID) String() string { return id.Named("job") }

// Application returns a name such as application_1714555800000_0001.
func (id ID) Application() string { return id.Named("application") }

// Named returns the id with any prefix.
func (id ID) Named(prefix string) string {
	return fmt.Sprintf("%s_%d_%04d", prefix, id.Stamp, id.Sequence)
}
