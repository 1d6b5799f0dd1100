//! The reference against the host CPU: the same IR goes through LLVM's x86 backend and runs natively.
//!
//! Whatever the CPU computes must be covered by the reference's state for it, also when the reference is given
//! only a blurred view of the inputs.

mod catalogue;
mod inputs;
mod jit;
mod program;

use fastrand::Rng;
use jit::{Native, SLOT};
use program::{Program, from_slot, to_slot};
use wavesmith::ir::*;
use wavesmith::reference::value::{Element, LANES, Lane, Loose, lanes};

#[test]
fn integer_operations_agree() {
    assert_agreement(catalogue::integers(), false);
}

#[test]
fn float_operations_agree() {
    assert_agreement(catalogue::floats(), false);
}

#[test]
fn vector_and_aggregate_operations_agree() {
    assert_agreement(catalogue::structures(), false);
}

#[test]
fn chains_of_inexact_floats_agree() {
    let mut rng = Rng::with_seed(1);
    assert_agreement((0..400).map(|_| catalogue::chain(&mut rng)).collect(), false);
}

#[test]
fn amdgpu_intrinsics_agree_with_the_constant_folder() {
    assert_agreement(catalogue::folded(&mut Rng::with_seed(1)), true);
}

#[test]
fn no_lane_local_operation_is_left_out() {
    let programs = [catalogue::integers(), catalogue::floats(), catalogue::structures()].concat();
    let tested: Vec<&Op> = programs.iter().flat_map(|program| program.0.instructions()).map(|it| &it.op).collect();
    // The two that are left out need the engine's knowledge of pointers.
    let is_portable = |name: &Intrinsic| {
        name.kind() == IntrinsicKind::Pure && !name.name().starts_with("amdgcn.") && *name != Intrinsic::Ptrmask
    };
    let wanted = (BinaryOp::ALL.iter().copied().map(Op::Binary))
        .chain(CastOp::ALL.iter().copied().filter(|&op| op != CastOp::AddrSpaceCast).map(Op::Cast))
        .chain(IntPredicate::ALL.iter().copied().map(Op::ICmp))
        .chain(FloatPredicate::ALL.iter().copied().map(Op::FCmp))
        .chain(Intrinsic::ALL.iter().copied().filter(is_portable).map(Op::Intrinsic))
        .chain([Op::FNeg, Op::Select, Op::Freeze, Op::ExtractElement, Op::InsertElement]);
    assert_eq!(wanted.filter(|op| !tested.contains(&op)).collect::<Vec<_>>(), []);
    assert!(tested.iter().any(|op| matches!(op, Op::Shuffle(_))));
    assert!(tested.iter().any(|op| matches!(op, Op::ExtractValue(_))));
    assert!(tested.iter().any(|op| matches!(op, Op::InsertValue(_))));
}

fn assert_agreement(programs: Vec<Program>, fold: bool) {
    let names: Vec<String> = (0..programs.len()).map(|index| format!("program{index}")).collect();
    let functions = programs.iter().zip(&names).map(|(program, name)| program.for_host(name.clone()));
    let entry = Function::new("entry", [], Type::Void);
    let kernel = Kernel { functions: [entry].into_iter().chain(functions).collect(), globals: Vec::new() };
    let text = print::kernel(&kernel, print::NEWEST_LLVM).replace("amdgpu_kernel", "");
    let mut rng = Rng::with_seed(2);
    let mut faults = Vec::new();
    for (program, native) in programs.iter().zip(jit::compile(&text, &names, fold)) {
        // Whole waves of both sizes, then scattered lanes; each with exact inputs and with blurred ones.
        let masks = [u64::MAX, u64::MAX >> 32, u64::MAX, rng.u64(..)];
        let waves = masks.into_iter().flat_map(|mask| [(mask, false), (mask, true)]);
        let fault = match waves.map(|(mask, blur)| compare(program, &native, &mut rng, mask, blur)).sum() {
            Ok(0usize) if !program.0.instructions().any(|it| may_be_open(&program.0, it)) => {
                "nothing was compared".into()
            }
            Ok(_) => continue,
            Err(fault) => fault,
        };
        let lines = program.0.instructions().take(20).map(|it| print::instruction(&kernel, &program.0, it));
        faults.push(format!("{}\n    {fault}", lines.collect::<Vec<_>>().join("\n")));
    }
    assert!(faults.is_empty(), "{} programs disagree:\n{}", faults.len(), faults.join("\n"));
}

