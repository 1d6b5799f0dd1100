//! Loading what LLVM compiles, and surviving damage to it.

use super::{LLVM, cases, config};
use crate::amdgpu::code_object::{ArgumentKind, CodeObject, IMAGE_BASE, KernelCode, MAX_IMAGE_SIZE, SymbolKind};
use crate::amdgpu::decode::decode_all;
use crate::amdgpu::fuzz_entry;
use crate::amdgpu::isa::{ISAS, Isa};
use crate::behaviour::BUFFER_ADDRESSES;
use crate::compile::{Compiler, Emit, Options};
use proptest::prelude::*;
use proptest::sample::Index;
use std::sync::LazyLock;

const MODULE: &str = r#"
@exported = addrspace(1) global i32 5
@zeroed = internal addrspace(1) global [8 x i32] zeroinitializer
@missing = external addrspace(1) global i32
@table = internal addrspace(4) constant [2 x ptr] [ptr @square, ptr @cube]

define internal i32 @square(i32 %x) noinline { %y = mul i32 %x, %x  ret i32 %y }
define internal i32 @square_again(i32 %x) noinline { %y = mul i32 %x, %x  ret i32 %y }
define internal i32 @cube(i32 %x) noinline { %y = call i32 @square(i32 %x)  %z = mul i32 %x, %y  ret i32 %z }
define private i32 @triple(i32 %x) noinline { %y = mul i32 %x, 3  ret i32 %y }

define amdgpu_kernel void @first(i32 %x) {
  %y = call i32 @square(i32 %x)  store i32 %y, ptr addrspace(1) @exported  ret void
}
define amdgpu_kernel void @same(i32 %x) {
  %y = call i32 @square_again(i32 %x)  store i32 %y, ptr addrspace(1) @exported  ret void
}
define amdgpu_kernel void @other_callee(i32 %x) {
  %y = call i32 @triple(i32 %x)  store i32 %y, ptr addrspace(1) @exported  ret void
}
define amdgpu_kernel void @other_variable(i32 %x) {
  %y = call i32 @square(i32 %x)  store i32 %y, ptr addrspace(1) @missing  ret void
}
define amdgpu_kernel void @indirect(i8 %index, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,128" {
  %slot = getelementptr ptr, ptr addrspace(4) @table, i8 %index
  %function = load ptr, ptr addrspace(4) %slot
  %y = call i32 %function(i32 3)
  store volatile i32 %y, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @zeroed, i32 2)
  ret void
}
"#;

fn compile(isa: &Isa, module: &str) -> Vec<u8> {
    let compiled = Compiler::new(&LLVM).compile(module.as_bytes(), config(isa, 64), Emit::Object, &Options::default());
    compiled.unwrap().outcome.into_result().unwrap()
}

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| ISAS.iter().map(|isa| compile(isa, MODULE)).collect());

fn objects() -> impl Iterator<Item = CodeObject> {
    FILES.iter().map(|file| CodeObject::load(file).unwrap())
}

fn address(object: &CodeObject, name: &str) -> u64 {
    object.symbols.iter().find(|symbol| symbol.name == name).unwrap().addresses.start
}

fn pointer_at(object: &CodeObject, address: u64) -> u64 {
    u64::from_le_bytes(object.bytes(address..address + 8).unwrap().try_into().unwrap())
}

/// What each `s_getpc_b64` and the two additions after it come to.
fn computed_addresses(object: &CodeObject, kernel: &KernelCode) -> Vec<u64> {
    let code = decode_all(object.isa, 64, object.bytes(kernel.code.clone()).unwrap());
    let code: Vec<_> = code.map(|(offset, decoded)| (offset as u64, decoded.unwrap().operation)).collect();
    let sequences = code.windows(3).filter(|three| three[0].1.opcode.name == "s_getpc_b64");
    let sums = sequences.map(|three| {
        let [low, high] = [1, 2].map(|index| three[index].1.src[1].constant().unwrap());
        (kernel.code.start + three[1].0).wrapping_add(high << 32 | low)
    });
    sums.collect()
}

#[test]
fn the_image_is_clear_of_the_buffers() {
    const { assert!(IMAGE_BASE > 1 << 32 && IMAGE_BASE + MAX_IMAGE_SIZE < BUFFER_ADDRESSES.start) };
}

#[test]
fn relocated_code_and_data_point_at_their_symbols() {
    for object in objects() {
        let targets = computed_addresses(&object, object.kernel("indirect").unwrap());
        assert!(targets.contains(&address(&object, "table")) && targets.contains(&(address(&object, "zeroed") + 8)));
        assert_eq!(pointer_at(&object, address(&object, "table") + 8), address(&object, "cube"));

        let mut targets = computed_addresses(&object, object.kernel("first").unwrap());
        targets.retain(|&target| target != address(&object, "square"));
        let [slot] = targets[..] else { panic!("{targets:x?}") };
        let variable = object.symbol_at(pointer_at(&object, slot)).unwrap();
        assert_eq!((variable.name.as_str(), variable.kind), ("exported", SymbolKind::Variable));
        assert_eq!(object.bytes(variable.addresses.clone()).unwrap(), 5u32.to_le_bytes());
    }
}

