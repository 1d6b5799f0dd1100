//! Tests of the syntax, the round trip and the checks.

use super::*;
use crate::ir::{Argument, Buffer, Function, Kernel, Pointer, Space, Type, Word};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PLAIN: &str = "; LAUNCH: groups=2,3 size=64\n; ARG 0: buffer 4096 = 0x8000 1\n; ARG 1: 4000\n";

fn only(text: &str) -> Launch {
    let [stated] = &parse(text).unwrap()[..] else { panic!("not one launch in {text:?}") };
    stated.launch.clone()
}

fn bytes(value: &str) -> Vec<u8> {
    let [Argument::Bytes(bytes)] = &only(&format!("; ARG 0: {value}")).arguments[..] else { panic!("{value}") };
    bytes.clone()
}

#[test]
fn reads_the_plain_form() {
    let expected = Launch {
        groups: [2, 3, 1],
        size: [64, 1, 1],
        arguments: vec![Argument::Pointer(Pointer { buffer: 0, offset: 0 }), Argument::Bytes(vec![0xa0, 0xf, 0, 0])],
        buffers: vec![Buffer { size: 4096, fill: vec![Word::Bits(0x8000), Word::Bits(1)] }],
        dynamic_lds: 0,
    };
    assert_eq!(only(PLAIN), expected);
}

#[test]
fn spelling_does_not_matter() {
    for text in [
        &format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        &PLAIN.replace(' ', "\t"),
        &PLAIN.to_lowercase(),
        &PLAIN.to_uppercase(),
        &PLAIN.replace(';', "  ;;"),
        &PLAIN.replace(';', "//"),
        &PLAIN.replace('\n', "  <- a remark\n"),
        ";Launch : size = 0x40, groups = 2 x 3\n;arg1:4000\n;ARG 0 : buffer 0x1000=32768, 1",
        "; ARG 0 buffer 4096 = 0x8000 \\ <- more\n; 1\n; ARG 1 4000\n; LAUNCH groups=2, 3, 1",
    ] {
        assert_eq!(only(text), only(PLAIN), "{text:?}");
    }
}

#[test]
fn reads_values_of_every_kind() {
    assert_eq!(bytes("-2"), (-2i128).to_le_bytes());
    assert_eq!(bytes("0x100000000"), (1u64 << 32).to_le_bytes());
    assert_eq!(bytes("-1.5e+1"), (-15f32).to_le_bytes());
    assert_eq!(bytes("0.1f64"), 0.1f64.to_le_bytes());
    assert_eq!(bytes("1f16 1bf16"), [0, 0x3c, 0x80, 0x3f]);
    assert_eq!(bytes("0x1f16"), [0x16, 0x1f, 0, 0]);
    assert_eq!(bytes("-1 2i16 3i8 * 2"), [255, 255, 255, 255, 2, 0, 3, 3]);
    assert_eq!(only("; ARG 0: buffer 8 = 1.0f16").buffers[0].fill, [Word::Bits(0x3c00_3c00)]);
}

#[test]
fn pointers_name_arguments_and_other_buffers() {
    let launch = only("; ARG 0: &buffer7 + 4\n; ARG 1: buffer 8\n; ARG 2: local 32\n; BUFFER 7: 64 = &arg1+8");
    assert_eq!(launch.arguments[0], Argument::Pointer(Pointer { buffer: 1, offset: 4 }));
    assert_eq!(launch.arguments[2], Argument::Local(32));
    assert_eq!(launch.buffers[1].fill, [Word::Pointer(Pointer { buffer: 0, offset: 8 })]);
    assert_eq!((launch.groups, launch.size), ([1; 3], [64, 1, 1]));
}

#[test]
fn a_file_may_hold_several_launches() {
    let launches = parse("; LAUNCH: kernel=@\"a B\" lds=8\n\n; LAUNCH: size=1\n; ARG 0: 1").unwrap();
    let facts = |stated: &StatedLaunch| (stated.line, stated.has_arguments(), stated.applies_to("c"));
    assert_eq!(launches.iter().map(facts).collect::<Vec<_>>(), [(1, false, false), (3, true, true)]);
    assert!(launches[0].applies_to("a B"));
    assert_eq!(launches[0].launch.dynamic_lds, 8);
}

