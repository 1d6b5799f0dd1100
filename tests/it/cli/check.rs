use super::Desk;

#[test]
fn a_correct_kernel_passes_on_the_six_configurations() {
    let ran = Desk::new().wavesmith("check scale.ll --json");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.column("results", "target"), ["gfx700", "gfx700", "gfx900", "gfx900", "gfx1100", "gfx1100"]);
    assert_eq!(ran.column("results", "isel"), ["sdag", "gisel"].repeat(3));
    assert_eq!(ran.column("results", "opt"), ["2"; 6]);
    assert_eq!(ran.column("results", "lanes"), ["64"; 6]);
}

#[test]
fn inputs_are_generated_only_when_none_are_stated_or_more_are_asked_for() {
    let desk = Desk::new();
    let lanes = |arguments: &str| {
        desk.wavesmith(&format!("check --target gfx900 --isel sdag --json {arguments}")).column("results", "lanes")
    };
    assert_eq!(lanes("scale.ll --inputs 3"), ["256"]);
    desk.write("bare.ll", desk.read("scale.ll").replace("; ARG", "; was"));
    assert_eq!(lanes("bare.ll --inputs 3"), ["192"]);
    assert_eq!(lanes("bare.ll --launch scale.ll"), ["64"]);
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_result() {
    let desk = Desk::new();
    desk.write(
        "scale.LL",
        format!("\u{feff}{}", desk.read("scale.ll").replace('\n', "\r\n").replace("; ARG", ";\targ")),
    );
    assert_eq!(desk.wavesmith("check scale.LL --json").column("results", "lanes"), ["64"; 6]);
    for text in [desk.read("scale.ll").replace('\n', "\r"), desk.read("scale.ll") + "\0"] {
        desk.write("odd.ll", text);
        assert_eq!(desk.wavesmith("check odd.ll --json").column("results", "lanes"), ["64"; 6]);
    }
}

#[test]
fn what_cannot_be_judged_is_named_and_not_green() {
    let desk = Desk::new();
    for (text, reason) in [
        (desk.read("scale.ll").replace("mul i32 %x, 77", "udiv i32 %x, 0"), "undefined behaviour"),
        (desk.read("scale.ll").replace("mul i32 %x, 77", "shl i32 %x, 77"), "poison"),
        (desk.read("scale.ll").replace("mul i32 %x, 77", "call i32 @llvm.amdgcn.s.getreg(i32 1)"), "s.getreg"),
    ] {
        desk.write("open.ll", text);
        let ran = desk.wavesmith("check open.ll --target gfx900 --isel sdag");
        assert!(ran.status == 3 && ran.stdout.contains(reason), "{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn a_plain_function_is_judged_through_a_wrapper() {
    let desk = Desk::new();
    desk.write("function.ll", "define i32 @rotate(i32 %x, i32 %n) {\n  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)\n  ret i32 %r\n}\n");
    let ran = desk.wavesmith("check function.ll --isel sdag --json");
    assert_eq!((ran.status, ran.column("results", "kernel")), (0, vec!["rotate".to_owned(); 3]));
}

#[test]
fn debug_info_leaves_a_simple_kernel_alone() {
    let ran = Desk::new().wavesmith("check scale.ll --debug-info --isel sdag --json");
    assert_eq!((ran.status, ran.column("results", "variants")), (0, vec![r#"["debug-info"]"#.to_owned(); 3]));
}

#[test]
#[ignore = "needs llc-22"]
fn a_mismatch_names_the_lane_the_values_and_the_store() {
    let ran = Desk::new().wavesmith("check narrow_division.ll --llvm 22 --target gfx900 --isel sdag");
    assert_eq!(ran.status, 1);
    for part in ["buffer 1 + 0x28", "expected 0x80008000, actual 0x7fff8000", "`global_store_dword", "lane 5", "v_rcp"]
    {
        assert!(ran.stdout.contains(part), "{part}: {}", ran.stdout);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_crash_is_pinned_on_one_kernel_of_a_file() {
    let ran = Desk::new().wavesmith("check clocks.ll --llvm 22 --target gfx700 --json");
    assert_eq!(ran.column("results", "kernel"), ["cycles", "cycles", "steady", "steady"]);
    assert_eq!(ran.column("results", "verdict"), ["pass", "pass", "pass", "crash"]);
}

#[test]
#[ignore = "needs llc-22"]
fn code_that_reads_a_stale_scc_fails_whatever_the_prologue_leaves_there() {
    let ran = Desk::new().wavesmith("check stale_scc.ll --llvm 22 --target gfx700,gfx900 --isel sdag --json");
    assert_eq!(ran.column("results", "verdict"), ["wrong-result"; 2]);
}
