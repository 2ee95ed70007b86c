#include "textflag.h"

// func passAVX2(text []byte, a, b byte) int
TEXT ·passAVX2(SB), NOSPLIT, $0-40
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	MOVBLZX      a+24(FP), AX
	MOVBLZX      b+25(FP), BX
	VMOVD        AX, X0
	VMOVD        BX, X1
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1
	XORQ         DX, DX
	ANDQ         $-128, CX
	JZ           done

next128:
	VMOVDQU   (SI)(DX*1), Y2
	VMOVDQU   32(SI)(DX*1), Y3
	VMOVDQU   64(SI)(DX*1), Y4
	VMOVDQU   96(SI)(DX*1), Y5
	VPCMPEQB  Y0, Y2, Y6
	VPCMPEQB  Y0, Y3, Y7
	VPCMPEQB  Y0, Y4, Y8
	VPCMPEQB  Y0, Y5, Y9
	VPCMPEQB  Y1, Y2, Y2
	VPCMPEQB  Y1, Y3, Y3
	VPCMPEQB  Y1, Y4, Y4
	VPCMPEQB  Y1, Y5, Y5
	VPOR      Y6, Y2, Y2
	VPOR      Y7, Y3, Y3
	VPOR      Y8, Y4, Y4
	VPOR      Y9, Y5, Y5
	VPOR      Y3, Y2, Y2
	VPOR      Y5, Y4, Y4
	VPOR      Y4, Y2, Y2
	VPMOVMSKB Y2, AX
	TESTL     AX, AX
	JNZ       done
	ADDQ      $128, DX
	CMPQ      DX, CX
	JB        next128

done:
	VZEROUPPER
	MOVQ DX, ret+32(FP)
	RET
