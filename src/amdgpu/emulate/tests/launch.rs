//! Garbage, scheduling, and what a run reports.

use super::*;
use crate::amdgpu::emulate::{Byte, Fidelity, Traced, opcode_fidelities};
use crate::amdgpu::isa::Isa;
use crate::behaviour::{Event, address_of};
use std::cell::RefCell;
use std::collections::BTreeSet;

fn seeded(seed: u64) -> RunOptions<'static> {
    RunOptions { seed, ..RunOptions::default() }
}

fn outputs(kernel: &Assembly, seeds: u64) -> BTreeSet<Vec<u32>> {
    let object = kernel.object();
    (0..seeds).map(|seed| output(&run(&object, &launch(1, kernel.lanes), &seeded(seed)).unwrap())).collect()
}

#[test]
fn unset_state_differs_between_seeds() {
    let wait = "s_waitcnt vmcnt(0) lgkmcnt(0)";
    let (lds, scratch) = (format!("ds_load_b32 v6, v1; {wait}"), format!("scratch_load_b32 v6, off, off; {wait}"));
    for body in ["v_mov_b32 v6, v9", "v_mov_b32 v6, s30", &lds, &scratch] {
        assert_eq!(outputs(&on("gfx1100", body), 4).len(), 4, "{body}");
    }
    assert_eq!(outputs(&on("gfx1100", "s_cselect_b32 s20, 1, 0; v_mov_b32 v6, s20"), 2).len(), 2);
}

#[test]
fn the_scc_that_a_prologue_leaves_differs_between_seeds() {
    let shifted = "s_lshr_b32 s20, s6, 8; s_cselect_b32 s20, 1, 0; v_mov_b32 v6, s20";
    assert_eq!(outputs(&on("gfx700", shifted), 2).len(), 2);
}

#[test]
fn random_instructions_end_or_stop_and_never_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    // Random operands of each memory format get further than wholly random words do.
    let formats = [0x80, 0xb0, 0xbe, 0xbf, 0xc0, 0xd8, 0xd9, 0xdb, 0xdc, 0xdd, 0xe0, 0xe1, 0xf4];
    let (launch, mut machine, mut ended) = (launch(1, 70), Machine::new(), 0);
    let memory = Memory::new(&launch);
    for target in TARGETS {
        let mut object = on(target, "s_nop 1; s_nop 0; s_waitcnt 0").object();
        let at = 4 * object.image.as_chunks().0.iter().position(|word| *word == 0xbf80_0001u32.to_le_bytes()).unwrap();
        for seed in 0..4000 {
            let sparse = |rng: &mut fastrand::Rng| rng.u32(..) & [!0, 0x0707_0707][rng.usize(..2)];
            let first = (rng.choice(formats).unwrap() << 24) | rng.u32(..) & 0xfc_0000 | sparse(&mut rng) & 0x3_ffff;
            let bits = u64::from(first) | u64::from(sparse(&mut rng)) << 32;
            object.image[at..at + 8].copy_from_slice(&bits.to_le_bytes());
            let options = RunOptions { step_limit: 200, barriers_order_lds: true, ..seeded(seed) };
            ended += usize::from(machine.run(&Program::new(&object, "k").unwrap(), &launch, &memory, &options).is_ok());
        }
    }
    assert!(ended > 100, "{ended}");
}

#[test]
fn a_used_machine_repeats_a_fresh_ones_run() {
    let body = "ds_read_b32 v7, v1; buffer_load_dword v8, off, s[0:3], 0; s_waitcnt vmcnt(0) lgkmcnt(0); \
                v_xor_b32 v6, v7, v8; v_xor_b32 v6, v9, v6; v_xor_b32 v6, s20, v6; s_sleep 1";
    let (object, failing) = (on("gfx900", body).object(), on("gfx1100", "s_sleep 2; ds_load_b32 v6, v1").object());
    let (launch, mut machine) = (launch(3, 50), Machine::new());
    let mut again =
        |object| machine.run(&Program::new(object, "k").unwrap(), &launch, &Memory::new(&launch), &seeded(7));
    let first = again(&object).unwrap();
    again(&failing).unwrap_err();
    assert_eq!(again(&object).unwrap().behaviour, first.behaviour);
    assert_eq!(first.behaviour.waves, vec![vec![Event::Sleep(1)]; 3]);
}

#[test]
fn a_dropped_barrier_shows_under_most_seeds() {
    let kernel = |barrier| {
        let exchange = format!("ds_store_b32 v1, v0; s_waitcnt lgkmcnt(0); {barrier}; v_xor_b32 v7, 128, v1");
        on("gfx1100", &format!("{exchange}; ds_load_b32 v6, v7; s_waitcnt lgkmcnt(0)")).lanes(64)
    };
    kernel("s_barrier").gives(|lane| lane ^ 32);
    assert_eq!(outputs(&kernel("s_barrier"), 20).len(), 1);
    assert!(outputs(&kernel("s_nop 0"), 20).len() > 15);
}

