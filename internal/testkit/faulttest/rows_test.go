package faulttest

import (
	"fmt"
	"sync"
)

// manyRows is enough rows to fill a pipe of 1 MiB, and to spill within a budget of 1 MB.
const manyRows = 60000

var allRows = sync.OnceValue(func() string {
	var text []byte
	for i := range uint64(2 * manyRows) {
		text = fmt.Appendf(text, "%07d\t%016x\n", i*7919%1000003, (i+1)*0x9e3779b97f4a7c15)
	}
	return string(text)
})

// rows returns n lines of 25 bytes, whose keys are distinct and out of order. They compress badly.
func rows(n int) string { return allRows()[:25*n] }

var knownParts sync.Map // by [2]int: rows and reducers

// sortedParts is what a job makes of rows(n), with cat for each command.
func sortedParts(n, reduces int) []string {
	parts, _ := knownParts.LoadOrStore([2]int{n, reduces}, sync.OnceValue(func() []string {
		return model{separator: "\t", keyFields: 1, reduces: reduces}.run(rows(n))
	}))
	return parts.(func() []string)()
}
