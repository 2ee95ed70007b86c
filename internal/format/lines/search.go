package lines

import "bytes"

// lengthWithoutPortable is lengthWithout for any processor: the index of the first a or b, or else len(text).
func lengthWithoutPortable(text []byte, a, b byte) int {
	if at := bytes.IndexByte(text, a); at >= 0 {
		text = text[:at]
	}
	if a != b {
		if at := bytes.IndexByte(text, b); at >= 0 {
			return at
		}
	}
	return len(text)
}
