; Narrowed integers and a clamped float, with inputs that wavesmith generates.
; LAUNCH: groups=1 size=64
define amdgpu_kernel void @arithmetic(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i32 %uniform, float %scale) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %lane
  %also = getelementptr i32, ptr addrspace(1) %from, i32 1
  %x = load i32, ptr addrspace(1) %from
  %f = load float, ptr addrspace(1) %also
  %narrow = ashr i32 %x, 8
  %byte = and i32 %uniform, 255
  %product = mul i32 %narrow, %byte
  %sum = add i32 %product, %x
  %floor = call i32 @llvm.smax.i32(i32 %sum, i32 -128)
  %median = call i32 @llvm.smin.i32(i32 %floor, i32 4000)
  %scaled = fmul float %f, %scale
  %positive = call float @llvm.maxnum.f32(float %scaled, float 0.0)
  %clamped = call float @llvm.minnum.f32(float %positive, float 1.0)
  %to = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane
  %second = getelementptr i32, ptr addrspace(1) %to, i32 1
  store i32 %median, ptr addrspace(1) %to
  store float %clamped, ptr addrspace(1) %second
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
