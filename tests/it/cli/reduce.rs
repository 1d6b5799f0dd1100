use super::Desk;
use serde_json::Value;

const REDUCE: &str = "reduce --llvm 22 --isel sdag --no-releases --json";

#[test]
fn a_correct_kernel_gives_no_finding() {
    let ran = Desk::new().wavesmith("reduce scale.ll --json");
    assert_eq!((ran.status, ran.column("findings", "id").len()), (0, 0));
}

#[test]
#[ignore = "needs llc-22 and FileCheck"]
fn wrong_code_becomes_one_small_finding_that_lit_can_run() {
    let desk = Desk::new();
    let ran = desk.wavesmith(&format!("{REDUCE} narrow_division.ll"));
    let [path] = &ran.column("findings", "path")[..] else { panic!("{}", ran.stdout) };
    let finding: Value = serde_json::from_str(&desk.read(&format!("{path}/finding.json"))).unwrap();
    assert!(finding["instructions"].as_u64().unwrap() <= 6, "{finding:#}");
    assert!(finding["title"].as_str().unwrap().contains("sdiv"), "{finding:#}");
    assert_eq!(
        desk.wavesmith(&format!("check {path} --llvm 22 --json")).column("results", "verdict"),
        ["wrong-result"]
    );

    let test = desk.read(&format!("{path}/kernel.ll"));
    assert!(test.contains("-global-isel=0") && test.contains("size=1\n") && !test.contains("undef"), "{test}");
    let run_line =
        test.lines().next().unwrap().strip_prefix("; RUN: ").unwrap().replace("%s", &format!("{path}/kernel.ll"));
    assert_eq!(desk.shell(&run_line).status, 0, "{test}");
    assert!(desk.read(&format!("{path}/report.md")).contains("A fuzzer, wavesmith, produced this report"));
    assert_ne!(desk.read(&format!("{path}/bad.s")), desk.read(&format!("{path}/good.s")));

    // Another target, and other code around the bug, give the same id.
    desk.write("other.ll", desk.read("narrow_division.ll").replace("add i32 %sum, %a", "xor i32 %sum, %i"));
    let other = desk.wavesmith(&format!("{REDUCE} other.ll --target gfx1100 --opt 3 --out other"));
    assert_eq!(other.column("findings", "id"), ran.column("findings", "id"));
}

#[test]
#[ignore = "needs llc-22"]
fn reduce_finishes_what_a_campaign_left() {
    let desk = Desk::new();
    let left = desk.wavesmith(
        "fuzz --llvm 22 --seed 1 --kernels 20 --target gfx700 --isel gisel --opt 2 --no-reduce --no-feedback --json",
    );
    assert!(left.column("findings", "reduction").contains(&"unreduced".to_owned()));
    let finished = desk.wavesmith("reduce artifacts --llvm 22 --no-releases --json");
    assert!(finished.column("findings", "reduction").iter().all(|state| state == "reduced"), "{}", finished.stdout);
    assert_eq!(desk.path().join("artifacts").read_dir().unwrap().count(), finished.column("findings", "id").len());
}

#[test]
#[ignore = "needs llvm-reduce-22"]
fn check_serves_as_the_test_of_llvm_reduce() {
    let desk = Desk::new();
    desk.script("interesting", r#"exec "$WAVESMITH" check --llvm 22 --target gfx700 --isel gisel --expect crash "$1""#);
    let ran =
        desk.shell("llvm-reduce --test=./interesting --delta-passes=functions,instructions clocks.ll -o small.ll");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let small = desk.read("small.ll");
    assert!(small.contains("call i64 @llvm.readsteadycounter") && !small.contains("@cycles"), "{small}");
}

#[test]
#[ignore = "needs llc-22"]
fn a_compiler_that_hangs_is_reduced_without_waiting_for_each_candidate() {
    let desk = Desk::new();
    let hang = "store <2 x i48> zeroinitializer, ptr addrspace(1) %in\n  ret void";
    desk.write("hang.ll", desk.read("scale.ll").replace("size=64", "size=1").replace("ret void", hang));
    let ran = desk.wavesmith("reduce hang.ll --llvm 22 --target gfx900 --isel gisel --no-releases --json");
    assert_eq!(ran.column("findings", "verdict"), ["compile-timeout"]);
    let finding: Value =
        serde_json::from_str(&desk.read(&format!("{}/finding.json", ran.column("findings", "path")[0]))).unwrap();
    assert!(finding["reduction"] == "reduced" && finding["instructions"] == 2, "{finding:#}");
}
