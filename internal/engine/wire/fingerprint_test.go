package wire

import "testing"

func TestFingerprintChangesWithWhatGobSends(t *testing.T) {
	type list struct{ Next *list }
	values := []any{
		list{},
		struct{ A int }{},
		struct{ B int }{},
		struct{ A string }{},
		struct{ A, B int }{},
		struct{ A map[string][]*struct{ B int } }{},
		struct {
			A map[string][]*struct{ B, C int }
		}{},
	}
	seen := map[string]any{}
	for _, value := range values {
		if other, same := seen[Fingerprint(value)]; same {
			t.Errorf("%T and %T have one fingerprint", value, other)
		}
		seen[Fingerprint(value)] = value
	}
	if _, same := seen[Fingerprint(struct{ A, unsent int }{unsent: 1})]; !same {
		t.Error("an unexported field changed the fingerprint")
	}
}
