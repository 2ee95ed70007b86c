package lines

import "bytes"

// lengthWithoutPortable is lengthWithout for any processor.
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
