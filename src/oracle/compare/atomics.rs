//! Contended atomics: some order of a cell's updates explains the values that they returned and the last one.
//!
//! The check is exact when all updates are the same minimum or maximum, and, but for each lane's own order, when
//! every returned value was stored. Otherwise it checks only what no order could produce.

use super::{Difference, Sides};
use crate::behaviour::{SharedCell, Update};
use crate::ir::{AtomicOp, low_mask};
use crate::reference::integer_update;
use rustc_hash::FxHashMap;

pub(super) fn differences(sides: Sides<'_>) -> impl Iterator<Item = impl FnOnce() -> Difference> {
    sides.expected.cells.iter().filter_map(move |cell| {
        let read = |place| sides.read(place, cell.bits).map(|value| value & low_mask(cell.bits) as u64);
        let returned: Vec<Option<u64>> = cell.updates.iter().map(|update| update.returned.and_then(read)).collect();
        let last = cell.last.and_then(read);
        if has_order(cell, &returned, last) {
            return None;
        }
        let place = cell.updates.iter().find_map(|update| update.returned).or(cell.last)?;
        Some(move || {
            let expected = format!("some order of {} updates of {:#x}", cell.updates.len(), cell.initial);
            sides.difference(place, expected, describe(cell, &returned, last))
        })
    })
}

fn describe(cell: &SharedCell, returned: &[Option<u64>], last: Option<u64>) -> String {
    const SHOWN: usize = 8;
    let seen = cell.updates.iter().zip(returned).filter_map(|(update, old)| Some((update, (*old)?)));
    let mut parts: Vec<String> = seen
        .map(|(update, old)| {
            format!("lane {}: {} {:#x} gave {old:#x}", update.lane, update.op.keyword(), update.operand)
        })
        .take(SHOWN + 1)
        .collect();
    if parts.len() > SHOWN {
        parts[SHOWN] = "...".to_owned();
    }
    parts.extend(last.map(|last| format!("last {last:#x}")));
    parts.join("; ")
}

fn has_order(cell: &SharedCell, returned: &[Option<u64>], last: Option<u64>) -> bool {
    let Some(first) = cell.updates.first() else { return true };
    if let Some(flip) = rank_flip(first.op, cell.bits)
        && cell.updates.iter().all(|update| update.op == first.op)
    {
        return rises_in_some_order(cell, returned, last, flip);
    }
    let edge =
        |(update, &old): (&Update, &Option<u64>)| old.zip(integer_update(update.op, cell.bits, old?, update.operand));
    if let Some(edges) = cell.updates.iter().zip(returned).map(edge).collect::<Option<Vec<_>>>() {
        return is_one_trail(cell.initial, &edges, last);
    }
    let only_selects = |update: &Update| update.op == AtomicOp::Xchg || rank_flip(update.op, cell.bits).is_some();
    let mut held: Vec<u64> = cell.updates.iter().map(|update| update.operand).chain([cell.initial]).collect();
    held.sort_unstable();
    !cell.updates.iter().all(only_selects)
        || returned.iter().chain([&last]).flatten().all(|value| held.binary_search(value).is_ok())
}

/// The bits to flip so that a minimum or maximum becomes an unsigned maximum.
fn rank_flip(op: AtomicOp, bits: u32) -> Option<u64> {
    let (all, sign) = (low_mask(bits) as u64, 1 << (bits - 1));
    match op {
        AtomicOp::UMax => Some(0),
        AtomicOp::UMin => Some(all),
        AtomicOp::Max => Some(sign),
        AtomicOp::Min => Some(all ^ sign),
        _ => None,
    }
}

