package dataio

import (
	"math"
	"testing"
)

func TestNumbersPrintAsInJava(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "5.0": 5, "0.001": 0.001, "9.99E-4": 0.000999, "9999999.0": 9999999,
		"1.0E7": 1e7, "-1.234567890125E11": -123456789012.5, "1.0E100": 1e100, "4.9E-324": math.SmallestNonzeroFloat64,
		"1.7976931348623157E308": math.MaxFloat64, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		if got := AppendFloat([]byte("1."), f, 64); string(got) != "1."+want {
			t.Errorf("double %v prints as %s, want %s", f, got[2:], want)
		}
	}
	for want, f := range map[string]float32{
		"0.1": 0.1, "0.001": 0.001, "1.6777216E7": 1 << 24, "1.4E-45": math.SmallestNonzeroFloat32, "1.0E10": 1e10,
	} {
		if got := AppendFloat(nil, float64(f), 32); string(got) != want {
			t.Errorf("float %v prints as %s, want %s", f, got, want)
		}
	}
}

func TestParseDoubleTakesJavasForms(t *testing.T) {
	for text, want := range map[string]float64{
		" .5\t": 0.5, "1.5f": 1.5, "2.D": 2, "+1e3": 1000, "0x1p4": 16, "1e999": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		if got, ok := ParseDouble([]byte(text)); !ok || got != want {
			t.Errorf("%q is %v, %v, want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "f", "1,5", "1 2", "1ff", "1 f"} {
		if got, ok := ParseDouble([]byte(text)); ok {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
