use super::Desk;

#[test]
fn bad_input_gets_one_line_and_status_2() {
    let desk = Desk::new();
    desk.write("broken.ll", "define amdgpu_kernel void @k() {\n  %x = add i32 1\n  ret void\n}\n");
    desk.write("misfit.ll", desk.read("scale.ll").replace("; ARG 1: buffer 256 = 0\n", ""));
    desk.write("huge.ll", desk.read("scale.ll").replace("groups=1", "groups=67108864"));
    desk.write("noise.o", [0x7f, b'E', b'L', b'F', 0, 1, 2]);
    std::fs::create_dir(desk.path().join("empty")).unwrap();
    for (arguments, cause) in [
        ("fuzz --target gfx123", "unknown target 'gfx123'"),
        ("fuzz --isel fast", "unknown selector"),
        ("fuzz --time soon", "--time"),
        ("fuzz --jobs 0", "--jobs"),
        ("fuzz --llvm 99", "99"),
        ("fuzz --llvm scale.ll", "scale.ll"),
        ("fuzz --out scale.ll/findings", "cannot write to scale.ll/findings"),
        ("gen --out scale.ll/kernels", "cannot write to scale.ll/kernels"),
        ("check missing.ll", "missing.ll"),
        ("check empty", "no .ll or .bc file"),
        ("check broken.ll", "broken.ll:3"),
        ("check misfit.ll", "misfit.ll:1"),
        ("check huge.ll", "huge.ll:1"),
        ("run noise.o", "no launch comments"),
        ("run noise.o --launch scale.ll", "noise.o"),
        ("run scale.ll --kernel other", "no such kernel"),
    ] {
        let ran = desk.wavesmith(arguments);
        assert_eq!((ran.status, ran.stderr.lines().count()), (2, 1), "{arguments}: {}", ran.stderr);
        assert!(ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
    }
}

#[test]
fn a_broken_file_does_not_hide_the_others() {
    let desk = Desk::new();
    desk.write("broken.ll", "define");
    let ran = desk.wavesmith("check broken.ll scale.ll --json");
    assert_eq!(ran.status, 2);
    assert_eq!(ran.column("results", "verdict"), ["pass"; 6]);
}

#[test]
fn a_finding_of_a_newer_format_is_refused_untouched() {
    let desk = Desk::new();
    std::fs::create_dir_all(desk.path().join("out/future")).unwrap();
    desk.write("out/future/finding.json", r#"{"format": 999}"#);
    for arguments in ["fuzz --kernels 1 --out out", "check out"] {
        let ran = desk.wavesmith(arguments);
        assert!(ran.status == 2 && ran.stderr.contains("format 999"), "{}", ran.stderr);
    }
    assert_eq!(desk.read("out/future/finding.json"), r#"{"format": 999}"#);
}