/// Under a maximum the cell only rises, so the returned values give the order. An update whose result was not
/// stored can bridge a gap, or else runs last.
fn rises_in_some_order(cell: &SharedCell, returned: &[Option<u64>], last: Option<u64>, flip: u64) -> bool {
    let (mut edges, mut bridges) = (Vec::new(), Vec::new());
    let mut lane_floors: FxHashMap<u32, u64> = FxHashMap::default();
    for (update, old) in cell.updates.iter().zip(returned) {
        let (operand, floor) = (update.operand ^ flip, lane_floors.entry(update.lane).or_default());
        match old.map(|old| old ^ flip) {
            Some(old) if old < *floor => return false,
            Some(old) => {
                edges.push((old, old.max(operand)));
                *floor = old;
            }
            None => bridges.push(operand),
        }
        *floor = operand.max(*floor);
    }
    edges.sort_unstable();
    bridges.sort_unstable();
    let mut value = cell.initial ^ flip;
    for (old, new) in edges {
        if old < value || old > value && bridges.binary_search(&old).is_err() {
            return false;
        }
        value = new;
    }
    last.is_none_or(|last| last ^ flip == bridges.last().map_or(value, |&bridge| bridge.max(value)))
}

/// Whether one walk from `start` uses every edge once (Euler's condition), and ends at `end` if that is known.
fn is_one_trail(start: u64, edges: &[(u64, u64)], end: Option<u64>) -> bool {
    let mut unused: FxHashMap<u64, Vec<u64>> = FxHashMap::default();
    let mut surplus: FxHashMap<u64, i64> = FxHashMap::from_iter([(start, 1)]);
    for &(old, new) in edges {
        unused.entry(old).or_default().push(new);
        *surplus.entry(old).or_default() -= 1;
        *surplus.entry(new).or_default() += 1;
    }
    // No value is left more often than it is reached; then exactly one is reached once more, and is the last.
    if surplus.iter().any(|(&value, &count)| count < 0 || count > 0 && end.is_some_and(|end| end != value)) {
        return false;
    }
    let mut reached = vec![start];
    while let Some(value) = reached.pop() {
        reached.extend(unused.remove(&value).unwrap_or_default());
    }
    unused.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn cell(initial: u64, updates: &[(AtomicOp, u64)]) -> SharedCell {
        let update = |(lane, &(op, operand))| Update { lane: lane as u32, op, operand, returned: None };
        SharedCell { bits: 2, initial, updates: updates.iter().enumerate().map(update).collect(), last: None }
    }

    fn by_brute_force(cell: &SharedCell, value: u64, done: u32, returned: &[Option<u64>], last: Option<u64>) -> bool {
        if done.count_ones() as usize == returned.len() {
            return last.is_none_or(|last| last == value);
        }
        cell.updates.iter().enumerate().any(|(index, update)| {
            let new = integer_update(update.op, cell.bits, value, update.operand).unwrap();
            done & 1 << index == 0
                && returned[index].is_none_or(|old| old == value)
                && by_brute_force(cell, new, done | 1 << index, returned, last)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_trying_every_order(
            initial in 0..4u64,
            updates in prop::collection::vec((0..11usize, 0..4u64, prop::option::weighted(0.8, 0..4u64)), 1..5),
            same_op: bool,
            last in prop::option::of(0..4u64),
        ) {
            let op = |index: usize| AtomicOp::ALL[if same_op { updates[0].0 } else { index }];
            let cell = cell(initial, &updates.iter().map(|update| (op(update.0), update.1)).collect::<Vec<_>>());
            let returned: Vec<_> = updates.iter().map(|update| update.2).collect();
            let possible = by_brute_force(&cell, initial, 0, &returned, last);
            let exact = returned.iter().all(Option::is_some) || same_op && rank_flip(op(0), 2).is_some();
            if possible || exact {
                prop_assert_eq!(has_order(&cell, &returned, last), possible);
            }
        }
    }

    #[test]
    fn a_lane_sees_its_own_earlier_update() {
        let mut cell = cell(0, &[(AtomicOp::UMax, 3), (AtomicOp::UMax, 0)]);
        assert!(has_order(&cell, &[Some(0), Some(0)], None));
        cell.updates[1].lane = 0;
        assert!(!has_order(&cell, &[Some(0), Some(0)], None));
    }
}
