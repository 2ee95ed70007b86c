// Package process runs one of a job's commands: it feeds its input, collects its output, passes on
// its standard error, notices when it hangs, and leaves none of its processes behind.
//
// # The goroutines
//
// A command such as "grep x | wc -l" has two stages. Each is a process that leads a process group of its own.
//
//	feed --stdin--> grep x --> wc -l --stdout--> collect
//	                  |          |
//	                  +----------+-----stderr--> Command.Stderr
//
// The caller's goroutine runs feed. One goroutine runs collect and one reads standard error, so a command
// that writes before it has read cannot block on a full pipe. One for each stage waits for its exit.
// The last is the supervisor, which goes through four steps:
//
//  1. It waits until every stage has exited, and meanwhile checks for a command that hangs (watch.go).
//  2. If a pipe is still in use, the command has left children. It waits for those that work (children.go).
//  3. It kills whatever is left.
//  4. It releases the other goroutines: further input is dropped, and the outputs end after what their pipes hold.
//
// Any goroutine that fails cancels one context with its error, and the supervisor then skips to step 3.
// The first error wins. So if feed cannot read its file, that is reported, and not the SIGKILL that follows.
//
// The stages are reaped last of all. Until then their process ids, which are also their groups' ids,
// cannot go to another program. If gostream itself is killed, a small shell does step 3 (guard.go).
//
// # Waiting on a pipe
//
// gostream's ends of the pipes never block. A goroutine moves bytes until the pipe is empty, or for input
// full. That is one round. Then it has two ways to wait (pipeend.go):
//
//   - Poll: Go's network poller wakes it at the command's next read or write. This adds no delay,
//     but each wake-up costs some microseconds of CPU.
//   - Nap: it takes the pipe out of the poller and sleeps for 1 to 32 ms, while the pipe fills or drains.
//
// The bytes moved in each round choose between the two (pace.go). Say a script prints a line of 100 bytes
// every 20 µs and flushes each. Polling would wake gostream 50,000 times a second. After 32 such small
// rounds the naps begin. A nap of 1 ms finds 5 KB in a pipe of 1 MiB, so the naps double, up to 32 ms and
// 160 KB: 31 wake-ups a second, and the script never meets a full pipe. If the script speeds up and a nap
// finds the pipe over a third full, the naps shorten. If even 1 ms fills half of it, polling resumes.
//
// # Input without a copy
//
// On Linux, input that lies in a file is lent to the pipe by reference, with splice (pipe.go).
// Other large writes go through a second pipe (relay.go).
package process
