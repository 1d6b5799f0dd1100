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
    // LLVM has bugs of its own, so the fault must make more of the same kernels fail.
    let failures = |fault: &str| {
        let desk = Desk::new();
        desk.plant(fault);
        let matrix = "--llvm ./llc --target gfx900 --isel sdag --opt 2";
        let ran = desk.wavesmith(&format!("fuzz {matrix} --seed 1 --kernels 64 --no-reduce --no-feedback --json"));
        assert_eq!(ran.json()["inconclusive"], 0, "{fault}");
        ran.json()["configurations"][0]["counts"]["failed"].as_u64().unwrap()
    };
    let clean = failures("");
    for fault in [
        "s/s_memrealtime/s_memtime/",
        "s/_atomic_smax/_atomic_umax/",
        "s/s_sleep 0x[4-7]/s_sleep 0x1/",
        "s/ds_read2st64/ds_read2/",
    ] {
        assert!(failures(fault) > clean, "{fault}");
    }
}