#[test]
fn kernels_have_their_code_and_arguments() {
    for (object, isa) in objects().zip(&ISAS) {
        let kernel = object.kernel("indirect").unwrap();
        assert_eq!((object.isa, kernel.code.start), (isa, address(&object, "indirect")));
        assert_eq!((kernel.descriptor.wave_size(), kernel.metadata.max_group_size), (64, 128));
        assert!(kernel.metadata.uses_dynamic_stack);
        let arguments =
            kernel.metadata.arguments.iter().map(|argument| (argument.offset, argument.size, argument.kind));
        let expected = [
            (0, 1, ArgumentKind::ByValue),
            (8, 8, ArgumentKind::GlobalBuffer),
            (16, 4, ArgumentKind::HiddenBlockCountX),
        ];
        assert_eq!(arguments.take(3).collect::<Vec<_>>(), expected);
        assert!(object.listing(kernel).to_string().contains("  s_endpgm\n"));
    }
}

#[test]
fn every_code_object_version_loads() {
    for version in 4..=6 {
        let flag =
            format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}00}}");
        let object = CodeObject::load(&compile(&ISAS[1], &format!("{MODULE}{flag}"))).unwrap();
        assert_eq!((object.version, object.kernels.len()), (version, 5));
    }
}

#[test]
fn a_kernel_reaches_just_what_it_refers_to() {
    for object in objects() {
        let reached = |kernel| {
            let symbols = object.reached(object.kernel(kernel).unwrap());
            let mut symbols: Vec<_> = symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.kind)).collect();
            symbols.sort_by_key(|symbol| symbol.0);
            symbols
        };
        use SymbolKind::*;
        assert_eq!(
            reached("other_variable"),
            [("missing", Undefined), ("other_variable", Function), ("square", Function)]
        );
        let through_table = [
            ("cube", Function),
            ("indirect", Function),
            ("square", Function),
            ("table", Constant),
            ("zeroed", Variable),
        ];
        assert_eq!(reached("indirect"), through_table);
        let kinds: Vec<_> = reached("other_callee").into_iter().map(|(_, kind)| kind).collect();
        assert_eq!(kinds, [Function, Variable, Function], "a private function has no symbol in the file");
    }
}

#[test]
fn a_variable_is_reached_through_an_offset_that_leaves_it() {
    let module = "
        @before = internal addrspace(1) global [8 x i32] zeroinitializer
        @meant = internal addrspace(1) global [8 x i32] zeroinitializer
        define amdgpu_kernel void @k(i64 %i) {
          %p = getelementptr i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @meant, i32 -2), i64 %i
          store i32 1, ptr addrspace(1) %p
          ret void
        }";
    let object = CodeObject::load(&compile(&ISAS[1], module)).unwrap();
    assert_eq!(computed_addresses(&object, &object.kernels[0]), [address(&object, "meant") - 8]);
    assert!(object.reached(&object.kernels[0]).iter().any(|symbol| symbol.name == "meant"));
}

#[test]
fn identity_ignores_position_but_not_what_is_reached() {
    for object in objects() {
        let identity = |kernel| object.identity(object.kernel(kernel).unwrap());
        assert_eq!(identity("first"), identity("same"));
        assert_ne!(identity("first"), identity("other_callee"));
        assert_ne!(identity("first"), identity("other_variable"));
    }
}

#[test]
fn refusals_say_why() {
    let refusal = |file: &[u8]| CodeObject::load(file).unwrap_err().to_string();
    let changed = |at: usize, byte: u8| {
        let mut file = FILES[0].clone();
        file[at] = byte;
        refusal(&file)
    };
    assert!(changed(18, 62).ends_with("it is not for AMDGPU"));
    assert!(changed(48, 0x3f).ends_with("its processor, 0x3f, is not one of the targets"));
    assert!(changed(8, 1).ends_with("version 4, 5 or 6"));
    let huge = compile(&ISAS[0], "@huge = addrspace(1) global [1000000000000 x i8] zeroinitializer");
    assert!(refusal(&huge).ends_with("it takes over 64 MiB of memory"));
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn damage_never_panics(file: Index, changes in prop::collection::vec(any::<(Index, u8)>(), 1..12), cut: Option<Index>) {
        let mut bytes = file.get(&FILES).clone();
        // The symbols, relocations and section headers are at the end.
        let tables = bytes.len() - 3000;
        for (position, (at, byte)) in changes.into_iter().enumerate() {
            let part = &mut bytes[if position % 2 == 0 { tables } else { 0 }..];
            *at.get_mut(part) = byte;
        }
        if let Some(cut) = cut.filter(|cut| cut.index(4) == 0) {
            bytes.truncate(cut.index(bytes.len()));
        }
        fuzz_entry(&bytes);
    }

    #[test]
    fn random_code_never_panics(bytes in prop::collection::vec(any::<u8>(), 0..300)) {
        fuzz_entry(&bytes);
    }
}
