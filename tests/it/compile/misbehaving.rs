//! With a script that passes for an `llc` until it is given a kernel.

use super::*;
use std::path::Path;
use std::time::{Duration, Instant};
use wavesmith::compile::{Batch, EnvironmentError, FailureKind, TripleSpelling};

/// `on_start` sees the arguments, and `on_kernel` also the `$module`.
fn fake_llc(on_start: &str, on_kernel: &str) -> (TempDir, Compiler) {
    let (folder, path) = script(&format!(
        r#"cd "$(dirname "$0")"
        [ "$1" = --version ] && exec echo "LLVM version 23.0.0git with assertions"
        {on_start}
        module=$(cat)
        [ -z "$module" ] && exec echo .amdhsa_code_object_version 6
        {on_kernel}"#
    ));
    (folder, compiler(Some(&path)))
}

fn attempt(compiler: &mut Compiler, options: &Options) -> Result<Outcome<Vec<u8>>, EnvironmentError> {
    Ok(compiler.compile(KERNEL.as_bytes(), config("gfx900", Isel::Sdag), Emit::Object, options)?.outcome)
}

fn real_object() -> Vec<u8> {
    attempt(&mut compiler(None), &Options::default()).unwrap().into_result().unwrap()
}

fn is_running(pid_file: &Path) -> bool {
    Path::new("/proc").join(std::fs::read_to_string(pid_file).unwrap().trim()).exists()
}

#[test]
fn each_broken_output_is_named() {
    let object = real_object();
    let cases = [
        ("exit 0", "wrote no output"),
        ("echo lorem ipsum", "garbage instead of an ELF object: \"lorem ipsum\""),
        ("head -c 300 object", "truncated or malformed"),
        ("echo lorem ipsum >&2; exit 3", "status 3 and no message of LLVM's: \"lorem ipsum\""),
        ("echo 'LLVM ERROR: IO failure on output stream: No space left on device' >&2; exit 1", "cannot write"),
    ];
    for (behaviour, expected) in cases {
        let (folder, mut compiler) = fake_llc("", behaviour);
        std::fs::write(folder.path().join("object"), &object).unwrap();
        let message = attempt(&mut compiler, &Options::default()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_wrappers_children_are_held_to_the_limits_and_ended() {
    let brief = Options { time_limit: Duration::from_millis(100), ..Options::default() };
    let small = Options { memory_limit: 32 << 20, ..Options::default() };
    let cases = [
        ("sleep 1000", brief, FailureKind::Timeout),
        ("(trap '' ABRT; while :; do :; done)", brief, FailureKind::Timeout),
        ("tail /dev/zero", small, FailureKind::Memory),
    ];
    for (behaviour, options, kind) in cases {
        let (folder, mut compiler) = fake_llc("", &format!("{behaviour} & echo $! > pid; wait"));
        assert_eq!(failure(&attempt(&mut compiler, &options).unwrap()).kind, kind, "{behaviour}");
        assert!(!is_running(&folder.path().join("pid")), "{behaviour}");
    }
}

#[test]
fn a_deadline_ends_a_compile_that_is_under_way() {
    let (folder, mut compiler) = fake_llc("", "sleep 1000 & echo $! > new; mv new pid; wait");
    let (llvm, pid) = (compiler.llvm().clone(), folder.path().join("pid"));
    std::thread::scope(|scope| {
        let compile = scope.spawn(|| attempt(&mut compiler, &Options::default()));
        while !pid.exists() && !compile.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        llvm.set_deadline(Some(Instant::now()));
        assert_eq!(compile.join().unwrap(), Err(EnvironmentError::Interrupted));
    });
    assert!(!is_running(&pid));
}

#[test]
fn a_kill_from_outside_is_not_blamed_on_the_compiler() {
    let object = real_object();
    for victim in ["$$", "$PPID"] {
        let (folder, mut compiler) =
            fake_llc("", &format!("mkdir once && kill -KILL {victim} && sleep 1000; cat object"));
        std::fs::write(folder.path().join("object"), &object).unwrap();
        assert_eq!(attempt(&mut compiler, &Options::default()), Ok(Outcome::Done(object.clone())));
    }
}

#[test]
fn a_silent_crash_or_hang_in_a_batch_is_found_by_halving() {
    let behaviour = r#"case $module in *"(i32 3)"*) exit 139;; *"(i32 6)"*) exec sleep 1000;; esac; cat object"#;
    let (folder, mut compiler) = fake_llc("", behaviour);
    std::fs::write(folder.path().join("object"), real_object()).unwrap();
    let kernels: Vec<Kernel> = (0..7).map(sleeping).collect();
    let batch = Batch::new(compiler.llvm(), &kernels.iter().collect::<Vec<_>>());
    let options = Options { time_limit: Duration::from_millis(400), ..Options::default() };
    let outcomes = compiler.compile_batch(&batch, config("gfx900", Isel::Sdag), &options).unwrap();
    let failures: Vec<_> = outcomes
        .into_iter()
        .map(Outcome::into_result)
        .enumerate()
        .filter_map(|(index, result)| Some((index, result.err()?)))
        .collect();
    assert_eq!(failures, [(3, "SIGSEGV".into()), (6, "the compiler passed its time limit".into())]);
}

#[test]
fn the_triple_the_processors_and_the_options_are_probed() {
    let like_main = r#"case "$*" in
        *amdgcn-*) echo "warning: the amdgcn triple is deprecated" >&2;;
        *-new-reg-bank-select*) echo "llc: Unknown command line argument '-new-reg-bank-select'." >&2; exit 1;;
        *gfx700*) echo "'gfx700' is not a recognized processor for this target (ignoring processor)" >&2;;
        esac"#;
    let (_folder, mut compiler) = fake_llc(like_main, r#"echo "$*""#);
    let llvm = compiler.llvm().clone();
    assert_eq!(llvm.triple_spelling(), TripleSpelling::Versioned);
    assert!(llvm.description().starts_with("LLVM 23.0.0 with assertions"));
    assert!(
        assembly(&mut compiler, KERNEL, config("gfx1100", Isel::Gisel)).contains("-mtriple=amdgpu11.00-amd-amdhsa")
    );
    for (config, reason) in
        [(config("gfx700", Isel::Sdag), "not a recognized"), (config("gfx900", Isel::GiselNew), "Unknown")]
    {
        assert!(llvm.supports(config).unwrap_err().to_string().contains(reason));
    }
}
