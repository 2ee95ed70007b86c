package job

import "fmt"

// MapSkippedRecords is the counter, in the Framework group, of the bad records that were left out.
const MapSkippedRecords = "Map skipped records"

// BadRecord is a record on which the mapper fails when it is given no other. Secrets are masked in it.
type BadRecord struct {
	Index  int64  // among the records of its split, from 0
	Place  string // such as logs/a.txt:1234
	Text   string // its start, which may hold any bytes
	Reason string // how the mapper ended, and the last line of its standard error
}

func (r BadRecord) String() string { return fmt.Sprintf("%s %q: %s", r.Place, r.Text, r.Reason) }
