package dataio

import "cmp"

// CompareStrings orders UTF-8 as Java orders strings. The only difference from
// byte order is that U+E000 to U+FFFF, which start with 0xEE or 0xEF, come last.
func CompareStrings(a, b []byte) int {
	rank := func(c byte) int {
		if c == 0xee || c == 0xef {
			return 0x100 + int(c)
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}
