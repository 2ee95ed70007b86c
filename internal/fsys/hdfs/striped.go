package hdfs

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/reedsolomon"

	"github.com/gostream/gostream/internal/hadooprpc"
)

// Limits beyond those of Hadoop's own policies, which bound the memory that a reply can claim.
const (
	maxCellSize = 16 << 20
	maxParts    = 64
)

// A coding is an erasure coding policy. It deals a block out in cells over several parts, each on another DataNode,
// and adds parts of parity. With 3 data parts and 2 of parity, a block of 4½ cells is stored as
//
//	            part 0   part 1   part 2   part 3   part 4
//	stripe 0    cell 0   cell 1   cell 2   parity   parity
//	stripe 1    cell 3   ½ cell            parity   parity
//
// Any 3 cells of a stripe give the other 2. For that, a short or missing cell counts as filled up with zeros
// to the length of the stripe's first.
type coding struct {
	name, codec  string
	data, parity int
	cellSize     int64
}

// readCoding reads an ErasureCodingPolicyProto. For the policies that are built into Hadoop it has only a number.
func readCoding(policy hadooprpc.Fields) (*coding, error) {
	builtIn := map[int64]*coding{
		1: {"RS-6-3-1024k", "rs", 6, 3, 1 << 20},
		2: {"RS-3-2-1024k", "rs", 3, 2, 1 << 20},
		3: {"RS-LEGACY-6-3-1024k", "rs-legacy", 6, 3, 1 << 20},
		4: {"XOR-2-1-1024k", "xor", 2, 1, 1 << 20},
		5: {"RS-10-4-1024k", "rs", 10, 4, 1 << 20},
	}
	if c := builtIn[policy.Int(policyID)]; c != nil {
		return c, nil
	}
	schema := policy.Message(policySchema)
	c := &coding{policy.Text(policyName), schema.Text(schemaCodec), int(schema.Int(schemaData)), int(schema.Int(schemaParity)), policy.Int(policyCellSize)}
	if min(c.data, c.parity) < 1 || max(c.data, c.parity) > maxParts || c.cellSize < 1 || c.cellSize > maxCellSize {
		return nil, fmt.Errorf("the erasure coding policy %q, of %d and %d cells of %d bytes, cannot be read", c.name, c.data, c.parity, c.cellSize)
	}
	return c, nil
}

// partLength returns how many bytes one part of a block holds.
func (c *coding) partLength(blockLength int64, part int) int64 {
	if part >= c.data {
		part = 0
	}
	stripeSize := c.cellSize * int64(c.data)
	inLastStripe := blockLength%stripeSize - int64(part)*c.cellSize
	return blockLength/stripeSize*c.cellSize + min(max(inLastStripe, 0), c.cellSize)
}

// decoder returns Hadoop's code: Reed-Solomon over GF(256) with the Cauchy matrix 1/(row xor column),
// its older Reed-Solomon, or a plain XOR.
func (c *coding) decoder() (reedsolomon.Encoder, error) {
	switch {
	case c.codec == "rs":
		return reedsolomon.New(c.data, c.parity, reedsolomon.WithCauchyMatrix())
	case c.codec == "rs-legacy":
		return reedsolomon.New(c.data, c.parity, reedsolomon.WithCustomMatrix(legacyMatrix(c.data, c.parity)))
	case c.codec == "xor" && c.parity == 1:
		return reedsolomon.New(c.data, c.parity, reedsolomon.WithCustomMatrix([][]byte{slices.Repeat([]byte{1}, c.data)}))
	}
	return nil, fmt.Errorf("gostream cannot rebuild the cells of the policy %s", c.name)
}

// legacyMatrix returns the factor by which each data cell (column) goes into each parity cell (row) in rs-legacy.
//
// That code takes the data cells for the coefficients of x^parity, x^(parity+1) and so on, and stores the remainder
// of this polynomial after division by (x+1)(x+2)(x+4)..., which has one factor for each parity cell.
// So column i is the remainder of x^(parity+i), and each column follows from the last by one step of long division.
func legacyMatrix(data, parity int) [][]byte {
	divisor := []byte{1} // the lowest power first
	for root := byte(1); len(divisor) <= parity; root = multiply(root, 2) {
		divisor = slices.Insert(divisor, 0, 0) // times x
		for i := range len(divisor) - 1 {
			divisor[i] ^= multiply(root, divisor[i+1])
		}
	}
	matrix, remainder := make([][]byte, parity), slices.Clone(divisor[:parity])
	for range data {
		overflow := remainder[parity-1]
		for row := range matrix {
			matrix[row] = append(matrix[row], remainder[row])
		}
		remainder = slices.Insert(remainder[:parity-1], 0, 0)
		for i := range remainder {
			remainder[i] ^= multiply(overflow, divisor[i])
		}
	}
	return matrix
}

