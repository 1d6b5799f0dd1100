; A callee that indexes a private array, called from a loop that lanes leave at different times.
; LAUNCH: groups=1 size=64
; ARG 0: buffer 256 = 3 0 9 2 0x10001 6 1
; ARG 1: buffer 256
define internal i32 @pick(i32 %x, i32 %index) noinline {
  %table = alloca [4 x i32], align 16, addrspace(5)
  %row = insertelement <4 x i32> <i32 0, i32 -1, i32 40, i32 65536>, i32 %x, i32 0
  store volatile <4 x i32> %row, ptr addrspace(5) %table
  %bounded = and i32 %index, 3
  %slot = getelementptr i32, ptr addrspace(5) %table, i32 %bounded
  %picked = load i32, ptr addrspace(5) %slot
  ret i32 %picked
}

define amdgpu_kernel void @calls(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %trips = and i32 %x, 3
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %x, %entry ], [ %more, %loop ]
  %picked = call i32 @pick(i32 %sum, i32 %trip)
  %more = add i32 %sum, %picked
  %next = add i32 %trip, 1
  %again = icmp ult i32 %trip, %trips
  br i1 %again, label %loop, label %exit
exit:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %more, ptr addrspace(1) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
