//go:build race

package faulttest

func init() { raceDetector = true }