/// Runs one wave. Returns how many of the results were exact or loose.
fn compare(program: &Program, native: &Native, rng: &mut Rng, active: u64, blur: bool) -> Result<usize, String> {
    let parameters = program.0.parameter_types();
    let mut arguments: Vec<_> = parameters.iter().map(|ty| vec![Element::ZERO; ty.vector_length() as usize]).collect();
    let mut lane_inputs = Vec::new();
    for lane in 0..LANES {
        let mut inputs = Vec::new();
        for (ty, argument) in parameters.iter().zip(&mut arguments) {
            let scalar = ty.scalar().unwrap();
            let values: Vec<u128> = argument.iter().map(|_| inputs::scalar(rng, scalar)).collect();
            for (element, &bits) in argument.iter_mut().zip(&values) {
                element.set(lane, if blur && rng.bool() { inputs::blur(rng, scalar, bits) } else { Lane::Exact(bits) });
            }
            inputs.push(values);
        }
        lane_inputs.push(inputs);
    }
    let (values, defined) = program.interpret(arguments, active);
    let (mut outputs, mut compared) = (vec![[0; SLOT]; values.len()], 0);
    for lane in lanes(defined).filter(|&lane| !x86_is_wrong(program, &lane_inputs[lane])) {
        let inputs = &lane_inputs[lane];
        native.run(&parameters.iter().zip(inputs).map(|(ty, it)| to_slot(ty, it)).collect::<Vec<_>>(), &mut outputs);
        for (value, ty) in program.results() {
            // Elements that are not whole bytes are stored as one integer, which one poison element makes poison.
            let has_poison = values[value].iter().any(|element| matches!(element.get(lane), Lane::Poison(_)));
            if has_poison && !ty.scalar().unwrap().bits().is_multiple_of(8) {
                continue;
            }
            for (index, element) in values[value].iter().enumerate() {
                let (state, actual) = (element.get(lane), from_slot(&outputs[value], ty.scalar().unwrap(), index));
                if !inputs::covers(state, actual) {
                    let seen: Vec<_> =
                        values[..inputs.len()].iter().map(|it| it[index.min(it.len() - 1)].get(lane)).collect();
                    return Err(format!(
                        "{inputs:x?}, seen as {seen:x?}: value {value} is {actual:#x}, not {state:x?}"
                    ));
                }
                compared += usize::from(matches!(state, Lane::Exact(_) | Lane::Loose(_)));
            }
        }
    }
    Ok(compared)
}

/// Whether no error is stated for an instruction, so that the reference may say nothing of its result.
fn may_be_open(function: &Function, instruction: &Instruction) -> bool {
    use Intrinsic::*;
    let format = function.types[instruction.id.index()].scalar();
    match instruction.op {
        Op::Intrinsic(Exp | Exp10 | Log | Log10 | Sin | Cos | Pow | Powi) => true,
        Op::Intrinsic(Exp2 | Log2) if matches!(format, Some(Scalar::Float(Float::BFloat | Float::Double))) => true,
        _ => instruction.flags.intersects(Flags::AFN | Flags::REASSOC),
    }
}

/// Whether x86 breaks the LangRef on these inputs, which it does by computing a `bfloat` as a `float`:
/// - That quiets a signalling NaN. But `freeze` returns its operand, and `is.fpclass` does not canonicalize.
/// - That rounds twice, which shows where the `float` is a tie. But core operations round as IEEE 754 says:
///   0x20200001 lies above the middle of 0x4e00 and 0x4e01, and `sitofp` gives the former.
fn x86_is_wrong(program: &Program, inputs: &[Vec<u128>]) -> bool {
    let (function, bfloat) = (&program.0, Type::float(Float::BFloat));
    let first = &function.blocks[0].instructions[0];
    let number = |index: usize| f32::from_bits((inputs[index][0] as u32) << 16);
    let is_tie = |single: f32| single.to_bits() & 0xffff == 0x8000;
    match first.op {
        Op::Freeze | Op::Intrinsic(Intrinsic::IsFpclass) if function.types[0] == bfloat => {
            Loose::of(Lane::Exact(inputs[0][0]), Float::BFloat).signalling
        }
        _ if function.types[first.id.index()] != bfloat => false,
        Op::Intrinsic(Intrinsic::Fma) => is_tie(number(0).mul_add(number(1), number(2))),
        Op::Cast(CastOp::UiToFp) => is_tie(inputs[0][0] as f32),
        Op::Cast(CastOp::SiToFp) => {
            is_tie(sign_extend(inputs[0][0], function.types[0].scalar().unwrap().bits()) as f32)
        }
        _ => false,
    }
}
