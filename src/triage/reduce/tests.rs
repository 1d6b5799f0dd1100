//! Every edit is valid, and reductions end small, defined and the same however they are batched.

use super::*;
use crate::generate::Capabilities;
use crate::generate::specimens::{assert_valid, compiler, config, expected_bytes, foreign, generated};
use crate::ir::{BinaryOp, Function, FunctionId, Instruction, Kernel, Op, Type, print};
use std::convert::Infallible;

fn failing(case: Case) -> Failing {
    Failing { case, defect: Defect::DebugInfoChangesCode }
}

fn reduce(case: &Case, least_batch: usize, fails: impl Fn(&Kernel) -> bool) -> Case {
    assert!(fails(&case.kernel));
    let mut predicate = |candidates: &mut [Subject]| {
        let first = candidates.iter().position(|candidate| fails(&candidate.case().kernel));
        Ok::<_, Infallible>(first.map_or(Answer::AllPass, |index| Answer::Fails(index, Defect::DebugInfoChangesCode)))
    };
    let mut reducer = Reducer { config: config(), least_batch, predicate: &mut predicate };
    let Ok((Failing { case, .. }, has_ended)) = reducer.reduce(failing(case.clone()));
    assert!(has_ended && fails(&case.kernel));
    assert!(Subject::new(case.clone()).is_defined(config()));
    assert_valid(&mut compiler(None), &case, "the result");
    case
}

fn text(case: &Case) -> String {
    print::case(case, print::NEWEST_LLVM)
}

fn has(kernel: &Kernel, op: BinaryOp) -> bool {
    kernel.instructions().any(|instruction| instruction.op == Op::Binary(op))
}

/// Of each pass, at most `limit` edits, evenly spread.
fn assert_edits_are_valid(case: Case, limit: usize) {
    let (mut compiler, failing) = (compiler(None), failing(case));
    for pass in passes::PASSES {
        let edits = pass(&passes::Context::new(&failing, config()));
        for (edit, index) in edits.iter().step_by(edits.len().div_ceil(limit).max(1)).zip(0..) {
            let mut case = failing.case.clone();
            if edit.apply(&mut case, index % 2 == 0).is_some() && case.kernel != failing.case.kernel {
                assert_valid(&mut compiler, &case, edit);
            }
        }
    }
}

#[test]
fn edits_of_generated_kernels_are_valid() {
    let capabilities = Capabilities { llvm_major: compiler(None).llvm().version().major };
    (0..10).for_each(|index| assert_edits_are_valid(generated(index, &capabilities), 8));
}

#[test]
fn all_edits_of_a_foreign_kernel_are_valid() {
    assert_edits_are_valid(foreign(), usize::MAX);
}

#[test]
fn reductions_end_small_and_alike_for_any_batch() {
    let cases = (0..).map(|index| generated(index, &Capabilities::ALL));
    for case in cases.filter(|case| has(&case.kernel, BinaryOp::SDiv)).take(2) {
        let [single, batched] = [1, 7].map(|batch| reduce(&case, batch, |kernel| has(kernel, BinaryOp::SDiv)));
        assert_eq!(text(&single), text(&batched));
        assert!(single.kernel.size() <= 3 && single.launches[0].lanes() == 1, "{}", text(&single));
    }
}

#[test]
fn an_indirect_callee_ends_up_in_the_kernel() {
    let uses_results = |entry: &Function| {
        entry.instructions().all(|it| !matches!(it.op, Op::Call(_) | Op::CallIndirect) || entry.is_used(it.id))
    };
    let case = reduce(&foreign(), 1, |kernel| has(kernel, BinaryOp::SDiv) && uses_results(kernel.entry()));
    assert_eq!((case.kernel.functions.len(), case.kernel.size()), (1, 3), "{}", text(&case));
}

#[test]
fn inlining_keeps_the_result() {
    let mut case = foreign();
    let indirect = case.kernel.entry().instructions().find(|it| it.op == Op::CallIndirect).unwrap().id;
    let branching = case.kernel.functions.iter().position(|function| function.name == "pick").unwrap();
    let direct = edit::Change::CallDirectly(indirect, FunctionId(branching as u32));
    Edit::In(FunctionId(0), direct).apply(&mut case, false).unwrap();
    let before = expected_bytes(&case);
    let calls = case.kernel.entry().instructions().filter(|it| matches!(it.op, Op::Call(_)));
    for call in calls.map(|call| call.id).collect::<Vec<_>>() {
        Edit::Inline(FunctionId(0), call).apply(&mut case, false).unwrap();
        assert_valid(&mut compiler(None), &case, call);
    }
    assert_eq!(case.kernel.functions.len(), 1);
    assert!(expected_bytes(&case) == before, "{}", text(&case));
}

#[test]
fn a_needed_call_loses_its_result() {
    let is_call = |instruction: &Instruction| matches!(instruction.op, Op::Call(_));
    let case = reduce(&foreign(), 1, |kernel| kernel.instructions().any(is_call));
    assert_eq!((&case.kernel.functions[1].result, case.kernel.size()), (&Type::Void, 3), "{}", text(&case));
}

#[test]
fn a_vector_operation_becomes_scalar() {
    let case = reduce(&foreign(), 1, |kernel| has(kernel, BinaryOp::SRem));
    assert!(!text(&case).contains(" x i"), "{}", text(&case));
}

#[test]
fn variables_shrink() {
    let is_array = |it: &Instruction| matches!(it.op, Op::Alloca { ty: Type::Array(..), .. });
    let fails = |kernel: &Kernel| kernel.instructions().any(is_array) && !kernel.globals.is_empty();
    let text = text(&reduce(&foreign(), 1, fails));
    assert!(text.contains("alloca [1 x i32]") && text.contains("constant [1 x i32] zeroinitializer"), "{text}");
}

#[test]
fn a_pointer_phi_is_replaced_by_an_arm() {
    let failing = failing(foreign());
    let phi = failing.case.kernel.entry().instructions().find(|instruction| instruction.is_phi()).unwrap();
    let edits: Vec<Edit> =
        passes::PASSES.iter().flat_map(|pass| pass(&passes::Context::new(&failing, config()))).collect();
    for arm in &phi.operands[..2] {
        assert!(edits.contains(&Edit::In(FunctionId(0), edit::Change::Replace(phi.id, arm.clone()))));
    }
}
