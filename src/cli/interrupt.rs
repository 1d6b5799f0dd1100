//! Ctrl-C and SIGTERM end the compiles under way, so that the work can be saved. A second signal ends us.

use crate::compile::Llvm;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};
use std::time::Instant;

struct CloseOnDrop(Handle);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.close();
    }
}

pub fn interruptibly<T>(llvms: &[Llvm], work: impl FnOnce() -> T) -> std::io::Result<T> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    Ok(std::thread::scope(|scope| {
        let _close = CloseOnDrop(signals.handle());
        scope.spawn(move || {
            for (count, signal) in signals.forever().enumerate() {
                if count > 0 {
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
                llvms.iter().for_each(|llvm| llvm.set_deadline(Some(Instant::now())));
            }
        });
        work()
    }))
}
