#include "textflag.h"

// func prefetch(p *byte)
TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       p+0(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	PREFETCHT0 128(AX)
	RET

// func prefetchKey(p *byte, depth int)
TEXT ·prefetchKey(SB), NOSPLIT, $0-16
	MOVQ       p+0(FP), AX
	MOVQ       depth+8(FP), CX
	PREFETCHT0 (AX)
	PREFETCHT0 11(AX)(CX*1)
	RET

// func prefetchEach(base *byte, offsets []uint32)
TEXT ·prefetchEach(SB), NOSPLIT, $0-32
	MOVQ  base+0(FP), AX
	MOVQ  offsets_base+8(FP), SI
	MOVQ  offsets_len+16(FP), CX
	TESTQ CX, CX
	JZ    done

next:
	MOVL       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 27(AX)(DX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET
