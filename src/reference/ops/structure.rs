//! Operations that move bits and compute nothing: select, freeze, bitcasts, and the parts of vectors and aggregates.

use super::float::Assumptions;
use super::site::Site;
use super::steps::{poison_among, reason_among};
use super::{Action, Undefined};
use crate::behaviour::Omission;
use crate::ir::{CastOp, Intrinsic, Op, Scalar, Type, low_mask};
use crate::reference::value::{Element, LANES, Lane, Loose, element_count, lanes, layout};

pub fn prepare(site: &Site) -> Option<Box<dyn Action>> {
    let count = || element_count(site.result_type());
    Some(match &site.instruction.op {
        Op::Intrinsic(Intrinsic::Expect) => copy(site),
        Op::Cast(CastOp::Bitcast) if site.length(0) == count() => copy(site),
        Op::Cast(CastOp::Bitcast) => regroup(site.operand(0).bits(), site.result().bits()),
        Op::Select => select(site),
        Op::Freeze => freeze(site),
        Op::ExtractElement => extract_element(site),
        Op::InsertElement => insert_element(site),
        Op::Shuffle(mask) => {
            let length = site.length(0);
            moves(mask.iter().map(|index| index.map(|index| (index as usize / length, index as usize % length))))
        }
        Op::ExtractValue(path) => {
            let start = first_element(site.operand_type(0), path)?;
            moves((0..count()).map(|index| Some((0, start + index))))
        }
        Op::InsertValue(path) => {
            let start = first_element(site.operand_type(0), path)?;
            let member = start..start + site.length(1);
            moves((0..count()).map(|index| Some(if member.contains(&index) { (1, index - start) } else { (0, index) })))
        }
        _ => return None,
    })
}

/// An action that nothing makes undefined.
struct Total<F>(F);

impl<F: Fn(&[&[Element]], &mut [Element], u64) + Send + Sync> Action for Total<F> {
    fn run(&self, operands: &[&[Element]], result: &mut [Element], active: u64) -> Result<(), Undefined> {
        self.0(operands, result, active);
        Ok(())
    }
}

pub fn total(run: impl Fn(&[&[Element]], &mut [Element], u64) + Send + Sync + 'static) -> Box<dyn Action> {
    Box::new(Total(run))
}

/// Gives each element of the result an element of an operand, or poison.
fn moves(sources: impl Iterator<Item = Option<(usize, usize)>>) -> Box<dyn Action> {
    let sources: Vec<_> = sources.collect();
    total(move |operands, result, active| {
        for (output, source) in result.iter_mut().zip(&sources) {
            match *source {
                Some((operand, element)) => output.copy_from(&operands[operand][element], active),
                None => output.fill(active, Lane::POISON),
            }
        }
    })
}

/// The result is the first operand.
pub fn copy(site: &Site) -> Box<dyn Action> {
    moves((0..site.length(0)).map(|index| Some((0, index))))
}

/// How many elements lie before an aggregate's member.
fn first_element(ty: &Type, path: &[u32]) -> Option<usize> {
    let Some((&index, rest)) = path.split_first() else { return Some(0) };
    let member = ty.member(index.into())?;
    let before = match ty {
        Type::Struct { fields, .. } => fields[..index as usize].iter().map(element_count).sum(),
        _ => index as usize * element_count(&member),
    };
    Some(before + first_element(&member, rest)?)
}

fn scalars(ty: &Type) -> Vec<Scalar> {
    layout(ty).into_iter().map(|(scalar, _)| scalar).collect()
}

fn freeze(site: &Site) -> Box<dyn Action> {
    let scalars = scalars(site.result_type());
    total(move |operands, result, active| {
        for ((output, input), scalar) in result.iter_mut().zip(operands[0]).zip(&scalars) {
            output.copy_from(input, active);
            for lane in lanes(input.uncertain() & active) {
                if let Lane::Poison(why) = input.get(lane) {
                    output.set(lane, Lane::open(scalar.bits(), why));
                }
            }
        }
    })
}

/// Either value, by a choice that is unknown for the reason `why`.
fn unknown_choice(a: Lane, b: Lane, scalar: Scalar, why: Omission) -> Lane {
    match (a.either(b, scalar.bits()), scalar) {
        _ if a == b => a,
        (Lane::Poison(_), _) => Lane::Poison(why),
        (_, Scalar::Float(format)) if why == Omission::FloatFreedom && reason_among(&[a, b]) == why => {
            Loose::of(a, format).union(Loose::of(b, format)).into_lane()
        }
        (Lane::Open { bits, unknown, .. }, _) => Lane::Open { bits, unknown, why },
        (same, _) => same,
    }
}

fn select(site: &Site) -> Box<dyn Action> {
    let (scalars, assumptions) = (scalars(site.result_type()), Assumptions::on_result(site));
    total(move |operands, result, active| {
        for (index, output) in result.iter_mut().enumerate() {
            let condition = &operands[0][index.min(operands[0].len() - 1)];
            let (then, otherwise) = (&operands[1][index], &operands[2][index]);
            let truth = condition.truth();
            output.copy_from(otherwise, active);
            output.copy_from(then, active & truth);
            for lane in lanes(condition.inexact() & active) {
                let value = match condition.get(lane) {
                    poison @ Lane::Poison(_) => poison,
                    open => unknown_choice(then.get(lane), otherwise.get(lane), scalars[index], reason_among(&[open])),
                };
                output.set(lane, value);
            }
            let Some(assumptions) = assumptions else { continue };
            for lane in lanes(active) {
                // The LangRef makes any argument count, chosen or not; but poison that is not chosen does not.
                let arms = [then.get(lane), otherwise.get(lane)];
                let broken =
                    arms.iter().filter(|arm| **arm != Lane::POISON).find_map(|&arm| assumptions.broken_by(arm));
                output.set(lane, broken.unwrap_or_else(|| assumptions.apply(output.get(lane))));
            }
        }
    })
}

