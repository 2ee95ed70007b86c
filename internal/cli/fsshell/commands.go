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
	// options has their names, between spaces. After one, "=" means that the next word is its value,
	// and "*" that the rest of its own word is.
	options  string
	min, max int // of the other words
}

const many = math.MaxInt

// refusedCommands are the rest of Hadoop's.
const refusedCommands = "-checksum -concat -truncate -getfacl -setfacl -getfattr -setfattr -createSnapshot -deleteSnapshot -renameSnapshot"

func commands() []command {
	var (
		ls     = grammar{"C d h q R t S r u", 0, many}
		du     = grammar{"s h v x", 0, many}
		rm     = grammar{"f r R skipTrash safely", 1, many}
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
		current("-appendToFile", "<localsrc> ... <dst>", grammar{"", 2, many}, (*shell).appendToFile, "Add local files, or standard input as -, to the end of a file."),
		current("-cat", "<src> ...", show, (*shell).cat, "Print files as they are."),
		current("-chgrp", "[-R] GROUP PATH...", change, (*shell).chgrp, "Change the group."),
		current("-chmod", "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", change, (*shell).chmod, "Change permissions."),
		current("-chown", "[-R] [OWNER][:[GROUP]] PATH...", change, (*shell).chown, "Change the owner and the group."),
		current("-copyFromLocal", putUsage, put, (*shell).put, "The same as -put."),
		current("-copyToLocal", getUsage, get, (*shell).get, "The same as -get."),
		current("-count", "[-q] [-u] [-h] [-v] <path> ...", grammar{"q u h v x", 1, many}, (*shell).count, "Count folders, files and bytes; -q adds the quotas, and -u shows only those."),
		current("-cp", "[-f] [-p | -p[top]] <src> ... <dst>", grammar{"f p* d t= q=", 2, many}, (*shell).cp, "Copy files and folders, between file systems too."),
		current("-df", "[-h] [<path> ...]", grammar{"h", 0, many}, (*shell).df, "Show the size and the free space of a file system."),
		current("-du", "[-s] [-h] [-v] <path> ...", du, (*shell).du, "Show bytes, and bytes with all replicas."),
		old("-dus", du, (*shell).du, "s", "du -s"),
		current("-expunge", "[-immediate] [-fs <path>]", grammar{"immediate fs=", 0, 0}, (*shell).expunge, "Delete the old part of HDFS's trash, or with -immediate all."),
		current("-find", "<path> ... <expression> ...", grammar{"", 1, many}, (*shell).find, "Print the paths that pass -name PATTERN or -iname PATTERN, with -print or -print0."),
		current("-get", getUsage, get, (*shell).get, "Copy to the local disk."),
		current("-getmerge", "[-nl] [-skip-empty-file] <src> ... <localdst>", grammar{"nl skip-empty-file", 2, many}, (*shell).getmerge, "Join files into one local file."),
		current("-head", "<file>", grammar{"", 1, 1}, (*shell).head, "Print the first kilobyte."),
		current("-help", "[cmd ...]", grammar{"", 0, many}, (*shell).help, "Describe commands."),
		current("-ls", "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]", ls, (*shell).ls, "List files and folders."),
		old("-lsr", ls, (*shell).ls, "R", "ls -R"),
		current("-mkdir", "[-p] <path> ...", grammar{"p", 1, many}, (*shell).mkdir, "Make folders."),
		current("-moveFromLocal", putUsage, put, (*shell).moveFromLocal, "Copy from the local disk, then remove the source."),
		current("-mv", "<src> ... <dst>", grammar{"", 2, many}, (*shell).mv, "Move within a file system; it never overwrites."),
		current("-put", putUsage, put, (*shell).put, "Copy from the local disk, or from standard input as -."),
		current("-rm", "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...", rm, (*shell).rm, "Remove files, and with -r folders."),
		current("-rmdir", "[--ignore-fail-on-non-empty] <dir> ...", grammar{"-ignore-fail-on-non-empty", 1, many}, (*shell).rmdir, "Remove empty folders."),
		old("-rmr", rm, (*shell).rm, "r", "-rm -r"),
		current("-setrep", "[-R] [-w] <rep> <path> ...", grammar{"R w", 2, many}, (*shell).setrep, "Set the number of replicas, and with -w wait for them."),
		current("-stat", "[format] <path> ...", grammar{"R", 1, many}, (*shell).stat, "Print facts about a path: %a %A %b %F %g %n %o %r %u %x %X %y %Y."),
		current("-tail", "[-f] [-s <milliseconds>] <file>", grammar{"f s=", 1, 1}, (*shell).tail, "Print the last kilobyte, and with -f what is added."),
		current("-test", "-[defswrz] <path>", grammar{"d e f s w r z", 1, 1}, (*shell).test, "Exit with 0 if the path is a folder, exists, is a file, has bytes, may be written, may be read or is empty."),
		current("-text", "<src> ...", show, (*shell).text, "Print compressed files and SequenceFiles as text."),
		current("-touch", "[-a] [-m] [-t yyyyMMdd:HHmmss] [-c] <path> ...", grammar{"a m t= c", 1, many}, (*shell).touch, "Set a file's times, and without -c make it if it is missing."),
		current("-touchz", "<path> ...", grammar{"", 1, many}, (*shell).touchz, "Make empty files."),
		current("-usage", "[cmd ...]", grammar{"", 0, many}, (*shell).help, "Show commands' options."),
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
