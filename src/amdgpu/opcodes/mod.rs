//! The opcodes of each target, from tables that give every operation's number in each family.

mod parse;

use super::isa::{ISAS, Isa};
use super::operand::Type;
use std::sync::OnceLock;

#[derive(Debug, PartialEq, Eq)]
pub struct Opcode {
    /// The position in `Isa::opcodes`.
    pub id: u16,
    /// Names the meaning on every target: LLVM's gfx11 mnemonic if gfx11 has the same operation, else the newest
    /// target's that does. Never with `_e32` or the like, and a VOPD half has the plain operation's name.
    pub name: &'static str,
    /// What this target's assembler calls it.
    pub mnemonic: &'static str,
    pub table: Table,
    /// Its number in that table.
    pub code: u16,
    pub result: Option<Slot>,
    pub writes_mask: bool,
    pub sources: Vec<Slot>,
    pub traits: Traits,
}

/// A space of opcode numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Mubuf,
    Flat,
    Global,
    Scratch,
}

/// What an opcode expects of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub role: Role,
    pub ty: Type,
    /// Zero if that depends on the wave size or on the addressing mode.
    pub dwords: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Whatever its field can name.
    Any,
    Scalar,
    Vector,
    /// Always the literal.
    Literal,
    /// The destination, read as well.
    Destination,
    /// VCC, which the assembler does not show.
    Vcc,
    /// Keeps the place of an operand that other opcodes of the table have.
    Unused,
    Signed,
    Unsigned,
    Label,
    HardwareRegister,
    /// All of `s_waitcnt`'s counters.
    Counts,
    Count(Counter),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Vm,
    Exp,
    Lgkm,
    Vs,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// A VOP1 or VOP2 opcode that has no VOP3 form.
        const SHORT = 1;
        /// A comparison that writes EXEC.
        const EXEC = 1 << 1;
        /// Keeps the high half of its destination even where other 16-bit operations zero it.
        const KEEP = 1 << 2;
        /// Takes `op_sel`, and so keeps the other half, even without true16.
        const OP_SEL = 1 << 3;
        /// Each source is an f32 or, by `op_sel_hi`, an f16.
        const MIX = 1 << 4;
        /// Writes the high half.
        const HIGH = 1 << 5;
        /// An inline constant fills both halves of a packed source.
        const SPLAT = 1 << 6;
        /// The accumulator takes half as many registers in wave64.
        const MATRIX = 1 << 7;
        /// Has two offsets, which count elements.
        const PAIR = 1 << 8;
        /// Has two offsets, which count 64 elements each.
        const PAIR64 = 1 << 9;
        /// Exists only with the `gds` bit.
        const GDS = 1 << 10;
        /// Has a result only with the `glc` bit.
        const ATOMIC = 1 << 11;
    }
}

impl Opcode {
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Whether it is a VOP1, VOP2 or VOPC opcode that VOP3 can encode too.
    pub fn has_two_lengths(&self) -> bool {
        matches!(self.table, Table::Vop1 | Table::Vop2 | Table::Vopc) && !self.has(Traits::SHORT)
    }
}

pub(super) struct Opcodes {
    pub rows: Vec<Opcode>,
    /// For each table, the id at each number.
    ids: [Vec<Option<u16>>; Table::Scratch as usize + 1],
}

impl Opcodes {
    pub fn of(isa: &Isa) -> &'static Opcodes {
        static ALL: [OnceLock<Opcodes>; ISAS.len()] = [const { OnceLock::new() }; ISAS.len()];
        ALL[isa.index()].get_or_init(|| Opcodes::new(isa))
    }

    fn new(isa: &Isa) -> Opcodes {
        let rows = parse::rows(isa.family);
        let mut ids: [Vec<Option<u16>>; _] = Default::default();
        let mut enter = |table: Table, code: u16, row: &Opcode| {
            let (ids, code) = (&mut ids[table as usize], usize::from(code));
            ids.resize(ids.len().max(code + 1), None);
            assert!(ids[code].replace(row.id).is_none(), "{} has another opcode's number", row.mnemonic);
        };
        for row in &rows {
            enter(row.table, row.code, row);
            if row.has_two_lengths() {
                let first = match row.table {
                    Table::Vop1 => isa.family.layout().first_vop1_in_vop3,
                    Table::Vop2 => 256,
                    _ => 0,
                };
                enter(Table::Vop3, first + row.code, row);
            }
        }
        Opcodes { rows, ids }
    }

    pub fn get(&self, table: Table, code: u32) -> Option<&Opcode> {
        let id = (*self.ids[table as usize].get(code as usize)?)?;
        Some(&self.rows[usize::from(id)])
    }
}
