//! What LLVM expands into long sequences of vector instructions must give, in the emulator, what the host gives.

use half::f16;
use wavesmith::amdgpu::code_object::CodeObject;
use wavesmith::amdgpu::emulate::{Bias, Machine, Program, RunOptions};
use wavesmith::behaviour::Memory;
use wavesmith::compile::{Compiler, Config, Emit, Isel, Llvm, OptLevel, Options, Variant};
use wavesmith::ir::{Argument, Buffer, Launch, Pointer};

const LANES: usize = 4096;

/// One operation, with its operands and result as bits.
struct Case {
    operand: Type,
    result: Type,
    /// Computes `%r` from `%a` and `%b`.
    ir: String,
    /// `None` where the IR leaves the result open.
    expected: Box<dyn Fn(u64, u64) -> Option<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Type {
    name: &'static str,
    bits: u32,
    /// Zero for an integer.
    fraction_bits: u32,
}

const HALF: Type = Type { name: "half", bits: 16, fraction_bits: 10 };
const FLOAT: Type = Type { name: "float", bits: 32, fraction_bits: 23 };
const DOUBLE: Type = Type { name: "double", bits: 64, fraction_bits: 52 };
const I32: Type = Type { name: "i32", bits: 32, fraction_bits: 0 };
const I64: Type = Type { name: "i64", bits: 64, fraction_bits: 0 };

impl Type {
    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    fn is_nan(self, bits: u64) -> bool {
        self.fraction_bits > 0 && bits & !self.sign() > self.infinity()
    }

    /// The reciprocal of such a number lies so near a tie that Newton's method needs the right first estimate.
    fn has_full_fraction(self, bits: u64) -> bool {
        bits.trailing_ones() >= self.fraction_bits
    }

    fn flushed(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    fn edges(self) -> Vec<u64> {
        let (least_normal, one) = (1 << self.fraction_bits, (self.infinity() >> 1) & self.infinity());
        let around = [1, least_normal, one, self.infinity() - least_normal, self.infinity()];
        let magnitudes = around.into_iter().flat_map(|centre| [centre - 1, centre, centre + 1]);
        magnitudes.flat_map(|magnitude| [magnitude, magnitude ^ self.sign()]).collect()
    }

    /// Floats of every exponent and integers of every length, often with long runs of equal bits.
    fn sample(self, rng: &mut fastrand::Rng) -> u64 {
        let sparse = rng.u64(..) & rng.u64(..) & rng.u64(..);
        let noise = [sparse, !sparse, rng.u64(..)][rng.usize(..3)];
        let bits = match self.fraction_bits {
            0 => (noise as i64 >> rng.u32(64 - self.bits..64)) as u64,
            fraction_bits => rng.u64(..) << fraction_bits | noise >> (64 - fraction_bits),
        };
        bits & self.mask()
    }
}

fn case(operand: Type, result: Type, ir: String, expected: impl Fn(u64, u64) -> Option<u64> + 'static) -> Case {
    Case { operand, result, ir, expected: Box::new(expected) }
}

/// A quotient or root that is computed with more than twice the precision rounds correctly again.
fn on_host(ty: Type, a: u64, b: u64, operation: fn(f64, f64) -> f64) -> u64 {
    let half = |bits: u64| f16::from_bits(bits as u16).to_f64();
    let single = |bits: u64| f64::from(f32::from_bits(bits as u32));
    match ty {
        HALF => f16::from_f32(operation(half(a), half(b)) as f32).to_bits().into(),
        FLOAT => (operation(single(a), single(b)) as f32).to_bits().into(),
        _ => operation(f64::from_bits(a), f64::from_bits(b)).to_bits(),
    }
}

fn division(ty: Type) -> Case {
    case(ty, ty, format!("fdiv {} %a, %b", ty.name), move |a, b| Some(on_host(ty, a, b, |a, b| a / b)))
}

fn square_root(ty: Type) -> Case {
    let ir = format!("call {0} @llvm.sqrt.f{1}({0} %a)", ty.name, ty.bits);
    case(ty, ty, ir, move |a, b| Some(on_host(ty, a, b, |a, _| a.sqrt())))
}

fn integer_divisions(ty: Type) -> [Case; 4] {
    let signed = move |a: u64, b: u64, operation: fn(i64, i64) -> Option<i64>| {
        let overflows = a == ty.sign() && b == ty.mask();
        operation(ty.signed(a), ty.signed(b)).filter(|_| !overflows).map(|result| result as u64 & ty.mask())
    };
    let ir = |opcode: &str| format!("{opcode} {} %a, %b", ty.name);
    [
        case(ty, ty, ir("udiv"), u64::checked_div),
        case(ty, ty, ir("urem"), u64::checked_rem),
        case(ty, ty, ir("sdiv"), move |a, b| signed(a, b, i64::checked_div)),
        case(ty, ty, ir("srem"), move |a, b| signed(a, b, i64::checked_rem)),
    ]
}

fn conversion(opcode: &str, from: Type, to: Type, expected: fn(u64) -> Option<u64>) -> Case {
    case(from, to, format!("{opcode} {} %a to {}", from.name, to.name), move |a, _| expected(a))
}

fn module(cases: &[Case], denormals: &str) -> String {
    let kernels = cases.iter().enumerate().map(|(index, Case { operand, result, ir, .. })| {
        format!(
            "define amdgpu_kernel void @k{index}(ptr addrspace(1) %data) \"denormal-fp-math\"=\"{denormals}\" {{
              %group = call i32 @llvm.amdgcn.workgroup.id.x()
              %lane = call i32 @llvm.amdgcn.workitem.id.x()
              %first = getelementptr [256 x [2 x i64]], ptr addrspace(1) %data, i32 %group, i32 %lane
              %second = getelementptr i64, ptr addrspace(1) %first, i32 1
              %a = load {0}, ptr addrspace(1) %first
              %b = load {0}, ptr addrspace(1) %second
              %r = {ir}
              store {1} %r, ptr addrspace(1) %first
              ret void
            }}\n",
            operand.name, result.name
        )
    });
    kernels.collect()
}

