//! Runs single instructions, which LLVM's assembler encodes, on a bare wave.

mod floats;
mod integers;
mod lanes;
mod operands;
mod rounding;
mod tables;

use super::{Buffers, Prepared, prepare};
use crate::amdgpu::decode::decode;
use crate::amdgpu::emulate::Outcome;
use crate::amdgpu::emulate::wave::{Bias, Lanes, Mode, Slot, Wave};
use crate::amdgpu::isa::Isa;
use crate::compile::{Compiler, Config, Isel, Llvm, OptLevel, Variant};
use object::{Object, ObjectSection};
use std::sync::LazyLock;

/// What every VGPR holds unless a case says otherwise.
const UNSET: u32 = 0xdead_beef;

static LLVM: LazyLock<Llvm> = LazyLock::new(|| Llvm::find(None).unwrap());

/// `target` is a generation's number, with `w64` after it for gfx1100 in wave64.
fn configuration(target: &str) -> Config {
    let name = format!("gfx{}00", target.trim_end_matches("w64"));
    let config = Config::new(name.parse().unwrap(), Isel::Sdag, OptLevel::O0);
    if target.ends_with("w64") { config.with(Variant::Wave64) } else { config }
}

struct Bench {
    instruction: Prepared,
    wave: Wave,
    buffers: Buffers,
}

impl Bench {
    fn new(target: &str, text: &str) -> Bench {
        let config = configuration(target);
        let outcome = Compiler::new(&LLVM).assemble(text, config).unwrap();
        let object = outcome.into_result().unwrap_or_else(|message| panic!("{target}: {text}: {message}"));
        let file = object::File::parse(&*object).unwrap();
        let code = file.section_by_name(".text").unwrap().data().unwrap();
        let isa = Isa::named(config.target.name).unwrap();
        let instruction = prepare(&decode(isa, config.wave_size(), code).unwrap(), isa);
        let mut wave = Wave::new(config.wave_size() as usize);
        wave.vgprs.fill(Lanes([UNSET; _]));
        let instruction = instruction.unwrap_or_else(|| panic!("{target}: {text} is not modelled"));
        Bench { instruction, wave, buffers: Buffers::default() }
    }

    fn execute(&mut self) -> Outcome {
        self.instruction.execute(&mut self.wave, &mut self.buffers)
    }

    fn set(&mut self, name: &str, value: &str) {
        let wave = &mut self.wave;
        match (name, value) {
            ("bias", "up") => wave.bias = Bias::UlpUp,
            ("bias", "down") => wave.bias = Bias::UlpDown,
            ("mode", _) => wave.mode = Mode(bits(name, value) as u32),
            ("indexing", "on") => wave.gpr_indexing = true,
            ("vgprs", _) => wave.vgpr_count = value.parse().unwrap(),
            _ => {
                for (position, word) in locations(name, wave).into_iter().enumerate() {
                    let value = if value == "lane" { 0x100 + position as u64 } else { bits(name, value) };
                    match word {
                        Location::Scalar(slot) => wave.set_scalar(slot, value as u32),
                        Location::Pair(slot) => wave.set_scalar64(slot, value),
                        Location::Lane(register, lane) => wave.vgprs[register][lane] = value as u32,
                        Location::LanePair(register, lane) => {
                            wave.vgprs[register][lane] = value as u32;
                            wave.vgprs[register + 1][lane] = (value >> 32) as u32;
                        }
                    }
                }
            }
        }
    }

    fn get(&self, location: Location) -> u64 {
        let word = |register: usize, lane: usize| u64::from(self.wave.vgprs[register][lane]);
        match location {
            Location::Scalar(slot) => self.wave.scalar(slot).into(),
            Location::Pair(slot) => self.wave.scalar64(slot),
            Location::Lane(register, lane) => word(register, lane),
            Location::LanePair(register, lane) => word(register + 1, lane) << 32 | word(register, lane),
        }
    }
}

#[derive(Clone, Copy)]
enum Location {
    Scalar(Slot),
    Pair(Slot),
    Lane(usize, usize),
    LanePair(usize, usize),
}

/// `v1` is that register in all lanes and `v1@7` in one; `d2` is `v[2:3]`.
fn locations(name: &str, wave: &Wave) -> Vec<Location> {
    let (register, lanes) = match name.split_once('@') {
        Some((register, lane)) => (register, vec![lane.parse().unwrap()]),
        None => (name, (0..wave.size).collect()),
    };
    match register.split_at(1) {
        _ if name == "vcc" => vec![Location::Pair(Slot::VCC)],
        _ if name == "exec" => vec![Location::Pair(Slot::EXEC)],
        _ if name == "m0" => vec![Location::Scalar(Slot::M0)],
        ("s", number) => vec![Location::Scalar(Slot(number.parse().unwrap()))],
        ("v", number) => lanes.into_iter().map(|lane| Location::Lane(number.parse().unwrap(), lane)).collect(),
        ("d", number) => lanes.into_iter().map(|lane| Location::LanePair(number.parse().unwrap(), lane)).collect(),
        _ => panic!("{name} is no register"),
    }
}

/// Hexadecimal, or with a point a float of the register's size.
fn bits(name: &str, value: &str) -> u64 {
    match value {
        "unset" => UNSET.into(),
        _ if !value.contains('.') => u64::from_str_radix(value, 16).unwrap(),
        _ if name.starts_with('d') => value.parse::<f64>().unwrap().to_bits(),
        _ => value.parse::<f32>().unwrap().to_bits().into(),
    }
}

fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|assignment| assignment.split_once('=').unwrap())
}

/// Each line is `targets | instruction`, and each of the lines after it `before -> after`.
///
/// Before, `lane` gives each lane 0x100 plus its number. `mode` starts as 3f0: IEEE is 200, DX10_CLAMP 100, and the
/// denormals kept are 30 for singles and c0 for the other formats.
fn check(cases: &str) {
    let mut lines = cases.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let mut failures = Vec::new();
    while let Some(heading) = lines.next() {
        let (targets, text) = heading.split_once(" | ").unwrap();
        let states: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.contains("->"))).collect();
        assert!(!states.is_empty(), "{heading} has no cases");
        for target in targets.split(' ') {
            let mut bench = Bench::new(target, text);
            let fresh = bench.wave.clone();
            for state in &states {
                let (before, after) = state.split_once("->").unwrap();
                bench.wave.clone_from(&fresh);
                assignments(before).for_each(|(name, value)| bench.set(name, value));
                bench.execute().unwrap();
                for (name, value) in assignments(after) {
                    let mut actual = locations(name, &bench.wave).into_iter().map(|location| bench.get(location));
                    if let Some(actual) = actual.find(|&actual| actual != bits(name, value)) {
                        failures.push(format!("{target} | {text}: {state}, but {name}={actual:x}"));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
