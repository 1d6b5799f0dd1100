; A maximum on a cell that four lanes share, and one through a pointer that each lane loads.
; LAUNCH: groups=1 size=4
; ARG 0: buffer 16 = -7 0x7fffffff 3 0x80000000
; ARG 1: buffer 32 = &arg2 &arg2+8 &arg2+16 &arg2+24
; ARG 2: buffer 512 = 5 -9 0
; ARG 3: buffer 64
define amdgpu_kernel void @atomics(ptr addrspace(1) %in, ptr addrspace(1) %pointers, ptr addrspace(1) %cells, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %record = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %lane
  %shared = atomicrmw max ptr addrspace(1) %cells, i32 %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  store i32 %shared, ptr addrspace(1) %record
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %pointers, i32 %lane
  %base = load ptr addrspace(1), ptr addrspace(1) %slot
  %cell = getelementptr i64, ptr addrspace(1) %base, i32 50
  %wide = sext i32 %x to i64
  %own = atomicrmw umin ptr addrspace(1) %cell, i64 %wide seq_cst
  %second = getelementptr i64, ptr addrspace(1) %record, i32 1
  store i64 %own, ptr addrspace(1) %second
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
