//! Campaigns against an `llc` whose output has been tampered with.

use super::Desk;

impl Desk {
    /// Writes `./llc`: LLVM 22's, with a `sed` program run on its assembly.
    pub fn plant(&self, sed: &str) {
        self.script(
            "llc",
            &format!(
                r#"case "$*" in *-filetype=obj*) ;; *) exec llc-22 "$@" ;; esac
machine=
for argument do
    shift
    case $argument in -mcpu=* | -mattr=*) machine="$machine $argument" ;; -mtriple=*) machine="$machine -${{argument#-m}}" ;; esac
    [ "$argument" = -filetype=obj ] || set -- "$@" "$argument"
done
assembly=$(llc-22 "$@") || exit
printf '%s\n' "$assembly" | sed -E '{sed}' | llvm-mc-22 $machine -filetype=obj"#
            ),
        );
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_fault_in_each_core_feature_is_found_from_scratch() {
    for fault in [
        "s/s_memrealtime/s_memtime/",
        "s/_atomic_smax/_atomic_umax/",
        "s/s_sleep 0x[4-7]/s_sleep 0x1/",
        "s/ds_read2st64/ds_read2/",
    ] {
        let desk = Desk::new();
        desk.plant(fault);
        let ran = desk.wavesmith(
            "fuzz --llvm ./llc --target gfx900 --isel sdag --opt 2 --seed 1 --kernels 128 --no-reduce --json",
        );
        let is_planted = |path: &String| {
            desk.wavesmith(&format!("check {path} --llvm 22")).status == 0
                && desk.wavesmith(&format!("check {path} --llvm ./llc")).status == 1
        };
        assert!(ran.column("findings", "path").iter().any(is_planted), "{fault}: {}", ran.stdout);
    }
}