/// Every pair of edge values, then seeded ones.
fn operands(ty: Type) -> Vec<[u64; 2]> {
    let (edges, mut rng) = (ty.edges(), fastrand::Rng::with_seed(1));
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    pairs.chain(std::iter::repeat_with(|| [ty.sample(&mut rng), ty.sample(&mut rng)])).take(LANES).collect()
}

fn results(program: &Program, operands: &[[u64; 2]], bias: Bias) -> Vec<u64> {
    let launch = Launch {
        groups: [LANES as u32 / 256, 1, 1],
        size: [256, 1, 1],
        arguments: vec![Argument::Pointer(Pointer { buffer: 0, offset: 0 })],
        buffers: vec![Buffer { size: LANES as u32 * 16, fill: Vec::new() }],
        dynamic_lds: 0,
    };
    let memory = Memory { buffers: vec![operands.iter().flatten().flat_map(|bits| bits.to_le_bytes()).collect()] };
    let run = Machine::new().run(program, &launch, &memory, &RunOptions { bias, ..RunOptions::default() }).unwrap();
    let (words, _) = run.behaviour.memory.buffers[0].as_chunks();
    words.iter().step_by(2).map(|&bytes| u64::from_le_bytes(bytes)).collect()
}

fn check(cases: &[Case], flush: bool, biases: &[Bias]) {
    let mut compiler = Compiler::new(&Llvm::find(None).unwrap());
    let module = module(cases, if flush { "preserve-sign" } else { "ieee" });
    let wave64 = Config::new("gfx1100".parse().unwrap(), Isel::Sdag, OptLevel::O2).with(Variant::Wave64);
    let mut failures = Vec::new();
    for config in Config::core(OptLevel::O2).chain([wave64]) {
        let compiled = compiler.compile(module.as_bytes(), config, Emit::Object, &Options::default()).unwrap();
        let object = CodeObject::load(&compiled.outcome.into_result().unwrap()).unwrap();
        for (index, case) in cases.iter().enumerate() {
            let program = Program::new(&object, &format!("k{index}")).unwrap();
            let operands = operands(case.operand);
            for &bias in biases {
                let results = results(&program, &operands, bias).into_iter().map(|bits| bits & case.result.mask());
                let is_judged = |divisor: u64| bias == Bias::None || !case.operand.has_full_fraction(divisor);
                let mut lanes = operands.iter().zip(results).filter(|([_, divisor], _)| is_judged(*divisor));
                if let Some((operands, actual)) = lanes.find(|&(&[a, b], actual)| !case.allows(a, b, actual, flush)) {
                    failures.push(format!("{config}, {bias:?}: {} of {operands:x?} gives {actual:x}", case.ir));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

impl Case {
    /// In flush mode the IR permits, but does not demand, that a denormal operand or result is taken as zero.
    fn allows(&self, a: u64, b: u64, actual: u64, flush: bool) -> bool {
        let matches = |expected: Option<u64>| {
            expected.is_none_or(|expected| {
                let both_nan = self.result.is_nan(expected) && self.result.is_nan(actual);
                actual == expected || both_nan || flush && actual == self.result.flushed(expected)
            })
        };
        matches((self.expected)(a, b))
            || flush && matches((self.expected)(self.operand.flushed(a), self.operand.flushed(b)))
    }
}

const ANY_BIAS: &[Bias] = &[Bias::None, Bias::UlpUp, Bias::UlpDown];

/// The refinement must also absorb the error that hardware's first estimate may have.
#[test]
fn division_and_square_root_are_correctly_rounded() {
    let cases = [division(FLOAT), division(DOUBLE), square_root(FLOAT), square_root(DOUBLE)];
    check(&cases, false, ANY_BIAS);
    check(&cases, true, ANY_BIAS);
}

#[test]
fn division_and_square_root_of_halves_are_correctly_rounded() {
    let cases = [division(HALF), square_root(HALF)];
    check(&cases, false, &[Bias::None]);
    check(&cases, true, &[Bias::None]);
}

#[test]
fn integer_division_is_exact() {
    let cases: Vec<_> = [I32, I64].into_iter().flat_map(integer_divisions).collect();
    check(&cases, false, &[Bias::None]);
}

#[test]
fn conversions_of_64_bit_values_are_exact() {
    let cases = [
        conversion("uitofp", I64, FLOAT, |n| Some((n as f32).to_bits().into())),
        conversion("sitofp", I64, FLOAT, |n| Some((n as i64 as f32).to_bits().into())),
        conversion("uitofp", I64, DOUBLE, |n| Some((n as f64).to_bits())),
        conversion("sitofp", I64, DOUBLE, |n| Some((n as i64 as f64).to_bits())),
        conversion("fptoui", FLOAT, I64, |x| whole::<u64>(f32::from_bits(x as u32).into())),
        conversion("fptosi", FLOAT, I64, |x| whole::<i64>(f32::from_bits(x as u32).into())),
        conversion("fptoui", DOUBLE, I64, |x| whole::<u64>(f64::from_bits(x))),
        conversion("fptosi", DOUBLE, I64, |x| whole::<i64>(f64::from_bits(x))),
        conversion("fptrunc", DOUBLE, HALF, |x| {
            use rustc_apfloat::{Float, FloatConvert, ieee};
            let half: ieee::Half = ieee::Double::from_bits(x.into()).convert(&mut false).value;
            Some(half.to_bits() as u64)
        }),
    ];
    check(&cases, false, &[Bias::None]);
}

/// The whole part, if the type `I` holds it.
fn whole<I: TryFrom<i128>>(x: f64) -> Option<u64> {
    (!x.is_nan() && I::try_from(x as i128).is_ok()).then_some(x as i128 as u64)
}
