; Both clocks around sleeps, in a loop and then under a divergent branch.
; LAUNCH: groups=2 size=96
; ARG 0: buffer 8192 = 0xdeadbeef
; ARG 1: 3
define amdgpu_kernel void @clocks(ptr addrspace(1) %out, i32 %trips) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 7
  %index = add i32 %first, %lane
  %record = getelementptr [4 x i64], ptr addrspace(1) %out, i32 %index
  %start = call i64 @llvm.readsteadycounter()
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.s.sleep(i32 17)
  %cycles = call i64 @llvm.readcyclecounter()
  store volatile i64 %cycles, ptr addrspace(1) %record
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %after
after:
  %end = call i64 @llvm.readsteadycounter()
  %spent = sub i64 %end, %start
  %second = getelementptr i64, ptr addrspace(1) %record, i32 1
  store i64 %spent, ptr addrspace(1) %second
  %few = icmp ult i32 %lane, 40
  br i1 %few, label %late, label %exit
late:
  call void @llvm.amdgcn.s.sleep(i32 127)
  %last = call i64 @llvm.readcyclecounter()
  %third = getelementptr i64, ptr addrspace(1) %record, i32 2
  store i64 %last, ptr addrspace(1) %third
  br label %exit
exit:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i64 @llvm.readsteadycounter()
declare void @llvm.amdgcn.s.sleep(i32)
declare i64 @llvm.readcyclecounter()
