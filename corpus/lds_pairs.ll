; Pairs of LDS stores and loads, 128 words apart, that cross from one wave to the other.
; LAUNCH: groups=1 size=128
; ARG 0: buffer 512 = 1 -2 0x3f800000 0x8000 77
; ARG 1: buffer 1024
@tile = internal addrspace(3) global [256 x i32] poison, align 16

define amdgpu_kernel void @lds_pairs(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %y = add i32 %x, %lane
  %low = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %lane
  %high = getelementptr inbounds i32, ptr addrspace(3) %low, i32 128
  store i32 %x, ptr addrspace(3) %low
  store i32 %y, ptr addrspace(3) %high
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %partner = xor i32 %lane, 67
  %their.low = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %partner
  %their.high = getelementptr inbounds i32, ptr addrspace(3) %their.low, i32 128
  %a = load i32, ptr addrspace(3) %their.low
  %b = load i32, ptr addrspace(3) %their.high
  %record = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane
  %second = getelementptr i32, ptr addrspace(1) %record, i32 1
  store i32 %a, ptr addrspace(1) %record
  store i32 %b, ptr addrspace(1) %second
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
