//go:build clients

package main

import (
	"testing"

	"github.com/gostream/gostream/internal/testkit/conformance"
)

// TestClients needs the Python packages that `make test-clients` installs.
func TestClients(t *testing.T) {
	suite := newSuite(t)
	for _, name := range (conformance.Suite{Root: "../../testdata/clients"}).Cases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suite.Run(t, "../clients/"+name)
		})
	}
}
