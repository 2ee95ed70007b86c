//go:build !linux

package extsort

func askForHugePages([]byte) {}

func discardRange(SpillFile, int64, int64) {}

func shortOfRoom(SpillFile) bool { return false }

func takeSmallPages([]byte) bool { return false }
