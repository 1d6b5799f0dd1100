use super::Desk;

#[test]
fn a_launch_shows_its_output_and_each_instruction() {
    let desk = Desk::new();
    let ran = desk.wavesmith("run scale.ll --trace --target gfx700");
    assert_eq!(ran.status, 0);
    for part in
        ["flat_load_dword", "=[0x4d 0x9a 0xe7 0x134 0x4d", "buffer 0: unchanged", "0000004d 0000009a 000000e7 00000134"]
    {
        assert!(ran.stdout.contains(part), "{part}: {}", ran.stdout);
    }
    let traced = ran.stdout.lines().filter(|line| line.starts_with("wave 0 ")).count();
    assert_eq!(desk.wavesmith("run scale.ll --target gfx700 --json").json()["wave_instructions"], traced);
}

#[test]
#[ignore = "needs llc-22"]
fn assembly_and_objects_run_as_the_ir_does() {
    let desk = Desk::new();
    let llc = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 scale.ll";
    assert_eq!(desk.shell(&format!("{llc} -filetype=obj && (grep '^;' scale.ll; {llc} -o -) > own.s")).status, 0);
    let buffers = |file: &str| desk.wavesmith(&format!("run {file} --json")).json()["buffers"].clone();
    assert_eq!([buffers("scale.o"), buffers("own.s")], [buffers("scale.ll"), buffers("scale.ll")]);

    desk.write("hasty.s", desk.read("own.s").replace("s_waitcnt vmcnt(0)", "s_nop 0"));
    let ran = desk.wavesmith("run hasty.s");
    assert!(ran.status == 1 && ran.stdout.contains("before its wait"), "{}", ran.stdout);
}
