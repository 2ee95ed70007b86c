// Package faulttest holds only tests. They put whole jobs under faults and check
// the promise of docs/reliability.md: a job gives the right output, or fails
// clearly and leaves nothing behind.
package faulttest
