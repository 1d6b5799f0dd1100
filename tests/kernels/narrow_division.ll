; LLVM 15 to 22 divide these in 16 bits, where -32768 / -1 does not fit. Only lane 5 of every 8 shows it.
; LAUNCH: groups=2 size=64
; ARG 0: buffer 1024 = 0x70000*10 0x80000000 0xffff0000 0x30000*4
; ARG 1: buffer 1024 = 0
; ARG 2: 3
define amdgpu_kernel void @divide(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 6
  %index = add i32 %first, %lane
  %pa = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %index
  %pb = getelementptr i32, ptr addrspace(1) %pa, i32 1
  %a = load i32, ptr addrspace(1) %pa
  %b = load i32, ptr addrspace(1) %pb
  %x = ashr i32 %a, 16
  %y = ashr i32 %b, 16
  %q = sdiv i32 %x, %y
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ %q, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %a
  %next = add i32 %i, 1
  %done = icmp uge i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %to = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %index
  %also = getelementptr i32, ptr addrspace(1) %to, i32 1
  %bits = call i32 @llvm.ctpop.i32(i32 %b)
  store i32 %more, ptr addrspace(1) %to
  store i32 %bits, ptr addrspace(1) %also
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.ctpop.i32(i32)
