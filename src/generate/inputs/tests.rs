//! Inputs for small kernels, each of which needs one thing to be inferred.

use super::*;
use crate::compile::{Compiler, Llvm};
use crate::ir::{Argument, Word};
use crate::target::Target;

const ONE_WAVE: Option<Grid> = Some(Grid { groups: [1; 3], size: [64, 1, 1], dynamic_lds: 0 });

fn environment() -> Environment {
    Environment { wave_size: 64, clocks: "gfx900".parse::<Target>().unwrap().clocks }
}

/// `body` starts with `%id` and the addresses `%from` and `%to` of the lane's two words of input and one of output.
fn kernel(parameters: &str, body: &str, rest: &str) -> Kernel {
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out{parameters}) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %id
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
          {body}
          ret void
        }}
        {rest}"
    );
    let imported = Compiler::new(&Llvm::find(None).unwrap()).import(text.as_bytes(), "k.ll").unwrap().unwrap();
    imported.kernels[0].kernel.clone().unwrap()
}

/// The pairs of words that the lanes of one wave get, in a kernel that computes `%r` from them.
fn pairs(computation: &str) -> Vec<(u32, u32)> {
    let body = format!(
        "%a = load i32, ptr addrspace(1) %from
        %second = getelementptr i32, ptr addrspace(1) %from, i32 1
        %b = load i32, ptr addrspace(1) %second
        {computation}
        store i32 %r, ptr addrspace(1) %to"
    );
    let mut found = Vec::new();
    for launch in judged(&kernel("", &body, ""), ONE_WAVE) {
        let Argument::Pointer(start) = launch.arguments[0] else { panic!("not a pointer") };
        let memory = Memory::new(&launch);
        let words = memory.buffers[0][start.offset as usize..][..64 * 8].as_chunks().0;
        found.extend(words.chunks(2).map(|pair| (u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1]))));
    }
    found
}

fn judged(kernel: &Kernel, grid: Option<Grid>) -> Vec<Launch> {
    let launches = inputs(kernel, grid, DEFAULT_INPUTS, 1, environment()).unwrap();
    assert_eq!(launches.len(), DEFAULT_INPUTS);
    let mut reference = Reference::new(kernel);
    for launch in &launches {
        assert!(reference.run(launch, &Memory::new(launch), environment()).unwrap().compared_bytes > 0);
    }
    launches
}

#[test]
fn the_fields_that_a_kernel_picks_out_get_their_own_limits() {
    let pairs = pairs("%x = ashr i32 %a, 21\n %low = lshr i32 %b, 5\n %y = and i32 %low, 127\n %r = sdiv i32 %x, %y");
    assert!(pairs.iter().any(|&(a, b)| a >> 21 == 1 << 10 && b >> 5 & 127 == 127));
}

#[test]
fn integers_that_become_floats_get_both_zeros() {
    let pairs = pairs(
        "%x = bitcast i32 %a to float\n %y = bitcast i32 %b to float
        %less = fcmp olt float %x, %y\n %r = zext i1 %less to i32",
    );
    for pair in [(0.0, -0.0), (-0.0, 0.0), (f32::INFINITY, -0.0)] {
        assert!(pairs.contains(&(f32::to_bits(pair.0), f32::to_bits(pair.1))), "{pair:?}");
    }
}

#[test]
fn a_zero_divisor_in_some_lanes_leaves_the_others_their_extremes() {
    let pairs = pairs("%divisor = add i32 %b, 1\n %r = udiv i32 %a, %divisor");
    assert!(pairs.iter().all(|pair| pair.1 != u32::MAX));
    assert!(pairs.contains(&(u32::MAX, 0)) && pairs.contains(&(1 << 31, i32::MAX as u32)));
}

#[test]
fn a_shift_amount_reaches_the_whole_width() {
    let pairs = pairs("%amount = sub i32 32, %b\n %r = shl i32 %a, %amount");
    assert!([1, 31, 32].iter().all(|amount| pairs.iter().any(|pair| pair.1 == *amount)));
}

