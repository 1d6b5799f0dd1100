; Two kernels, of which GlobalISel cannot compile the second for gfx700.
define amdgpu_kernel void @cycles(ptr addrspace(1) %out) {
  %before = call i64 @llvm.readcyclecounter()
  call void @llvm.amdgcn.s.sleep(i32 9)
  %after = call i64 @llvm.readcyclecounter()
  %spent = sub i64 %after, %before
  store i64 %spent, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @steady(ptr addrspace(1) %out, i64 %start) {
  %now = call i64 @llvm.readsteadycounter()
  %spent = sub i64 %now, %start
  store volatile i64 %spent, ptr addrspace(1) %out
  ret void
}

declare i64 @llvm.readcyclecounter()
declare i64 @llvm.readsteadycounter()
declare void @llvm.amdgcn.s.sleep(i32)
