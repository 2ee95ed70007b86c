// Package cmdline splits a mapper's or reducer's command as Hadoop does, with no shell.
//
// Words end at spaces and at every opening or closing quote, so -d' ' is two words. Nothing is
// escaped or expanded, and an empty word vanishes. There are two additions: a bare | before a
// program makes a pipeline, and a quote may be put inside single quotes as mrjob does it:
//
//	'it'\''s'
package cmdline

import "strings"

// A Command is a split command line.
type Command struct {
	Stages [][]string // the programs of a pipeline with their arguments; nil if there are no words

	// What a user may not expect:
	DroppedEmpty bool     // '' or "" vanished
	Unclosed     bool     // the last quote is never closed
	AfterBars    []string // the words that follow a bare | and name no program, so that the | is an argument
	Operators    []string // bare words such as > and &&, which are arguments too
}

type word struct {
	text   string
	quoted bool
}

// Parse splits text. isProgram tells whether a word names a program.
func Parse(text string, isProgram func(word string) bool) Command {
	var c Command
	var stage []string
	words := c.split(text)
	for i, w := range words {
		switch {
		case w.quoted:
		case w.text == "|" && len(stage) > 0 && i+1 < len(words):
			if isProgram(words[i+1].text) {
				c.Stages, stage = append(c.Stages, stage), nil
				continue
			}
			c.AfterBars = append(c.AfterBars, words[i+1].text)
		case w.text == "&&" || w.text == "||" || w.text == ">>" || strings.HasPrefix(w.text, "2>"):
			c.Operators = append(c.Operators, w.text)
		}
		stage = append(stage, w.text)
	}
	if stage != nil {
		c.Stages = append(c.Stages, stage)
	}
	return c
}

func (c *Command) split(text string) []word {
	const escapedQuote = `'\''`
	var (
		words   []word
		current []byte
		quote   byte // the open quote, or 0
	)
	end := func() {
		if len(current) > 0 {
			words = append(words, word{string(current), quote != 0})
		}
		current = current[:0]
	}
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote == '\'' && strings.HasPrefix(text[i:], escapedQuote):
			current = append(current, '\'')
			i += len(escapedQuote) - 1
		case quote != 0 && b == quote:
			c.DroppedEmpty = c.DroppedEmpty || len(current) == 0
			end()
			quote = 0
		case quote == 0 && (b == '\'' || b == '"'):
			end()
			quote = b
		case quote == 0 && b == ' ':
			end()
		default:
			current = append(current, b)
		}
	}
	c.Unclosed = quote != 0
	end()
	return words
}

// Quote spells a word so that a POSIX shell reads it back, and Parse does too unless it is empty.
func Quote(word string) string {
	needsQuotes := func(r rune) bool {
		return !('a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-+=.,/:@%", r))
	}
	if word != "" && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join spells a pipeline for a shell.
func Join(stages [][]string) string {
	var words []string
	for i, stage := range stages {
		if i > 0 {
			words = append(words, "|")
		}
		for _, w := range stage {
			words = append(words, Quote(w))
		}
	}
	return strings.Join(words, " ")
}
