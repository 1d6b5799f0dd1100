//! Reads the opcode tables, which are text so that they stay aligned and easy to search.
//!
//! A line `[table]` starts a table. Each row then has these columns, with `-` for nothing:
//!
//! 1. The name of the meaning.
//! 2. What it writes: a type, `mask`, or both.
//! 3. What it reads. `s:` and `v:` confine an operand to scalars or to VGPRs, `k:` is the literal and `d:` the
//!    destination. `2f16` is a packed pair. The bare words are those of [`slot`].
//! 4. Its number in each family.
//! 5. Any [`Traits`], and its mnemonic where that is not the name: `gfx9=` for one family, `was=` for all before gfx11.

use super::{Counter, Opcode, Role, Slot, Table, Traits};
use crate::amdgpu::isa::Family;
use crate::amdgpu::operand::Type;

const FILES: [&str; 5] = [
    include_str!("scalar.txt"),
    include_str!("vector.txt"),
    include_str!("compare.txt"),
    include_str!("lds.txt"),
    include_str!("memory.txt"),
];

/// In the order of their columns.
const FAMILIES: [(Family, &str); 3] = [(Family::Gfx7, "gfx7"), (Family::Gfx9, "gfx9"), (Family::Gfx11, "gfx11")];

/// The tables are part of the program, so a malformed row is a bug and panics.
pub(super) fn rows(family: Family) -> Vec<Opcode> {
    let column = FAMILIES.iter().position(|(listed, _)| *listed == family).expect("every family has a column");
    let mut rows = Vec::new();
    let mut table = Table::Sop1;
    for line in FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [name, writes, reads, ref rest @ ..] = words[..] else {
            table = table_named(line);
            continue;
        };
        let (codes, notes) = rest.split_at(FAMILIES.len());
        if codes[column] == "-" {
            continue;
        }
        let mut row = Opcode {
            id: rows.len() as u16,
            name,
            mnemonic: name,
            table,
            code: codes[column].parse().expect("an opcode is a number"),
            result: list(writes).find(|slot| slot.ty != Type::Mask),
            writes_mask: list(writes).any(|slot| slot.ty == Type::Mask),
            sources: list(reads).collect(),
            traits: Traits::empty(),
        };
        for note in notes {
            match note.split_once('=') {
                Some(("was", mnemonic)) if family < Family::Gfx11 => row.mnemonic = mnemonic,
                Some((key, mnemonic)) if key == FAMILIES[column].1 => row.mnemonic = mnemonic,
                Some(_) => {}
                None => row.traits |= Traits::from_name(&note.to_ascii_uppercase()).expect("a note is a trait"),
            }
        }
        rows.push(row);
    }
    rows
}

fn table_named(line: &str) -> Table {
    match line {
        "[sop1]" => Table::Sop1,
        "[sop2]" => Table::Sop2,
        "[sopc]" => Table::Sopc,
        "[sopk]" => Table::Sopk,
        "[sopp]" => Table::Sopp,
        "[smem]" => Table::Smem,
        "[vop1]" => Table::Vop1,
        "[vop2]" => Table::Vop2,
        "[vopc]" => Table::Vopc,
        "[vop3]" => Table::Vop3,
        "[vop3p]" => Table::Vop3p,
        "[vopd]" => Table::Vopd,
        "[ds]" => Table::Ds,
        "[mubuf]" => Table::Mubuf,
        "[flat]" => Table::Flat,
        "[global]" => Table::Global,
        "[scratch]" => Table::Scratch,
        _ => panic!("'{line}' is neither a row nor a table"),
    }
}

fn list(column: &str) -> impl Iterator<Item = Slot> {
    column.split(',').filter(move |_| column != "-").map(slot)
}

fn slot(word: &str) -> Slot {
    let field = |role| Slot { role, ty: Type::B32, dwords: 1 };
    match word {
        "-" => field(Role::Unused),
        "simm" => field(Role::Signed),
        "uimm" => field(Role::Unsigned),
        "label" => field(Role::Label),
        "hwreg" => field(Role::HardwareRegister),
        "counts" => field(Role::Counts),
        "vmcnt" => field(Role::Count(Counter::Vm)),
        "expcnt" => field(Role::Count(Counter::Exp)),
        "lgkmcnt" => field(Role::Count(Counter::Lgkm)),
        "vscnt" => field(Role::Count(Counter::Vs)),
        "address" => Slot { role: Role::Vector, ty: Type::B32, dwords: 0 },
        "mask" => Slot { role: Role::Scalar, ty: Type::Mask, dwords: 0 },
        "vcc" => Slot { role: Role::Vcc, ty: Type::Mask, dwords: 0 },
        _ => match word.split_at_checked(2) {
            Some(("s:", ty)) => typed(Role::Scalar, ty),
            Some(("v:", ty)) => typed(Role::Vector, ty),
            Some(("k:", ty)) => typed(Role::Literal, ty),
            Some(("d:", ty)) => typed(Role::Destination, ty),
            _ => typed(Role::Any, word),
        },
    }
}

fn typed(role: Role, word: &str) -> Slot {
    let (ty, dwords) = match word {
        "b16" => (Type::B16, 1),
        "f16" => (Type::F16, 1),
        "bf16" => (Type::Bf16, 1),
        "2b16" => (Type::PackedB16, 1),
        "2f16" => (Type::PackedF16, 1),
        "2bf16" => (Type::PackedBf16, 1),
        "b32" => (Type::B32, 1),
        "f32" => (Type::F32, 1),
        "b64" => (Type::B64, 2),
        "i64" => (Type::I64, 2),
        "f64" => (Type::F64, 2),
        "b96" => (Type::Wide, 3),
        "b128" => (Type::Wide, 4),
        "b256" => (Type::Wide, 8),
        "b512" => (Type::Wide, 16),
        _ => panic!("'{word}' is no operand type"),
    };
    Slot { role, ty, dwords }
}
