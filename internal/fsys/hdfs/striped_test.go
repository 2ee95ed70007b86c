package hdfs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gostream/gostream/internal/hadooprpc"
)

// readParts reads a stretch of a block from its parts. Those whose bit is set in lost fail after lostAfter bytes.
func readParts(c *coding, parts [][]byte, lost uint, lostAfter int, length, offset, end int64) ([]byte, error) {
	open := func(part int, offset int64) io.ReadCloser {
		stored := parts[part]
		if lost>>part&1 == 1 {
			stored = stored[:min(lostAfter, len(stored))]
		}
		return io.NopCloser(io.MultiReader(bytes.NewReader(stored[min(int(offset), len(stored)):]), iotest.ErrReader(errors.New("down"))))
	}
	return io.ReadAll(newStripedReader(c, open, length, offset, end))
}

// The parity is what RSRawEncoder, RSLegacyRawEncoder and XORRawEncoder of Hadoop 3.4.2 give for cells of 4 bytes.
func TestHadoopsParityRebuildsEveryLossThatItCan(t *testing.T) {
	const text, cellSize = "Sphinx of black quartz, judge my vow now", 4
	for id, parity := range map[int64]string{
		1: "aa34b0caaf6994ca6c584393", 2: "60c7a1f283ffa7a7", 3: "80cda98de1bf3c555e3699c0", 4: "3d084806", 5: "9a152947f6c83b0e696bd6e0a9574f76",
	} {
		c, err := readCoding(hadooprpc.Parse(hadooprpc.Message{}.Int(policyID, id)))
		if err != nil {
			t.Fatal(err)
		}
		c.cellSize = cellSize
		data := text[:c.data*cellSize]
		stripe, _ := hex.AppendDecode([]byte(data), []byte(parity))
		parts := slices.Collect(slices.Chunk(stripe, cellSize))
		for lost := range uint(1) << len(parts) {
			count := bits.OnesCount(lost)
			if count > c.parity+1 {
				continue
			}
			got, err := readParts(c, parts, lost, 0, int64(len(data)), 0, int64(len(data)))
			if count <= c.parity && string(got) != data || count > c.parity && (err == nil || !strings.HasPrefix(data, string(got))) {
				t.Fatalf("%s without the parts %b gave %q, %v", c.name, lost, got, err)
			}
		}
	}
}

func TestAnyStretchOfABlockIsReadWhilePartsFail(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), &coding{"test", "rs", 3, 2, 8}
	code, _ := c.decoder()
	for length := range int64(80) {
		block, parts := make([]byte, length), make([][]byte, 5)
		for i := range block {
			block[i] = byte(random.Int())
		}
		for stripe := range slices.Chunk(block, 24) {
			cells := slices.Collect(slices.Chunk(append(slices.Clone(stripe), make([]byte, 40-len(stripe))...), 8))
			code.Encode(cells)
			for i := range parts {
				parts[i] = append(parts[i], cells[i]...)
			}
		}
		for i := range parts {
			parts[i] = parts[i][:c.partLength(length, i)]
		}
		for range 20 {
			offset := random.Int64N(length + 1)
			end, lost := offset+random.Int64N(length-offset+1), uint(1)<<random.IntN(5)|1<<random.IntN(5)
			if got, err := readParts(c, parts, lost, random.IntN(20), length, offset, end); !bytes.Equal(got, block[offset:end]) {
				t.Fatalf("bytes %d to %d of %d, without the parts %b: got %x, %v", offset, end, length, lost, got, err)
			}
		}
	}
}

func FuzzCoding(f *testing.F) {
	schema := hadooprpc.Message{}.Text(schemaCodec, "rs-legacy").Int(schemaData, 3).Int(schemaParity, 2)
	f.Add([]byte(hadooprpc.Message{}.Bytes(policySchema, schema).Int(policyCellSize, 8)), uint8(50))
	f.Fuzz(func(t *testing.T, policy []byte, length uint8) {
		c, err := readCoding(hadooprpc.Parse(policy))
		if err != nil {
			return
		}
		zeros := make([]byte, length) // whose parity is zeros in any code
		got, err := readParts(c, slices.Repeat([][]byte{zeros}, c.data+c.parity), 1, 0, int64(length), 0, int64(length))
		if err == nil && !bytes.Equal(got, zeros) {
			t.Errorf("%+v gave %x", c, got)
		}
	})
}
