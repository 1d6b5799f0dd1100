; What a front end or a person might write, and the generator does not.

@table = internal addrspace(4) constant [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6]

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.lifetime.start.p5(i64, ptr addrspace(5))
declare void @llvm.lifetime.end.p5(i64, ptr addrspace(5))
declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)
declare i32 @llvm.smul.fix.i32(i32, i32, i32)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare <4 x i32> @llvm.abs.v4i32(<4 x i32>, i1)

define internal i32 @pick(i32 %x) noinline {
entry:
  %cell = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %cell
  %small = icmp ult i32 %x, 100
  br i1 %small, label %low, label %high
low:
  ret i32 7
high:
  %third = sdiv i32 %x, 3
  ret i32 %third
}

define internal i32 @twice(i32 %x) noinline nosync {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define internal i32 @scalar(i32 inreg %x) noinline {
  %rest = urem i32 %x, 11
  ret i32 %rest
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %floats, i32 %n) {
entry:
  %array = alloca [16 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(i64 64, ptr addrspace(5) %array)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %array, i8 1, i32 8, i1 false)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr inbounds <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %four = load <4 x i32>, ptr addrspace(1) %source
  %turned = shufflevector <4 x i32> %four, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 3, i32 0, i32 5, i32 1>
  %less = icmp slt <4 x i32> %four, %turned
  %magnitude = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %four, i1 false)
  %chosen = select <4 x i1> %less, <4 x i32> %magnitude, <4 x i32> %turned
  %rests = srem <4 x i32> %chosen, <i32 5, i32 6, i32 7, i32 9>
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %rests)
  %first = extractelement <4 x i32> %four, i32 0
  %fixed = call i32 @llvm.smul.fix.i32(i32 %total, i32 3, i32 1)
  %zeros = call i32 @llvm.ctlz.i32(i32 %first, i1 false), !range !0
  %most = call i32 @llvm.umax.i32(i32 %zeros, i32 3), !range !0
  %odd = trunc i32 %lane to i1
  %callee = select i1 %odd, ptr @pick, ptr @twice
  %called = call i32 %callee(i32 %first)
  %direct = call i32 @scalar(i32 inreg %n)
  %index = and i32 %called, 7
  %entry.address = getelementptr [8 x i32], ptr addrspace(4) @table, i32 0, i32 %index
  %looked.up = load i32, ptr addrspace(4) %entry.address
  %record = getelementptr { i32, [3 x i32] }, ptr addrspace(1) %out, i32 %lane
  %field = getelementptr { i32, [3 x i32] }, ptr addrspace(1) %out, i32 %lane, i32 1, i32 2
  %other = getelementptr i32, ptr addrspace(1) %record, i32 1
  switch i32 %index, label %arm [ i32 1, label %join
                                  i32 2, label %join ]
arm:
  %own = getelementptr float, ptr addrspace(1) %floats, i32 %lane
  %old = atomicrmw xchg ptr addrspace(1) %own, float 1.0 monotonic
  br label %join
dead:
  %itself = add i32 %itself, 1
  br label %join
join:
  %place = phi ptr addrspace(1) [ %record, %entry ], [ %record, %entry ], [ %other, %arm ], [ null, %dead ]
  %kept = load volatile i32, ptr addrspace(5) %array
  call void @llvm.lifetime.end.p5(i64 64, ptr addrspace(5) %array)
  %a = add i32 %fixed, %most
  %b = xor i32 %a, %kept
  %c = add i32 %b, %direct
  %d = mul i32 %looked.up, %called
  store i32 %c, ptr addrspace(1) %field
  store i32 %d, ptr addrspace(1) %place
  ret void
}

!0 = !{i32 0, i32 33}
