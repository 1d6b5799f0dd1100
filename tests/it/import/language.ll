target triple = "amdgcn-amd-amdhsa"

@"odd \22name\22, \5C = " = internal addrspace(3) global [4 x <{ i8, i32 }>] poison, align 16
@table = addrspace(4) constant { [2 x i8], ptr addrspace(1), ptr, <2 x half> } { [2 x i8] [i8 1, i8 -1], ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @cell, i64 -4), ptr @"1st", <2 x half> <half 0xH7C01, half undef> }, align 8
@dynamic = external addrspace(3) global [0 x i32], align 4
@cell = addrspace(1) global i128 -170141183460469231731687303715884105728, align 8

define amdgpu_kernel void @k(ptr addrspace(1) noalias noundef nonnull align 16 dereferenceable(64) %arg0, i32 range(i32 -4, 9) %arg1, float nofpclass(snan qnan ninf pzero) %arg2, ptr addrspace(4) byref({ i32, i8 }) %arg3, <2 x i16> %arg4) #0 !reqd_work_group_size !{i32 64, i32 2, i32 1} {
bb0:
  %v0 = alloca [3 x i64], align 8, addrspace(5)
  %v1 = alloca i8, i32 %arg1, align 1, addrspace(5)
  call void @llvm.lifetime.start.p5(i64 -1, ptr addrspace(5) %v0)
  %v2 = call noundef i32 @llvm.amdgcn.workitem.id.x(), !range !{i32 0, i32 64}
  %v3 = add nuw nsw i32 %v2, -2147483648
  %v4 = or disjoint i32 %v3, 1
  %v5 = ashr exact i32 %v4, %arg1
  %v6 = trunc nuw nsw i32 %v5 to i1
  %v7 = zext nneg i32 %v5 to i72
  %v8 = icmp samesign ult i72 %v7, 1180591620717411303424
  %v9 = uitofp nneg i32 %v2 to float
  %v10 = fdiv reassoc nnan ninf nsz arcp contract afn float %v9, 0x7FF0000020000000, !fpmath !{float 2.5}
  %v11 = fneg nsz float -0.0
  %v12 = fcmp nnan ueq float %v10, 0x36A0000000000000
  %v13 = select ninf i1 true, float %v11, float 0.00390625
  %v14 = fpext contract float %v13 to double
  %v15 = fmul double %v14, 0xFFF0000000000001
  %v16 = fadd bfloat 0xR7F81, poison
  %v17 = freeze <2 x i16> %arg4
  %v18 = shufflevector <2 x i16> %v17, <2 x i16> zeroinitializer, <3 x i32> <i32 3, i32 poison, i32 0>
  %v19 = insertelement <3 x i16> %v18, i16 7, i32 %v2
  %v20 = extractelement <3 x i16> %v19, i64 2
  %v21 = insertvalue { i8, [2 x i16] } undef, i16 %v20, 1, 0
  %v22 = extractvalue { i8, [2 x i16] } %v21, 1
  %v23 = getelementptr inbounds nuw [4 x <{ i8, i32 }>], ptr addrspace(3) @"odd \22name\22, \5C = ", i32 0, i32 %v2, i32 1
  %v24 = getelementptr nusw i8, ptr addrspace(4) @table, i64 8
  %v25 = load volatile i32, ptr addrspace(4) %v24, align 2, !range !{i32 -9, i32 -5, i32 2, i32 4}, !invariant.load !{}, !noundef !{}
  %v26 = load atomic volatile i32, ptr addrspacecast (ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @dynamic, i32 12) to ptr) syncscope("workgroup-one-as") acquire, align 4
  store atomic i32 %v26, ptr addrspace(1) %arg0 syncscope("singlethread") unordered, align 4
  store ptr addrspace(5) inttoptr (i32 -1 to ptr addrspace(5)), ptr null, align 4, !nontemporal !{i32 1}
  %v27 = atomicrmw volatile umax ptr addrspace(1) %arg0, i32 1 syncscope("one-as") seq_cst, align 4, !amdgpu.no.fine.grained.memory !{}
  %v28 = cmpxchg weak volatile ptr addrspace(3) %v23, i32 0, i32 %v27 syncscope("agent") acq_rel monotonic, align 4
  fence release
  fence syncscope("wavefront") acquire
  %v29 = call fastcc noundef signext i8 @callee(i16 inreg zeroext %v20, ptr addrspace(5) align 8 byval([3 x i64]) %v0)
  %v30 = call nnan nofpclass(snan qnan) float @llvm.fabs.f32(float %arg2)
  %v31 = call i32 @llvm.amdgcn.readfirstlane(i32 %v2)
  %v32 = call i64 @elsewhere(float %v30)
  %v33 = load ptr, ptr addrspace(4) %v24, align 8
  call void %v33() convergent
  switch i72 %v7, label %bb2 [
    i72 -1, label %bb1
    i72 1180591620717411303424, label %bb1
    i72 3, label %bb3
  ]

bb1:
  %v34 = phi nsz float [ %v30, %bb0 ], [ %v30, %bb0 ], [ %v35, %bb1 ]
  %v35 = frem float %v34, 3.0
  br i1 %v8, label %bb1, label %bb2

bb2:
  ret void

bb3:
  unreachable
}

define internal fastcc noundef signext i8 @callee(i16 inreg zeroext %arg0, ptr addrspace(5) readonly align 8 byval([3 x i64]) %arg1) #1 {
bb0:
  br label %bb1

bb1:
  ret i8 -128
}

define void @"1st"() #1 {
bb0:
  ret void
}

declare void @llvm.lifetime.start.p5(i64, ptr addrspace(5))
declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.fabs.f32(float)
declare i32 @llvm.amdgcn.readfirstlane(i32)
declare i64 @elsewhere(float)

attributes #0 = { nounwind "amdgpu-no-queue-ptr" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { convergent noinline }
