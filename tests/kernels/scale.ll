; LAUNCH: groups=1 size=64
; ARG 0: buffer 256 = 1 2 3 4
; ARG 1: buffer 256 = 0
define amdgpu_kernel void @scale(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %y = mul i32 %x, 77
  store i32 %y, ptr addrspace(1) %to
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
