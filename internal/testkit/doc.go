// Package testkit holds, in its folders, what only tests import: case runners, suites, injected faults and real servers.
package testkit
