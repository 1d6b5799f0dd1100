; LLVM 22 deletes the `s_and` that sets SCC for the select. On gfx700 the prologue last set SCC, from an unset SGPR.
; LAUNCH: groups=1 size=64
; ARG 0: buffer 4096 = 0x00000001 0x00000000 0x00000005 0x00000000 0x00000007 0x00000009
; ARG 1: buffer 4096 = 0
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %po = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  %a = load i64, ptr addrspace(1) %in, align 8
  %pb = getelementptr i32, ptr addrspace(1) %in, i32 2
  %b = load i64, ptr addrspace(1) %pb, align 8
  %pc = getelementptr i32, ptr addrspace(1) %in, i32 4
  %m = load i32, ptr addrspace(1) %pc
  %pd = getelementptr i32, ptr addrspace(1) %in, i32 5
  %n = load i32, ptr addrspace(1) %pd
  %c = icmp slt i64 %a, %b
  %s = select i1 %c, i32 %m, i32 %n
  br i1 %c, label %join, label %then
then:
  store volatile i32 1, ptr addrspace(1) %po
  %s1 = mul i32 %s, 3
  br label %join
join:
  %r = phi i32 [ %s, %entry ], [ %s1, %then ]
  store i32 %r, ptr addrspace(1) %po
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
