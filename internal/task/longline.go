package task

import "bytes"

// longLine writes one line of a command's output to a text part, piece by piece, so that it is never held whole.
// The result is that of cutLine and appendLine. The line's separator must be a single byte.
type longLine struct {
	format     lineFormat
	separator  byte
	fieldsLeft int  // separators still to pass before the value
	hasValue   bool // some of the value has been written, and the format's separator before it
	write      func([]byte) error
}

// add takes the next piece. The last ends with LF.
func (l *longLine) add(piece []byte) error {
	piece, isLast := bytes.CutSuffix(piece, []byte{'\n'})
	var key, separator, end []byte
	for from := 0; l.fieldsLeft > 0; {
		at := bytes.IndexByte(piece[from:], l.separator)
		if at < 0 {
			key, piece = piece, nil
			break
		}
		from += at + 1
		if l.fieldsLeft--; l.fieldsLeft == 0 {
			key, piece = piece[:from-1], piece[from:]
		}
	}
	if !l.hasValue && (len(piece) > 0 || isLast && !l.format.bareKeys) {
		separator, l.hasValue = []byte(l.format.separator), true
	}
	if isLast {
		end = []byte{'\n'}
	}
	for _, text := range [][]byte{key, separator, piece, end} {
		if err := l.write(text); err != nil {
			return err
		}
	}
	return nil
}
