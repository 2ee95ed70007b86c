#include "textflag.h"

// func fillMasksAVX2(text []byte, a, b byte, masks []uint64)
TEXT ·fillMasksAVX2(SB), NOSPLIT, $0-56
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	MOVQ         masks_base+32(FP), DI
	MOVBLZX      a+24(FP), AX
	MOVBLZX      b+25(FP), BX
	VMOVD        AX, X0
	VMOVD        BX, X1
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1
	SHRQ         $6, CX
	JZ           done

next64:
	VMOVDQU   (SI), Y2
	VMOVDQU   32(SI), Y3
	VPCMPEQB  Y0, Y2, Y4
	VPCMPEQB  Y0, Y3, Y5
	VPCMPEQB  Y1, Y2, Y2
	VPCMPEQB  Y1, Y3, Y3
	VPMOVMSKB Y4, AX
	VPMOVMSKB Y5, BX
	VPMOVMSKB Y2, R8
	VPMOVMSKB Y3, R9
	MOVL      AX, (DI)
	MOVL      BX, 4(DI)
	MOVL      R8, 8(DI)
	MOVL      R9, 12(DI)
	ADDQ      $64, SI
	ADDQ      $16, DI
	DECQ      CX
	JNZ       next64

done:
	VZEROUPPER
	RET
