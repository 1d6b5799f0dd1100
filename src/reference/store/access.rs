//! Plain loads and stores, copies and fills.

use super::races::Touch;
use super::{Bytes, Home, Note, Offsets, Provenance, Request, Shape, Store, WaveMemory};
use crate::behaviour::Omission;
use crate::reference::masks::has_lane;
use crate::reference::unjudged::Stop;
use crate::reference::value::{Element, LANES, Lane, Loose, lanes};

const RACED: Note = Note::open(Omission::DataRace);

impl Request {
    pub fn read(size: u64, align: u64) -> Request {
        Request { size, align, reads: true, writes: false, is_invariant: false }
    }

    pub fn write(size: u64, align: u64) -> Request {
        Request { size, align, reads: false, writes: true, is_invariant: false }
    }
}

impl Store {
    pub fn load(
        &mut self,
        wave: &mut WaveMemory,
        (request, shape): (&Request, &Shape),
        pointer: &Element,
        value: &mut [Element],
        active: u64,
    ) -> Result<(), Stop> {
        let racing = self.begin(wave, pointer, request, active)?;
        for &(home, mask) in &self.targets.homes {
            self.bytes(wave, home).load(shape, &self.targets.offsets, mask, value, &self.loose);
        }
        if racing != 0 {
            for (&(scalar, _), element) in shape.elements.iter().zip(&mut *value) {
                element.fill(racing, Lane::open(scalar.bits(), Omission::DataRace));
            }
        }
        self.give_provenance(shape, value, active);
        Ok(())
    }

    pub fn store(
        &mut self,
        wave: &mut WaveMemory,
        (request, shape): (&Request, &Shape),
        pointer: &Element,
        value: &[Element],
        active: u64,
    ) -> Result<(), Stop> {
        let racing = self.begin(wave, pointer, request, active)?;
        self.write_targets(wave, request, racing, |bytes, targets, mask, loose| {
            bytes.store(shape, targets, mask, value, loose);
        });
        Ok(())
    }

    /// Sets `size` bytes to each lane's `byte`.
    pub fn fill(
        &mut self,
        wave: &mut WaveMemory,
        pointer: &Element,
        byte: &Element,
        size: u64,
        active: u64,
    ) -> Result<(), Stop> {
        let request = Request::write(size, 1);
        let racing = self.begin(wave, pointer, &request, active)?;
        self.write_targets(wave, &request, racing, |bytes, offsets, mask, _| {
            for lane in lanes(mask) {
                let (start, value) = (offsets[lane] as usize, byte.get(lane));
                let note = value.omission().map_or(Note::EXACT, Note::Poison);
                bytes.fill(start..start + size as usize, byte.low()[lane] as u8, note);
            }
        });
        Ok(())
    }

    /// Copies the bytes that `read` names. Unless `may_overlap`, a lane's two ranges must be equal or apart.
    pub fn copy(
        &mut self,
        wave: &mut WaveMemory,
        (to, from): (&Element, &Element),
        read: &Request,
        may_overlap: bool,
        active: u64,
    ) -> Result<(), Stop> {
        let racing = self.begin(wave, from, read, active)?;
        let size = read.size as usize;
        let mut carried = std::mem::take(&mut self.carried);
        carried.clear();
        let mut starts = [0; LANES];
        for &(home, mask) in &self.targets.homes {
            let bytes = self.bytes(wave, home);
            for lane in lanes(mask) {
                starts[lane] = carried.len();
                let note = |offset| if has_lane(racing, lane) { RACED } else { bytes.note(offset) };
                let start = self.targets.offsets[lane] as usize;
                carried.extend((start..start + size).map(|offset| (bytes.data()[offset], note(offset))));
            }
        }
        let write = Request::write(read.size, 1);
        let racing = self.begin(wave, to, &write, active)?;
        for lane in lanes(if may_overlap { 0 } else { active }) {
            let origin = |pointer: &Element| Provenance::of(pointer.bits(lane)).origin();
            if origin(to) == origin(from) && (1..read.size).contains(&to.low()[lane].abs_diff(from.low()[lane])) {
                return Err(Stop::Undefined("a memcpy between ranges that overlap", lane));
            }
        }
        self.write_targets(wave, &write, racing, |bytes, offsets, mask, _| {
            for lane in lanes(mask) {
                for (offset, &(value, note)) in (offsets[lane] as usize..).zip(&carried[starts[lane]..][..size]) {
                    bytes.set(offset, value, note);
                }
            }
        });
        self.carried = carried;
        Ok(())
    }

    /// Locates an access and adds it to its objects' histories. Returns the lanes whose value a race leaves open.
    fn begin(&mut self, wave: &mut WaveMemory, pointer: &Element, request: &Request, active: u64) -> Result<u64, Stop> {
        self.locate(&wave.stack, pointer, request, active)?;
        let mut racing = 0;
        for &(home, mask) in &self.targets.homes {
            let Home::Object(index) = home else { continue };
            let object = &mut self.objects[index];
            if object.is_constant {
                continue;
            }
            let observer = wave.order.access(mask, &mut self.barriers);
            let touch = Touch { observer, offsets: &self.targets.offsets, mask, size: request.size as usize };
            if request.writes {
                racing |= object.shadow.write(touch, &mut self.atomics.cells, &mut self.findings)?;
            } else if request.is_invariant {
                object.shadow.read_invariant(touch, &self.atomics.cells)?;
            } else {
                racing |= object.shadow.read(touch, &self.atomics.cells, &mut self.findings);
            }
        }
        Ok(racing)
    }

    /// Has `write` change each target, and then opens what the racing lanes wrote.
    fn write_targets(
        &mut self,
        wave: &mut WaveMemory,
        request: &Request,
        racing: u64,
        write: impl Fn(&mut Bytes, &Offsets, u64, &mut Vec<Loose>),
    ) {
        let offsets = &self.targets.offsets;
        for &(home, mask) in &self.targets.homes {
            let bytes = match home {
                Home::Object(index) => &mut self.objects[index].bytes,
                Home::Stack => &mut wave.stack.bytes,
            };
            write(bytes, offsets, mask, &mut self.loose);
            for start in lanes(mask & racing).map(|lane| offsets[lane] as usize) {
                bytes.fill(start..start + request.size as usize, 0, RACED);
            }
        }
    }

    fn bytes<'a>(&'a self, wave: &'a WaveMemory, home: Home) -> &'a Bytes {
        match home {
            Home::Object(index) => &self.objects[index].bytes,
            Home::Stack => &wave.stack.bytes,
        }
    }
}