#[test]
fn ordinary_comments_are_left_alone() {
    for text in [
        "; Launch the kernel",
        "; Launch: see below",
        "; Launch size is 64",
        "; LAUNCH-NEXT: s_endpgm",
        "; LAUNCH: s_endpgm",
        "; arg 0 is the output",
        "; ARG 0 is the output",
        "; arg 1: 4 floats",
        "; Arg 0: buffer of floats",
        "; ARG: v_mov_b32 v0, 1",
        "; ARG0: s_load_dword",
        "; arguments: buffer 4",
        "; Buffer 1: holds the sums",
        "; BUFFER: buffer_load_dword",
        "; RUN: FileCheck --check-prefixes=GCN,LAUNCH %s\n; LAUNCH: size = 4",
        "ret void ; ARG 0: 1",
    ] {
        assert_eq!(parse(text), Ok(Vec::new()), "{text:?}");
    }
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (text, expected) in [
        ("; LAUNCH: grups=1", "1: unknown setting 'grups'"),
        ("; LAUNCH: groups 1", "1: expected a setting"),
        ("; launch: groups=0", "1: groups takes one to three"),
        ("; LAUNCH: size=1,1,1,1", "1: size takes one to three"),
        ("; LAUNCH: size=1 size=2", "1: size is given twice"),
        ("; LAUNCH: size=1025", "1: the launch has 1025 lanes in a group"),
        ("; LAUNCH: groups=4294967295,4294967295,4294967295", "lanes, and the limit is 1048576"),
        ("; LAUNCH: lds=65536\n; ARG 0: local 1", "1: the launch has 65537 bytes of LDS"),
        ("\n; ARG 0: bufer 4", "2: expected a number or a pointer, not 'bufer'"),
        ("; ARG 0:", "1: expected a value"),
        ("; ARG x: buffer 4", "1: expected a number after ARG"),
        ("; arg 0: buffer 4k", "1: expected a size in bytes"),
        ("; ARG 0: buffer 4 =", "1: expected the buffer's words"),
        ("; ARG 0: buffer 4 = 0x100000000", "does not fit in 32 bits"),
        ("; ARG 0: buffer 4 = 0*4000000000", "over 64 MiB"),
        ("; ARG 0: buffer 67108865", "bytes of buffers"),
        ("; ARG 0: 999999999999999999999999999999999999999", "expected a number"),
        ("; ARG 0: 1\n; ARG 0: 2", "2: ARG 0 was already given on line 1"),
        ("; ARG 1: 1", "1: ARG 0 is missing"),
        ("; ARG 0: &arg0", "&arg0 names no buffer"),
        ("; ARG 0: buffer 8 = &arg0+9", "past the end"),
        ("; ARG 0: buffer 8 = 1i8 &arg0", "whole 32-bit words"),
        ("; ARG 0: 1 \\\nret void", "1: a comment must follow"),
    ] {
        let message = parse(text).expect_err(text).to_string();
        assert!(message.contains(expected), "{text:?} gave {message:?}");
    }
}

#[test]
fn a_launch_must_suit_its_kernel() {
    let mut entry = Function::new("k", [Type::pointer(Space::Global), Type::I8, Type::F64], Type::Void);
    entry.attributes.insert("amdgpu-flat-work-group-size".into(), Some("1,64".into()));
    let kernel = Kernel { functions: vec![entry], globals: Vec::new() };
    let check = |arguments: &[&str]| {
        let text: String =
            arguments.iter().enumerate().map(|(index, text)| format!("; ARG {index}: {text}\n")).collect();
        parse(&text).unwrap()[0].for_kernel(&kernel).map_err(|error| error.to_string())
    };
    assert_eq!(check(&["buffer 4", "-128", "0.1"]).unwrap().arguments[2], Argument::Bytes(0.1f64.to_le_bytes().into()));
    for (arguments, expected) in [
        (&["buffer 4"][..], "1: ARG 1 is missing: @k has 3 parameters"),
        (&["buffer 4", "1", "1", "1"], "4: ARG 3 is one too many: @k has 3 parameters"),
        (&["4096", "1", "1"], "1: ARG 0 of @k is 'ptr addrspace(1)', which takes 'buffer SIZE'"),
        (&["0", "buffer 4", "1"], "2: ARG 1 of @k is 'i8', which takes a value"),
        (&["0", "256", "1"], "2: ARG 1 of @k is 'i8', which is too small"),
        (&["0", "1", "1 2 3"], "3: ARG 2 of @k is 'double', which is too small"),
    ] {
        assert!(check(arguments).unwrap_err().starts_with(expected), "{:?}", check(arguments));
    }
    let too_wide = parse("; LAUNCH: size=65").unwrap()[0].for_kernel(&kernel).unwrap_err();
    assert_eq!(too_wide.message, "@k allows 1 to 64 lanes in a group, not 65");
}

fn launches() -> impl Strategy<Value = Launch> {
    let pointer = || (0..4u32, prop_oneof![Just(0), 0..=64u32]).prop_map(|(buffer, offset)| Pointer { buffer, offset });
    let bits = prop_oneof![0..2u32, any::<u32>()];
    let word = prop_oneof![4 => bits.prop_map(Word::Bits), 1 => pointer().prop_map(Word::Pointer)];
    let fill = vec((word, 1..6usize), 0..20)
        .prop_map(|runs| runs.into_iter().flat_map(|(word, count)| vec![word; count]).collect());
    let argument = prop_oneof![
        3 => pointer().prop_map(Argument::Pointer),
        1 => (0..999u32).prop_map(Argument::Local),
        2 => vec(prop_oneof![Just(0), any::<u8>()], 0..18).prop_map(Argument::Bytes),
    ];
    let buffers = vec((64..9999u32, fill).prop_map(|(size, fill)| Buffer { size, fill }), 4);
    ([1..4u32, 1..4, 1..4], [1..9u32, 1..3, 1..3], vec(argument, 0..8), buffers, 0..3u32).prop_map(
        |(groups, size, arguments, buffers, dynamic_lds)| Launch { groups, size, arguments, buffers, dynamic_lds },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn printing_and_parsing_gives_the_same_launch(launch in launches()) {
        let text = print(&launch);
        prop_assert!(text.lines().all(|line| line.len() <= 120));
        prop_assert_eq!(only(&text), launch);
    }

    #[test]
    fn a_damaged_launch_is_read_or_refused(launch in launches(), place: usize, damage in "[ -~é\n]{0,4}") {
        let mut text = print(&launch);
        let place = place % text.len();
        text.replace_range(place..=place, &damage);
        match parse(&text) {
            Ok(launches) => launches.iter().for_each(|stated| assert_eq!(only(&print(&stated.launch)), stated.launch)),
            Err(error) => prop_assert!((1..=text.lines().count()).contains(&error.line)),
        }
    }
}