#[test]
fn sizes_and_indices_stay_small_while_data_is_extreme() {
    let body = "%index = load i32, ptr addrspace(1) %from
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i32 [0, %entry], [%more, %loop]
          %at = add i32 %i, %index
          %cell = getelementptr i32, ptr addrspace(1) %table, i32 %at
          %term = load i32, ptr addrspace(1) %cell
          %more = add i32 %sum, %term
          %next = add i32 %i, 1
          %again = icmp ult i32 %next, %n
          br i1 %again, label %loop, label %done
        done:
          store i32 %more, ptr addrspace(1) %to";
    let launches = judged(&kernel(", ptr addrspace(1) %table, i32 %n", body, ""), None);
    assert!(launches.iter().all(|launch| launch.buffers[2].fill.contains(&Word::Bits(1 << 31))
        || launch.buffers[2].fill.contains(&Word::Bits(u32::MAX))));
}

#[test]
fn a_loaded_pointer_leads_to_memory_even_through_a_variable() {
    let body = "%variable = alloca ptr addrspace(1), addrspace(5)
        store ptr addrspace(1) %from, ptr addrspace(5) %variable
        %again = load ptr addrspace(1), ptr addrspace(5) %variable
        %pointer = load ptr addrspace(1), ptr addrspace(1) %again
        %cell = getelementptr i32, ptr addrspace(1) %pointer, i32 -100
        %old = atomicrmw max ptr addrspace(1) %cell, i32 %id monotonic
        store i32 %old, ptr addrspace(1) %to";
    assert!(judged(&kernel("", body, ""), None).iter().all(|launch| launch.buffers.len() == 3 && launch.lanes() > 64));
}

#[test]
fn an_lds_array_suggests_the_size_of_a_workgroup() {
    let body = r#"%own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
        %spare = getelementptr i32, ptr addrspace(3) %local, i32 %id
        store i32 %id, ptr addrspace(3) %own
        store i32 %id, ptr addrspace(3) %spare
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier()
        fence syncscope("workgroup") acquire
        %mirror = sub i32 191, %id
        %other = getelementptr i32, ptr addrspace(3) @tile, i32 %mirror
        %r = load i32, ptr addrspace(3) %other
        store i32 %r, ptr addrspace(1) %to"#;
    let kernel = kernel(", ptr addrspace(3) %local", body, "@tile = addrspace(3) global [192 x i32] poison");
    assert_eq!(judged(&kernel, None)[0].size, [192, 1, 1]);
}

#[test]
fn lanes_that_race_are_cut_down_to_one() {
    let body = "%x = load i32, ptr addrspace(1) %from\n store i32 %x, ptr addrspace(1) %out";
    assert!(judged(&kernel("", body, ""), None).iter().any(|launch| launch.lanes() == 1));
}

#[test]
fn a_kernel_that_cannot_be_judged_says_why() {
    let why = |body, rest| inputs(&kernel(", i32 %n", body, rest), None, 4, 1, environment()).unwrap_err();
    assert!(matches!(why("", ""), NoInputs::NothingCompared { .. }));
    let undefined = why("%r = udiv i32 %id, 0\n store i32 %r, ptr addrspace(1) %to", "");
    assert!(matches!(undefined, NoInputs::Unjudged(Unjudged::Undefined { .. })), "{undefined}");
    let sometimes = "store i32 %n, ptr addrspace(1) %to\n %negative = icmp slt i32 %n, 0
        br i1 %negative, label %call, label %done\n call:\n call void @unknown()\n br label %done\n done:";
    let unknown = why(sometimes, "declare void @unknown()");
    assert!(matches!(unknown, NoInputs::Unjudged(Unjudged::NotModelled(_))), "{unknown}");
}

#[test]
fn an_lds_array_that_misleads_does_not_hide_the_reason() {
    let body = "%shifted = add i32 %id, 8
        %cell = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %shifted
        store i32 %id, ptr addrspace(3) %cell";
    let kernel = kernel("", body, "@tile = addrspace(3) global [512 x i32] poison");
    assert!(matches!(inputs(&kernel, None, 1, 1, environment()), Err(NoInputs::NothingCompared { .. })));
}
