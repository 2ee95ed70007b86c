package hdfs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"testing"

	"github.com/gostream/gostream/internal/hadooprpc"
)

func TestAPacketHasHadoopsLayout(t *testing.T) {
	const want = "00000011" + "0019" + "090002000000000000" + "110700000000000000" + "1800" + "2509000000" + "e3069283" + "313233343536373839"
	if p := newPacket(nil, 7, 512, []byte("123456789")); hex.EncodeToString(p.frame) != want || p.end != 521 || p.last {
		t.Errorf("got %x, ending at %d", p.frame, p.end)
	}
}

func TestAnAckBlamesTheFirstNodeThatFailed(t *testing.T) {
	acks := bufio.NewReader(bytes.NewReader([]byte{6, 8, 14, 16, 0, 16, 0, 6, 8, 16, 16, 0, 16, 1}))
	if sequence, _, err := readAck(acks); sequence != 7 || err != nil {
		t.Errorf("a good ack gave %d, %v", sequence, err)
	}
	if _, bad, err := readAck(acks); bad != 1 || err == nil {
		t.Errorf("a refusal blamed node %d: %v", bad, err)
	}
}

func FuzzReadAck(f *testing.F) {
	f.Add([]byte{6, 8, 14, 16, 0, 16, 1})
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, bad, err := readAck(bufio.NewReader(bytes.NewReader(data))); bad < 0 || bad > len(data) || bad > 0 && err == nil {
			t.Errorf("node %d was blamed: %v", bad, err)
		}
	})
}

func FuzzPacket(f *testing.F) {
	f.Add(newPacket(nil, 7, 512, bytes.Repeat([]byte("123456789"), 60)).frame, int64(checksumCRC32C), int64(chunkSize))
	f.Add(newPacket(nil, 8, 0, nil).frame, int64(checksumNone), int64(1))
	f.Fuzz(func(t *testing.T, frame []byte, kind, size int64) {
		next := func(frame []byte) ([]byte, error) {
			r, err := newPacketReader(bytes.NewReader(frame), hadooprpc.Parse(hadooprpc.Message{}.Int(checksumType, kind).Int(checksumChunkSize, size)))
			if err != nil {
				return nil, err
			}
			data, _, err := r.next(nil)
			return data, err
		}
		data, err := next(frame)
		if err != nil || len(data) == 0 || kind == checksumNone {
			return
		}
		end := 2 + int(binary.BigEndian.Uint32(frame)) + int(binary.BigEndian.Uint16(frame[4:]))
		damaged := bytes.Clone(frame)
		damaged[end-1] ^= 1
		if _, err := next(damaged); err == nil || !bytes.HasSuffix(frame[:end], data) {
			t.Error("damage went unnoticed, or the data is not the packet's")
		}
	})
}

func FuzzKeyProvider(f *testing.F) {
	f.Add("kms://https@one;two:16000/kms")
	f.Fuzz(func(t *testing.T, uri string) {
		urls, _ := parseKeyProvider(uri)
		for _, address := range urls {
			if address.Scheme != "http" && address.Scheme != "https" {
				t.Errorf("%q gave %v", uri, address)
			}
		}
	})
}