#[test]
fn a_wave_that_has_ended_does_not_hold_a_barrier_up() {
    let body =
        "v_readfirstlane_b32 s20, v0; s_cmp_eq_u32 s20, 0; s_cbranch_scc1 past; s_barrier; v_mov_b32 v6, 1; past:";
    on("gfx900", body).lanes(130).gives(|lane| u32::from(lane >= 64));
}

#[test]
fn workgroups_that_wait_for_one_another_all_get_to_run() {
    let body = "v_mov_b32 v7, 1; global_atomic_add v[4:5], v7, off offset:4; spin: global_load_dword v6, v[4:5], off offset:4; \
                s_waitcnt vmcnt(0); v_cmp_gt_u32 vcc, 5, v6; s_cbranch_vccnz spin";
    let options = RunOptions { step_limit: 200_000, ..RunOptions::default() };
    assert_eq!(output(&run(&on("gfx900", body).object(), &launch(5, 1), &options).unwrap())[0], 5);
}

#[test]
fn a_launch_must_fit_the_kernel() {
    let object = on("gfx900", "").object();
    let fits = |launch: &Launch| match run(&object, launch, &seeded(0)) {
        Err(Stop::Misfit(_)) => false,
        result => result.map(|_| true).unwrap(),
    };
    assert!(fits(&launch(1, 256)) && !fits(&launch(1, 257)) && !fits(&launch(0, 1)));
    let with_lds = |dynamic_lds| Launch { dynamic_lds, ..launch(1, 1) };
    assert!(fits(&with_lds(Launch::MAX_LDS_BYTES - 256)) && !fits(&with_lds(Launch::MAX_LDS_BYTES - 255)));
    assert!(!fits(&Launch { arguments: Vec::new(), ..launch(1, 1) }));
    assert!(!fits(&Launch { buffers: Vec::new(), ..launch(1, 1) }));
    assert!(matches!(Program::new(&object, "other"), Err(Stop::Misfit(_))));
}

#[test]
fn accesses_of_watched_bytes_and_the_last_store_are_reported() {
    let at = |buffer, offset| address_of(&launch(1, 1), Pointer { buffer, offset });
    let watched = [at(0, 1), at(0, 512), at(1, 8)];
    let body = "s_load_dword s20, s[16:17], 0; global_load_dword v7, v6, s[16:17]; global_atomic_add v[4:5], v0, off";
    let options = RunOptions { watched: &watched, last_store_to: Some(Byte::Address(at(1, 263))), ..seeded(0) };
    let run = on("gfx900", body).lanes(128).run_with(&options).unwrap();
    let (load, store) = (Event::Load(watched[0]), Event::Store(watched[2]));
    assert_eq!(run.behaviour.waves, [vec![load, load, store, store], vec![load, load]]);
    let last = run.last_store.unwrap();
    assert_eq!((last.instruction.as_str(), last.wave, last.lane), ("flat_store_dword v[4:5], v6", 1, 1));
}

#[test]
fn a_trace_has_every_instruction_and_leaves_the_run_as_it_was() {
    let lines = RefCell::new(Vec::new());
    let sink = |traced: &Traced| lines.borrow_mut().push(traced.to_string());
    let kernel =
        on("gfx700", "s_cmp_eq_u32 0, 1; s_add_u32 s20, -1, 3; v_min_u32 v1, 2, v0; v_mov_b32 v6, v9").lanes(192);
    let traced = kernel.run_with(&RunOptions { trace: Some(&sink), ..seeded(3) }).unwrap();
    assert_eq!(traced.behaviour, kernel.run_with(&seeded(3)).unwrap().behaviour);
    let lines = lines.into_inner();
    assert_eq!(lines.len() as u64, traced.wave_instructions);
    let line = |text| lines.iter().find(|line| line.starts_with("wave 0") && line.contains(text)).unwrap();
    assert!(line("s_add_u32 s20, -1, 3").ends_with("; s20=0x2 scc=0x1"), "{lines:#?}");
    assert!(line("v_min_u32").ends_with("; v1=[0x0 0x1 0x2*62]"), "{lines:#?}");
}

#[test]
fn opcodes_are_listed_with_their_fidelity() {
    let of = |target, mnemonic| {
        opcode_fidelities(Isa::named(target).unwrap()).find(|(opcode, _)| opcode.mnemonic == mnemonic).unwrap().1
    };
    for exact in ["s_ff1_i32_b32", "s_memtime", "ds_cmpst_rtn_b64", "buffer_atomic_smax_x2", "v_mov_b32"] {
        assert_eq!(of("gfx700", exact), Fidelity::Exact, "{exact}");
    }
    for missing in ["s_store_dword", "ds_add_src2_u32", "buffer_load_format_d16_x", "ds_write_addtid_b32"] {
        assert_eq!(of("gfx900", missing), Fidelity::NotModelled, "{missing}");
    }
    assert_eq!(of("gfx900", "v_rcp_f32"), Fidelity::Approximate);
}
