//! Finds where basic blocks start in x86-64 code, by decoding each function from its first byte to its last.
//!
//! Compilers keep data out of such code, so every start that is found is the start of an instruction. A jump table is
//! not read: its targets are found because they follow a jump, and one that the code before it runs into is missed.

use super::board::BREAKPOINT;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};

/// The starts of the blocks, in order. The functions come with their addresses, in order too.
pub fn blocks<'a>(functions: impl Iterator<Item = (u32, &'a [u8])>) -> Vec<u32> {
    let (mut blocks, mut swept, mut leaving) = (Vec::new(), Vec::new(), Vec::new());
    let mut sweep = Sweep::default();
    for (address, code) in functions {
        if sweep.run(address, code) {
            let starts = (address..).zip(&sweep.marks).filter(|&(_, &marks)| marks == INSTRUCTION | ENTERED);
            blocks.extend(starts.map(|(address, _)| address));
            leaving.append(&mut sweep.leaving);
            swept.push((address, code));
        }
    }
    // The hot part of a split function jumps into the middle of the cold part, and back.
    leaving.sort_unstable();
    leaving.dedup();
    blocks.extend(leaving.into_iter().filter(|&target| {
        let function = swept[..swept.partition_point(|&(address, _)| address <= target)].last();
        function.and_then(|&(address, code)| code.get((target - address) as usize)).is_some_and(|&it| it != BREAKPOINT)
    }));
    // This sort merges two runs in linear time.
    blocks.sort();
    blocks.dedup();
    blocks
}

const INSTRUCTION: u8 = 1;
const ENTERED: u8 = 2;

#[derive(Default)]
struct Sweep {
    /// For each byte of the function.
    marks: Vec<u8>,
    /// The targets of its jumps that lie outside it.
    leaving: Vec<u32>,
}

impl Sweep {
    /// False if the function holds anything but instructions.
    fn run(&mut self, address: u32, code: &[u8]) -> bool {
        self.leaving.clear();
        self.marks.clear();
        self.marks.resize(code.len(), 0);
        let mut decoder = Decoder::with_ip(64, code, address.into(), DecoderOptions::NONE);
        let mut instruction = Instruction::default();
        let mut starts_block = true;
        while decoder.can_decode() {
            let position = decoder.position();
            decoder.decode_out(&mut instruction);
            let mnemonic = instruction.mnemonic();
            match mnemonic {
                Mnemonic::INVALID => return false,
                // Padding, or a trap of the program's own, which must stay one.
                Mnemonic::Int3 => {
                    starts_block = true;
                    continue;
                }
                Mnemonic::Nop => {
                    self.marks[position] |= INSTRUCTION;
                    continue;
                }
                _ => self.marks[position] |= if starts_block { INSTRUCTION | ENTERED } else { INSTRUCTION },
            }
            let is_direct_jump = instruction.op0_kind() == OpKind::NearBranch64 && mnemonic != Mnemonic::Call;
            starts_block = is_direct_jump || matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2);
            if is_direct_jump {
                let target = instruction.near_branch64();
                match self.marks.get_mut(target.wrapping_sub(address.into()) as usize) {
                    Some(marks) => *marks |= ENTERED,
                    None => self.leaving.extend(u32::try_from(target)),
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    fn blocks(functions: &[(u32, &[u8])]) -> Vec<u32> {
        super::blocks(functions.iter().copied())
    }

    #[test]
    fn both_sides_of_a_branch_start_blocks_and_a_call_ends_none() {
        // je 9; call 0; xor eax, eax; ret
        assert_eq!(blocks(&[(0, &[0x74, 7, 0xe8, 0xf9, 0xff, 0xff, 0xff, 0x31, 0xc0, 0xc3])]), [0, 2, 9]);
    }

    #[test]
    fn the_cases_of_a_jump_table_start_after_their_padding() {
        // jmp rax; nop; xchg ax, ax; ret; int3; ret; int3
        assert_eq!(blocks(&[(16, &[0xff, 0xe0, 0x90, 0x66, 0x90, 0xc3, 0xcc, 0xc3, 0xcc])]), [16, 21, 23]);
    }

    #[test]
    fn a_jump_into_another_part_starts_a_block_there() {
        // je 18; jmp 32, where there is no function. Then: xor eax, eax; ret
        assert_eq!(blocks(&[(0, &[0x74, 16, 0xeb, 28]), (16, &[0x31, 0xc0, 0xc3])]), [0, 2, 16, 18]);
    }

    #[test]
    fn nothing_is_armed_in_data_or_within_an_instruction() {
        // je 3, which skips a prefix; lock inc dword [rax]; ret. Then: ret; a byte that is no instruction
        assert_eq!(blocks(&[(0, &[0x74, 1, 0xf0, 0xff, 0x00, 0xc3]), (16, &[0xc3, 0x06])]), [0, 2]);
    }
}
