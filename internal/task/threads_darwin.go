package task

// processRoom returns enough, because on macOS the limit on processes does not count threads.
func processRoom(enough int) int { return enough }
