package dataio

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"
)

func TestVLongHasHadoopsBytes(t *testing.T) {
	for n, want := range map[int64]string{
		0: "\x00", 127: "\x7f", -112: "\x90", 128: "\x8f\x80", -113: "\x87\x70", 70000: "\x8d\x01\x11\x70",
		-5000000000:   "\x83\x01\x2a\x05\xf1\xff",
		math.MaxInt64: "\x88\x7f\xff\xff\xff\xff\xff\xff\xff", math.MinInt64: "\x80\x7f\xff\xff\xff\xff\xff\xff\xff",
	} {
		if got := AppendVLong(nil, n); string(got) != want {
			t.Errorf("%d is written as %x, want %x", n, got, want)
		}
		in := Over([]byte(want))
		if got, err := in.VLong(); got != n || err != nil || in.More() != io.EOF {
			t.Errorf("%x is read as %d, %v, want %d", want, got, err, n)
		}
	}
}

func TestReaderKeepsItsPlaceAcrossRefills(t *testing.T) {
	data := make([]byte, 3<<20)
	for i := range data {
		data[i] = byte(i * 7 % 251)
	}
	in := NewReader(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(data))), 100)
	for at, size := 0, 1; at < len(data); size = size*3 + 1 {
		size = min(size, len(data)-at)
		got, err := in.Bytes(size)
		if err != nil || !bytes.Equal(got, data[at:at+size]) {
			t.Fatalf("%d bytes at %d are wrong: %v", size, at, err)
		}
		if at += size; in.Offset() != int64(100+at) {
			t.Fatalf("offset %d, want %d", in.Offset(), 100+at)
		}
	}
	if err := in.More(); err != io.EOF {
		t.Errorf("at the end: %v", err)
	}
}

func TestFalseLengthCostsNoMemory(t *testing.T) {
	in := NewReader(strings.NewReader("short"), 0)
	if _, err := in.Bytes(1 << 30); err != ErrTruncated || cap(in.buffer) > firstBufferSize {
		t.Errorf("got %v with a buffer of %d", err, cap(in.buffer))
	}
}

func TestReadErrorIsNotTakenForTheEnd(t *testing.T) {
	broken := errors.New("broken")
	in := NewReader(iotest.ErrReader(broken), 0)
	if _, err := in.Int32(); err != broken || in.More() != broken {
		t.Errorf("got %v, then %v", err, in.More())
	}
}
