//! The reader against real logs: of `llc` 15, 16 and 22, and of a small C++ program for the
//! assertion and the sanitizer, which release builds of LLVM never print.

use super::FailureKind::*;
use super::*;

macro_rules! log {
    ($name:literal) => {
        include_str!(concat!("logs/", $name, ".log"))
    };
}

const FAILED: End = End::Exited(1);
const ABORTED: End = End::Signalled(libc::SIGABRT);

fn failure(end: &End, log: &str) -> Failure {
    match read(end, log) {
        Reading::Failure(failure) => *failure,
        other => panic!("{other:?}"),
    }
}

#[test]
fn each_log_gives_its_kind_function_and_key() {
    #[rustfmt::skip]
    let cases = [
        (log!("gisel-select-phi"), FAILED, CannotSelect, Some("autogen_SD2038"), "GlobalISel: cannot select G_PHI (boolean)"),
        (log!("gisel-select-trunc"), FAILED, CannotSelect, Some("autogen_SD88"), "GlobalISel: cannot select G_TRUNC (scalar)"),
        (log!("gisel-legalize"), FAILED, CannotSelect, Some("autogen_SD2005"),
            "GlobalISel: unable to legalize instruction G_CONSTANT_FOLD_BARRIER"),
        (log!("gisel-new-phi"), FAILED, CannotSelect, Some("autogen_SD1"),
            "GlobalISel: AMDGPU RegBankLegalize: type not supported for G_PHI (scalar)"),
        (log!("gisel-memory-operand"), ABORTED, CannotSelect, Some("f"),
            "GlobalISel: unable to legalize instruction G_ATOMIC_CMPXCHG"),
        (log!("gisel-translate"), ABORTED, CannotSelect, Some("f"), "GlobalISel: unable to translate call"),
        (log!("gisel-debug-value"), FAILED, CannotSelect, Some("simple_write2_one_val_f32"),
            "GlobalISel: unable to map instruction DBG_VALUE"),
        (log!("sdag-node"), ABORTED, CannotSelect, Some("f"), "SelectionDAG cannot select fpow (scalar)"),
        (log!("sdag-intrinsic"), ABORTED, CannotSelect, Some("f"), "SelectionDAG cannot select llvm.amdgcn.sdot4"),
        (log!("segv"), End::Signalled(libc::SIGSEGV), Signal, Some("sext_v4i16_uniform"),
            "SIGSEGV in 'Post-RA pseudo instruction expansion pass'"),
        (log!("verifier"), ABORTED, MachineVerifier, Some("autogen_SD2"),
            "bad machine code: illegal copy from vector register to SGPR (COPY) in 'Eliminate PHI nodes for register allocation'"),
        (log!("unsupported-call"), FAILED, Refusal, Some("f"), "unsupported call to variadic function"),
        (log!("lds-limit"), FAILED, Refusal, Some("my f"), "local memory (N) exceeds limit (N)"),
        (log!("lds-initializer"), FAILED, Refusal, None, "unsupported initializer for address space"),
        (log!("assertion"), ABORTED, Assertion, None, "assertion `i < 2 && \"index out of range!\"' failed in Table::get"),
        (log!("address-sanitizer"), FAILED, Sanitizer, None, "AddressSanitizer: heap-use-after-free in fold"),
        (log!("segv"), End::OutOfTime, Timeout, Some("sext_v4i16_uniform"), "the compiler passed its time limit"),
    ];
    for (log, end, kind, function, key) in cases {
        let failure = failure(&end, log);
        assert_eq!((failure.kind, failure.function.as_deref(), failure.key.as_str()), (kind, function, key));
        assert_eq!(failure.message, log.trim());
    }
}

#[test]
fn a_key_ignores_names_numbers_and_widths() {
    let changes = [
        (log!("gisel-memory-operand"), &[("s128", "s256"), ("addrspace 1", "addrspace 3"), ("%ir.a", "%ir.b")][..]),
        (log!("gisel-select-trunc"), &[("%0:vgpr_32(s16)", "%71:sreg_32(s8)"), ("autogen_SD88", "k3.main")]),
        (log!("gisel-debug-value"), &[("vgpr(s32)", "sgpr(p1)")]),
        (log!("verifier"), &[("%32", "%7"), ("CF79", "loop"), ("Found 1", "Found 12"), ("autogen_SD2", "other")]),
        (log!("sdag-node"), &[("f64", "f32"), ("0x", "0x1")]),
        (log!("unsupported-call"), &[("callee", "k1.other"), ("f void (i32)", "g i8 (ptr addrspace(1))")]),
        (log!("assertion"), &[(":3:", ":1200:"), ("T = int", "T = long")]),
    ];
    for (log, replacements) in changes {
        let changed = replacements.iter().fold(log.to_owned(), |log, (from, to)| {
            assert!(log.contains(from), "{from}");
            log.replace(from, to)
        });
        assert_eq!(failure(&FAILED, &changed).key, failure(&FAILED, log).key);
    }
}

#[test]
fn a_crash_after_an_error_is_a_consequence_of_it() {
    let both = failure(&End::Signalled(libc::SIGSEGV), &[log!("unsupported-call"), log!("segv")].concat());
    let first = failure(&FAILED, log!("unsupported-call"));
    assert_eq!((both.key, both.function), (first.key, first.function));
}

#[test]
fn what_is_not_the_compilers_fault_is_no_failure() {
    assert!(
        matches!(read(&FAILED, log!("syntax")), Reading::Invalid(text) if text.starts_with("<stdin>:2:19: error: "))
    );
    assert!(
        matches!(read(&FAILED, log!("unverified")), Reading::Invalid(text) if text.starts_with("Instruction does"))
    );
    assert!(matches!(read(&FAILED, log!("full-disk")), Reading::CannotWrite(_)));
    assert!(matches!(read(&End::Exited(127), "sh: 1: llc: not found"), Reading::Unexplained(127)));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_damaged_log_still_gives_a_one_line_title(which in 0..5_usize, at in 0..4000_usize, cut in 0..60_usize, junk in "(?s).{0,8}") {
        let log = [log!("verifier"), log!("sdag-node"), log!("gisel-new-phi"), log!("address-sanitizer"), log!("lds-limit")][which];
        let at = at % log.len();
        let damaged = [&log[..at], &junk, &log[log.len().min(at + cut)..]].concat();
        let Failure { title, .. } = failure(&ABORTED, &damaged);
        proptest::prop_assert!(!title.contains('\n') && title.chars().count() <= LONGEST_TITLE + 3);
    }
}
