package keyfield

import "bytes"

// cursor walks over a key's fields. It only turns back when asked for an earlier field,
// so the usual options scan a key once.
type cursor struct {
	field      int // 0 before the first
	begin, end int // the field's bytes
}

// seek moves to a field, and reports whether the key has it.
func (c *cursor) seek(key, separator []byte, field int) bool {
	if field < c.field {
		*c = cursor{}
	}
	for c.field < field {
		switch {
		case c.field == 0:
			c.begin = 0
		case c.end == len(key):
			return false
		default:
			c.begin = c.end + len(separator)
		}
		var length int
		if len(separator) == 1 {
			length = bytes.IndexByte(key[c.begin:], separator[0])
		} else {
			length = bytes.Index(key[c.begin:], separator)
		}
		c.end = len(key)
		if length >= 0 {
			c.end = c.begin + length
		}
		c.field++
	}
	return true
}

// cut returns the bytes of key that r names. As in Hadoop, a range that would begin at or
// past the key's end is missing, which is not the same as empty.
func (c *cursor) cut(key, separator []byte, r *Range) (part []byte, present bool) {
	if next := c.field + 1; r.BeginField == next && r.EndField == next && r.BeginChar == 1 && r.EndChar == 0 && len(separator) == 1 {
		// The usual range is the whole of the next field.
		if begin := c.end + min(c.field, 1); begin < len(key) {
			part = key[begin:]
			if length := bytes.IndexByte(part, separator[0]); length >= 0 {
				part = part[:length]
			}
			*c = cursor{next, begin, begin + len(part)}
			return part, true
		}
	}
	if !c.seek(key, separator, r.BeginField) {
		return nil, false
	}
	begin, end := c.begin+r.BeginChar-1, len(key)
	if begin >= end {
		return nil, false
	}
	if r.EndField != 0 && (r.EndField == c.field || c.seek(key, separator, r.EndField)) {
		if r.EndChar == 0 {
			end = c.end
		} else {
			end = min(end, c.begin+r.EndChar)
		}
	}
	return key[begin:max(begin, end)], true
}

// Hash is KeyFieldBasedPartitioner's hash of the ranges: h = 31h + b over their signed bytes.
func (s *Spec) Hash(key []byte) int32 {
	var c cursor
	var h int32
	for i := range s.Ranges {
		part, _ := c.cut(key, s.Separator, &s.Ranges[i])
		for ; len(part) >= 4; part = part[4:] { // four steps at once shorten the chain of multiplications
			h = h*(31*31*31*31) + int32(int8(part[0]))*(31*31*31) + int32(int8(part[1]))*(31*31) +
				int32(int8(part[2]))*31 + int32(int8(part[3]))
		}
		for _, b := range part {
			h = h*31 + int32(int8(b))
		}
	}
	return h
}
