//go:build !linux

package extsort

func askForHugePages([]byte) {}

func discardRange(SpillFile, int64, int64) {}

func retireRange(SpillFile, int64, int64) {}

func takeSmallPages([]byte) bool { return false }
