package fsshell

import (
	"math"
	"slices"
)

// Command describes one of the shell's commands.
type Command struct {
	Name    string // with its dash
	Usage   string // its options and arguments
	Summary string
}

// Commands returns every command, in order of name.
func Commands() []Command {
	var all []Command
	for _, c := range commands() {
		all = append(all, c.Command)
	}
	return all
}

type command struct {
	Command
	grammar
	run func(s *shell, args []string) error
	// An old name runs with an option implied, and points to its replacement.
	implied, replacement string
}

// grammar says what words a command takes. Options come first and cannot be combined.
type grammar struct {
	options  string // without their dashes, between spaces; a last "=" means that a value follows
	min, max int    // of the other words
}

const many = math.MaxInt

func commands() []command {
	var (
		ls     = grammar{"C d h R t S r", 0, many}
		du     = grammar{"s h v x", 0, many}
		rm     = grammar{"f r R skipTrash", 1, many}
		put    = grammar{"f p l d t= q=", 1, many}
		get    = grammar{"f p crc ignoreCrc t= q=", 1, many}
		show   = grammar{"ignoreCrc", 1, many}
		change = grammar{"R", 2, many}
	)
	const putUsage, getUsage = "[-f] [-p] <localsrc> ... <dst>", "[-f] [-p] <src> ... <localdst>"
	current := func(name, usage string, g grammar, run func(*shell, []string) error, summary string) command {
		return command{Command: Command{name, usage, summary}, grammar: g, run: run}
	}
	old := func(name string, g grammar, run func(*shell, []string) error, implied, replacement string) command {
		return command{Command{name, "<path> ...", "The old name of " + replacement + "."}, g, run, implied, replacement}
	}
	return []command{
		current("-cat", "<src> ...", show, (*shell).cat, "Print files as they are."),
		current("-chgrp", "[-R] GROUP PATH...", change, (*shell).chgrp, "Change the group."),
		current("-chmod", "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", change, (*shell).chmod, "Change permissions."),
		current("-chown", "[-R] [OWNER][:[GROUP]] PATH...", change, (*shell).chown, "Change the owner and the group."),
		current("-copyFromLocal", putUsage, put, (*shell).put, "The same as -put."),
		current("-copyToLocal", getUsage, get, (*shell).get, "The same as -get."),
		current("-count", "[-h] [-v] <path> ...", grammar{"h v x", 1, many}, (*shell).count, "Count folders, files and bytes."),
		current("-cp", "[-f] [-p] <src> ... <dst>", grammar{"f p d t= q=", 2, many}, (*shell).cp, "Copy files and folders, between file systems too."),
		current("-du", "[-s] [-h] [-v] <path> ...", du, (*shell).du, "Show bytes, and bytes with all replicas."),
		old("-dus", du, (*shell).du, "s", "du -s"),
		current("-get", getUsage, get, (*shell).get, "Copy to the local disk."),
		current("-getmerge", "[-nl] [-skip-empty-file] <src> ... <localdst>", grammar{"nl skip-empty-file", 2, many}, (*shell).getmerge, "Join files into one local file."),
		current("-head", "<file>", grammar{"", 1, 1}, (*shell).head, "Print the first kilobyte."),
		current("-help", "[cmd ...]", grammar{"", 0, many}, (*shell).help, "Describe commands."),
		current("-ls", "[-C] [-d] [-h] [-R] [-t] [-S] [-r] [<path> ...]", ls, (*shell).ls, "List files and folders."),
		old("-lsr", ls, (*shell).ls, "R", "ls -R"),
		current("-mkdir", "[-p] <path> ...", grammar{"p", 1, many}, (*shell).mkdir, "Make folders."),
		current("-moveFromLocal", putUsage, put, (*shell).moveFromLocal, "Copy from the local disk, then remove the source."),
		current("-mv", "<src> ... <dst>", grammar{"", 2, many}, (*shell).mv, "Move within a file system; it never overwrites."),
		current("-put", putUsage, put, (*shell).put, "Copy from the local disk, or from standard input as -."),
		current("-rm", "[-f] [-r|-R] [-skipTrash] <src> ...", rm, (*shell).rm, "Remove files, and with -r folders."),
		current("-rmdir", "[--ignore-fail-on-non-empty] <dir> ...", grammar{"-ignore-fail-on-non-empty", 1, many}, (*shell).rmdir, "Remove empty folders."),
		old("-rmr", rm, (*shell).rm, "r", "-rm -r"),
		current("-stat", "[format] <path> ...", grammar{"R", 1, many}, (*shell).stat, "Print facts about a path: %a %A %b %F %g %n %o %r %u %y %Y."),
		current("-tail", "[-f] [-s <milliseconds>] <file>", grammar{"f s=", 1, 1}, (*shell).tail, "Print the last kilobyte, and with -f what is added."),
		current("-test", "-[defsz] <path>", grammar{"d e f s z", 1, 1}, (*shell).test, "Exit with 0 if the path is a folder, exists, is a file, has bytes or has none."),
		current("-text", "<src> ...", show, (*shell).text, "Print compressed files and SequenceFiles as text."),
		current("-touchz", "<path> ...", grammar{"", 1, many}, (*shell).touchz, "Make empty files."),
	}
}

func lookUp(name string) (command, bool) {
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.Name == name })
	if i < 0 {
		return command{}, false
	}
	return all[i], true
}
