//! What makes a form, and which forms a kernel has.

use super::{LLVM, assemble, config};
use crate::amdgpu::code_object::CodeObject;
use crate::amdgpu::decode::decode;
use crate::amdgpu::emulate::Program;
use crate::amdgpu::forms::Form;
use crate::amdgpu::isa::Isa;
use crate::compile::{Compiler, Emit, Options};
use std::collections::BTreeSet;

fn forms(target: &str, lines: &[&str]) -> Vec<Form> {
    let isa = Isa::named(target).unwrap();
    let encodings = assemble(isa, 64, &lines.iter().map(ToString::to_string).collect::<Vec<_>>());
    encodings.iter().flat_map(|bytes| Form::of(&decode(isa, 64, bytes).unwrap(), isa)).flatten().collect()
}

#[test]
fn register_numbers_and_values_are_no_part_of_a_form() {
    for pair in [
        ["v_add_f32 v0, v1, v2", "v_add_f32 v9, v8, v8"],
        ["s_add_u32 s0, s1, 0x1234", "s_add_u32 vcc_lo, s7, 0x4321"],
        ["ds_read_b32 v0, v1 offset:4", "ds_read_b32 v2, v3 offset:800"],
    ] {
        let forms = forms("gfx900", &pair);
        assert_eq!(forms[0], forms[1], "{pair:?}");
    }
}

#[test]
fn targets_encodings_operand_kinds_and_modifiers_are() {
    let lines = [
        "v_add_f32 v0, v1, v2",
        "v_mul_f32 v0, v1, v2",
        "v_add_f32 v0, s1, v2",
        "v_add_f32 v0, m0, v2",
        "v_add_f32 v0, 1, v2",
        "v_add_f32 v0, 1.0, v2",
        "v_add_f32 v0, 1.5, v2",
        "v_add_f32_e64 v0, v1, v2",
        "v_add_f32 v0, v1, s2",
        "v_add_f32_e64 v0, -v1, v2",
        "v_add_f32_e64 v0, v1, -v2",
        "v_add_f32_e64 v0, |v1|, v2",
        "v_add_f32 v0, v1, v2 clamp",
        "v_add_f32 v0, v1, v2 mul:2",
        "v_add_f32 v0, v1, v2 row_shr:1",
        "global_load_dword v0, v[2:3], off",
        "global_load_dword v0, v[2:3], off offset:4",
        "global_load_dword v0, v[2:3], off offset:-4",
        "global_load_dword v0, v[2:3], off glc",
        "global_load_dword v0, v2, s[0:1]",
    ];
    let all = [forms("gfx900", &lines), forms("gfx1100", &lines)];
    assert_eq!(all.iter().flatten().map(|form| form.hash).collect::<BTreeSet<_>>().len(), 2 * lines.len());
}

#[test]
fn a_kernel_has_the_forms_of_what_it_calls_and_not_of_its_neighbours() {
    let module = "
        define internal float @product(float %x) noinline { %y = fmul float %x, %x  ret float %y }
        define amdgpu_kernel void @caller(ptr addrspace(1) %out, float %x) {
          %y = call float @product(float %x)  store float %y, ptr addrspace(1) %out  ret void
        }
        define amdgpu_kernel void @neighbour(ptr addrspace(1) %out, float %x, float %y) {
          %z = fsub float %x, %y  store float %z, ptr addrspace(1) %out  ret void
        }";
    let isa = Isa::named("gfx900").unwrap();
    let compiled = Compiler::new(&LLVM).compile(module.as_bytes(), config(isa, 64), Emit::Object, &Options::default());
    let object = CodeObject::load(&compiled.unwrap().outcome.into_result().unwrap()).unwrap();
    for (kernel, expected) in [("caller", [true, false]), ("neighbour", [false, true])] {
        let forms = Program::new(&object, kernel).unwrap().forms();
        let has = |name| forms.iter().any(|form| isa.opcodes()[usize::from(form.opcode)].name == name);
        assert_eq!(["v_mul_f32", "v_sub_f32"].map(has), expected, "{kernel}");
        assert!(forms.is_sorted_by(|a, b| a < b));
    }
}