/// Splits the active lanes with an exact index by its value. Calls `visit` with each index and its lanes.
fn by_index(index: &Element, active: u64, mut visit: impl FnMut(u128, u64)) {
    let mut left = active & !index.inexact();
    while let Some(first) = lanes(left).next() {
        let value = index.bits(first);
        let same = lanes(left).filter(|&lane| index.bits(lane) == value).fold(0, |mask, lane| mask | 1 << lane);
        visit(value, same);
        left &= !same;
    }
}

/// The elements that an inexact index may name and why that is unknown, or the poison that it may give.
fn possible_indices(index: Lane, width: u32, length: usize) -> Result<(std::ops::Range<usize>, Omission), Lane> {
    let ((least, greatest), why) = (index.bounds(width), reason_among(&[index]));
    if greatest >= length as u128 || matches!(index, Lane::Poison(_)) {
        return Err(Lane::Poison(why));
    }
    Ok((least as usize..greatest as usize + 1, why))
}

fn extract_element(site: &Site) -> Box<dyn Action> {
    let (length, width, scalar) = (site.length(0), site.operand(1).bits(), site.result());
    if let Some(index) = site.immediate(1) {
        return moves(std::iter::once((index < length as u128).then_some((0, index as usize))));
    }
    total(move |operands, result, active| {
        let (vector, index, output) = (operands[0], &operands[1][0], &mut result[0]);
        by_index(index, active, |index, mask| {
            if index < length as u128 {
                output.copy_from(&vector[index as usize], mask);
            } else {
                output.fill(mask, Lane::POISON);
            }
        });
        for lane in lanes(index.inexact() & active) {
            let value = possible_indices(index.get(lane), width, length).map(|(indices, why)| {
                let first = vector[indices.start].get(lane);
                vector[indices].iter().fold(first, |all, element| unknown_choice(all, element.get(lane), scalar, why))
            });
            output.set(lane, value.unwrap_or_else(|poison| poison));
        }
    })
}

fn insert_element(site: &Site) -> Box<dyn Action> {
    let (length, width, scalar) = (site.length(0), site.operand(2).bits(), site.result());
    if let Some(index) = site.immediate(2) {
        let source = |element| if element as u128 == index { (1, 0) } else { (0, element) };
        return moves((0..length).map(|element| (index < length as u128).then(|| source(element))));
    }
    total(move |operands, result, active| {
        let (inserted, index) = (&operands[1][0], &operands[2][0]);
        result.iter_mut().zip(operands[0]).for_each(|(output, input)| output.copy_from(input, active));
        by_index(index, active, |index, mask| {
            if index < length as u128 {
                result[index as usize].copy_from(inserted, mask);
            } else {
                result.iter_mut().for_each(|output| output.fill(mask, Lane::POISON));
            }
        });
        for lane in lanes(index.inexact() & active) {
            match possible_indices(index.get(lane), width, length) {
                Ok((indices, why)) => result[indices].iter_mut().for_each(|output| {
                    output.set(lane, unknown_choice(output.get(lane), inserted.get(lane), scalar, why));
                }),
                Err(poison) => result.iter_mut().for_each(|output| output.set(lane, poison)),
            }
        }
    })
}

/// A bitcast from elements of `from` bits to elements of `to` bits. Element 0 holds the lowest bits.
fn regroup(from: u32, to: u32) -> Box<dyn Action> {
    total(move |operands, result, active| {
        for (index, output) in result.iter_mut().enumerate() {
            let start = index as u32 * to;
            // Each part is an input, the bits that it loses at the bottom, and where the rest lands.
            let parts = (start / from..(start + to).div_ceil(from)).map(|part| {
                let position = part * from;
                (&operands[0][part as usize], start.saturating_sub(position), position.saturating_sub(start))
            });
            let mut slow = active;
            if from <= 64 && to <= 64 {
                let (mut words, mask) = ([0; LANES], low_mask(to) as u64);
                slow = 0;
                for (input, down, up) in parts.clone() {
                    words.iter_mut().zip(input.low()).for_each(|(word, part)| *word |= part >> down << up & mask);
                    slow |= input.inexact() & active;
                }
                output.write(active, &words);
            }
            for lane in lanes(slow) {
                let value = parts.clone().fold(Lane::Exact(0), |sum, (input, down, up)| {
                    let both = [sum, input.get(lane)];
                    let ((bits, unknown), part) = (sum.known_bits(to), both[1].known_bits(from));
                    let place = |bits: u128| bits >> down << up & low_mask(to);
                    poison_among(&both).unwrap_or_else(|| {
                        Lane::partly(bits | place(part.0), unknown | place(part.1), reason_among(&both))
                    })
                });
                output.set(lane, value);
            }
        }
        // The cast is a store and a load, and elements that are not whole bytes are stored as one integer.
        for input in operands[0].iter().filter(|_| !from.is_multiple_of(8)) {
            for lane in lanes(input.uncertain() & active) {
                if let poison @ Lane::Poison(_) = input.get(lane) {
                    result.iter_mut().for_each(|output| output.set(lane, poison));
                }
            }
        }
    })
}