// multiply is the product in GF(256), whose polynomial is 0x11d.
func multiply(a, b byte) (product byte) {
	for ; b > 0; b >>= 1 {
		product ^= a * (b & 1)
		a = a<<1 ^ 0x1d*(a>>7)
	}
	return product
}

// stripedReader reads a stretch of an erasure-coded block. While all is well each cell goes straight from its part
// to the caller. After a part has failed, it reads whole stripes into memory and rebuilds the missing cells.
type stripedReader struct {
	*coding
	// openPart reads one part from an offset to its end.
	openPart    func(part int, offset int64) io.ReadCloser
	length      int64 // of the block
	offset, end int64

	parts   []partReader
	failure error // of the last part to fail

	decoder reedsolomon.Encoder
	cells   [][]byte // one stripe, by part; nil until a part has failed
	stripe  int64    // the one in cells
}

type partReader struct {
	io.ReadCloser // nil if not open
	offset        int64
	failed        bool
}

func (h *FS) readStriped(ctx context.Context, c *coding, b block, offset, end int64) *stripedReader {
	openPart := func(index int, offset int64) io.ReadCloser {
		part := block{blockID: blockID{b.pool, b.number + int64(index), b.stamp}, length: c.partLength(b.length, index)}
		for i, node := range b.nodes {
			if i < len(b.partIndices) && int(b.partIndices[i]) == index {
				if part.nodes = append(part.nodes, node); i < len(b.partTokens) {
					part.token = b.partTokens[i]
				}
			}
		}
		return h.readReplicas(ctx, part, offset, part.length)
	}
	return newStripedReader(c, openPart, b.length, offset, end)
}

func newStripedReader(c *coding, openPart func(int, int64) io.ReadCloser, length, offset, end int64) *stripedReader {
	return &stripedReader{coding: c, openPart: openPart, length: length, offset: offset, end: end, parts: make([]partReader, c.data+c.parity), stripe: -1}
}

func (r *stripedReader) Read(data []byte) (int, error) {
	if r.offset == r.end {
		return 0, io.EOF
	}
	cell, inCell := r.offset/r.cellSize, r.offset%r.cellSize
	stripe, part := cell/int64(r.data), int(cell%int64(r.data))
	data = data[:min(int64(len(data)), r.cellSize-inCell, r.end-r.offset)]
	if r.cells != nil || !r.readPart(part, stripe*r.cellSize+inCell, data) {
		if err := r.loadStripe(stripe); err != nil {
			return 0, err
		}
		copy(data, r.cells[part][inCell:])
	}
	r.offset += int64(len(data))
	return len(data), nil
}

// readPart fills data from a part, and reports whether it could. A part that fails is not asked again.
func (r *stripedReader) readPart(index int, offset int64, data []byte) bool {
	part := &r.parts[index]
	if part.failed {
		return false
	}
	if part.ReadCloser == nil || part.offset != offset {
		part.close()
		part.ReadCloser = r.openPart(index, offset)
	}
	part.offset = offset + int64(len(data))
	if _, err := io.ReadFull(part, data); err != nil {
		part.failed, r.failure = true, err
	}
	return !part.failed
}

// loadStripe reads as many of a stripe's cells as it has of data, parity last, and rebuilds the data cells that are missing.
func (r *stripedReader) loadStripe(stripe int64) (err error) {
	if stripe == r.stripe {
		return nil
	}
	if r.cells == nil {
		if r.decoder, err = r.coding.decoder(); err != nil {
			return fmt.Errorf("%w, and %w", r.failure, err)
		}
		r.cells = make([][]byte, len(r.parts))
	}
	start := stripe * r.cellSize // in each part
	stored := func(part int) int { return int(min(r.partLength(r.length, part)-start, r.cellSize)) }
	found := 0
	for part := range r.cells {
		if r.cells[part] = r.cells[part][:0]; found == r.data {
			continue
		}
		cell := slices.Grow(r.cells[part], stored(0))[:stored(0)]
		clear(cell[stored(part):])
		if r.cells[part] = cell[:0]; stored(part) == 0 || r.readPart(part, start, cell[:stored(part)]) {
			r.cells[part] = cell
			found++
		}
	}
	if found < r.data {
		return fmt.Errorf("more parts of an erasure-coded block are lost than %s can rebuild: %w", r.name, r.failure)
	}
	if err := r.decoder.ReconstructData(r.cells); err != nil {
		return err
	}
	r.stripe = stripe
	return nil
}

func (p *partReader) close() {
	if p.ReadCloser != nil {
		p.Close()
		p.ReadCloser = nil
	}
}

func (r *stripedReader) Close() error {
	for i := range r.parts {
		r.parts[i].close()
	}
	return nil
}
