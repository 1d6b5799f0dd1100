//! A compiler's failure, read from what it printed.
//!
//! The key holds the phrase, the operation, its class of type, and the pass or the asserting
//! function. It holds no address, register, count or name from the module, and nothing that only
//! `llc` or only the library prints.

mod normalize;
#[cfg(test)]
mod tests;

use super::worker::protocol::End;
use normalize::{Operation, capture, function_name, pattern, phrase};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Signal,
    /// An assertion or an `llvm_unreachable`.
    Assertion,
    Sanitizer,
    MachineVerifier,
    /// A selector has no rule: "cannot select", "unable to legalize" and their kin.
    CannotSelect,
    /// Any other error on valid IR.
    Refusal,
    Timeout,
    Memory,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// Equal for repeats of one bug.
    pub key: String,
    /// One line for people.
    pub title: String,
    pub function: Option<String>,
    pub pass: Option<String>,
    /// What the compiler printed; of a long log, the beginning and the end.
    pub message: String,
}

/// What the end of a task that did not succeed means.
#[derive(Debug)]
pub(super) enum Reading {
    Failure(Box<Failure>),
    /// The input is at fault.
    Invalid(String),
    CannotWrite(String),
    /// It exited with this status, and nothing that it printed is LLVM's.
    Unexplained(i32),
}

/// The part of a failure that its first message decides.
struct Cause<'a> {
    kind: FailureKind,
    summary: String,
    function: Option<&'a str>,
    pass: Option<&'a str>,
}

/// Of a longer message, this many bytes of the beginning and of the end are kept.
const MESSAGE_PART: usize = 16 << 10;
const LONGEST_TITLE: usize = 160;

pub(super) fn read(end: &End, log: &str) -> Reading {
    let log: String = log.split_inclusive('\n').filter(|line| !line.starts_with("BISECT: ")).collect();
    let stack = Stack::of(&log);
    // Only the first message counts: LLVM goes on after some errors, and then often crashes.
    let mut lines = log.split_inclusive('\n').scan(0, |start, line| {
        let rest = &log[*start..];
        *start += line.len();
        Some((line.trim_end(), rest))
    });
    let message = lines.find(|(line, _)| is_message(line));
    let cause = match (message, end) {
        (Some((line, _)), _)
            if line.contains("IO failure on output stream") || line.contains("No space left on device") =>
        {
            return Reading::CannotWrite(line.into());
        }
        (Some((line, _)), _) if blames_input(line, &stack) => return Reading::Invalid(invalid_message(&log)),
        (Some((line, rest)), _) => stack.explain(line, rest, &log),
        (None, End::OutOfTime) => stack.limit(FailureKind::Timeout),
        // After several attempts, that is the kernel's answer to a lack of memory.
        (None, End::OutOfMemory | End::Signalled(libc::SIGKILL)) => stack.limit(FailureKind::Memory),
        (None, End::Signalled(signal)) => stack.cause(FailureKind::Signal, signal_name(*signal)),
        (None, End::Exited(status)) => return Reading::Unexplained(*status),
        (None, End::Flooded | End::CannotStart(_)) => return Reading::Unexplained(-1),
    };
    let key = match cause.pass {
        Some(pass) => format!("{} in '{pass}'", cause.summary),
        None => cause.summary,
    };
    let title = match key.char_indices().nth(LONGEST_TITLE) {
        Some((end, _)) => format!("{}...", &key[..end]),
        None => key.clone(),
    };
    let function = cause.function.map(|name| name.trim_start_matches('@').trim_matches('"').to_owned());
    let (kind, pass) = (cause.kind, cause.pass.map(String::from));
    Reading::Failure(Box::new(Failure { kind, key, title, function, pass, message: shortened(&log) }))
}

fn is_message(line: &str) -> bool {
    const STARTS: [&str; 4] = ["LLVM ERROR: ", "*** Bad machine code: ", "UNREACHABLE executed", "error: "];
    const PARTS: [&str; 7] = [
        ": error: ",
        ": Assertion ",
        "Sanitizer: ",
        ": runtime error: ",
        "instance of 'std::bad_alloc'",
        "' panicked at ",
        ") panicked at ",
    ];
    STARTS.iter().any(|start| line.starts_with(start)) || PARTS.iter().any(|part| line.contains(part))
}

fn blames_input(line: &str, stack: &Stack) -> bool {
    const PARTS: [&str; 3] = ["input module cannot be verified", "input module is broken", "<inline asm>:"];
    PARTS.iter().any(|part| line.contains(part))
        || line.contains("<stdin>") && pattern!(r"<stdin>(?::[0-9]+:[0-9]+)?: error: ").is_match(line)
        // The parser itself verifies a module that has debug info.
        || line.contains("Broken module found") && stack.pass.is_none()
}

/// The log without the name of the program, which `llc` puts before its messages.
fn invalid_message(log: &str) -> String {
    let log = log.split("PLEASE submit").next().unwrap_or_default();
    let plain =
        pattern!(r"(?m)^(?:[^\n]*(?:llc|opt)[^ \n]*: (?:error: )?)+|^error: (<inline asm>)").replace_all(log, "$1");
    shortened(&plain)
}

/// The innermost entry of LLVM's "Stack dump".
struct Stack<'a> {
    pass: Option<&'a str>,
    function: Option<&'a str>,
}

impl<'a> Stack<'a> {
    fn of(log: &'a str) -> Stack<'a> {
        // The old pass manager writes 'name' on function '@f', and the new one "name<options>" on function "f".
        let entry = log.lines().rev().find_map(|line| line.split_once(".\tRunning pass "));
        let Some((_, entry)) = entry else { return Stack { pass: None, function: None } };
        let pass = capture(pattern!(r#"^'(.*?)' on |^'(.*)'$|^"([^"<]*)"#), entry);
        let function = log
            .lines()
            .rev()
            .filter(|line| line.contains(".\tRunning pass "))
            .find_map(|line| capture(pattern!(r#" on function (?:'(.*)'|"(.*)")$"#), line));
        Stack { pass, function }
    }

    fn cause(&self, kind: FailureKind, summary: String) -> Cause<'a> {
        Cause { kind, summary, function: self.function, pass: self.pass }
    }

    /// Where a compile was when it passed a limit is a matter of chance.
    fn limit(&self, kind: FailureKind) -> Cause<'a> {
        let resource = if kind == FailureKind::Timeout { "time" } else { "memory" };
        Cause { pass: None, ..self.cause(kind, format!("the compiler passed its {resource} limit")) }
    }

    /// Reads the message on `line`, with which `rest` of the `log` begins.
    fn explain(&self, line: &'a str, rest: &'a str, log: &'a str) -> Cause<'a> {
        let before = &log[..log.len() - rest.len()];
        if line.contains("out of memory") || line.contains("out-of-memory") || line.contains("bad_alloc") {
            self.limit(FailureKind::Memory)
        } else if let Some(complaint) = line.strip_prefix("*** Bad machine code: ") {
            verifier(complaint.trim_end_matches([' ', '*']), rest, before)
        } else if let Some(text) = line.strip_prefix("LLVM ERROR: ") {
            self.fatal_error(text, rest, before)
        } else if line.starts_with("UNREACHABLE executed") {
            let file = capture(pattern!(r"([^/ ]+):[0-9]+!"), line).unwrap_or("LLVM");
            let reason = before.lines().last().map(phrase).unwrap_or_default();
            self.cause(FailureKind::Assertion, format!("unreachable in {file}: {reason}"))
        } else if let Some((place, condition)) = line.split_once(": Assertion ") {
            let place = capture(pattern!(r":[0-9]+: (.*)"), place).map(function_name).unwrap_or_default();
            self.cause(FailureKind::Assertion, format!("assertion {} in {place}", condition.trim_end_matches('.')))
        } else if line.contains("Sanitizer: ") || line.contains(": runtime error: ") {
            Cause { pass: None, ..self.cause(FailureKind::Sanitizer, sanitizer(line, rest)) }
        } else if line.contains(" panicked at ") {
            self.cause(
                FailureKind::Assertion,
                format!("wavesmith's worker panicked: {}", rest.lines().nth(1).unwrap_or(line)),
            )
        } else {
            diagnostic(line)
        }
    }

    /// Whether a fatal error aborts, and so names its pass, differs between versions. The pass is left out.
    fn fatal_error(&self, text: &'a str, rest: &'a str, before: &'a str) -> Cause<'a> {
        let named = capture(pattern!(r"\(in function: (.*)\)\n|\nIn function: (.*)\n"), rest);
        let (kind, summary) = if let Some(node) = text.strip_prefix("Cannot select: ") {
            let operation = Operation::of_node(node).map_or_else(|| phrase(node), |operation| operation.to_string());
            (FailureKind::CannotSelect, format!("SelectionDAG cannot select {operation}"))
        } else if text.contains("(in function: ") || text.starts_with("unable to ") {
            (FailureKind::CannotSelect, global_isel(text))
        } else if text.starts_with("Broken ") {
            let complaint = before.lines().next().map(phrase).unwrap_or_default();
            (FailureKind::Refusal, format!("a pass broke the IR: {complaint}"))
        } else {
            (FailureKind::Refusal, phrase(text))
        };
        Cause { kind, summary, function: named.or(self.function), pass: None }
    }
}

/// Reads `unable to legalize instruction: %9:_(s32) = G_FOO %8:_ (in function: f)` and its kin.
fn global_isel(text: &str) -> String {
    let text = text.split(" (in function: ").next().unwrap_or_default();
    // The translator refuses a type, such as bfloat, whatever the operation. Only calls have reasons of their own.
    if let Some(what) = text.strip_prefix("unable to translate ") {
        let opcode = what.split(": '").next().unwrap_or_default().trim_start_matches("instruction: ");
        let is_operation = what.starts_with("instruction: ") && (opcode != "call" || what.contains("@llvm."));
        return format!(
            "GlobalISel: unable to translate {}",
            if is_operation { "an operation".into() } else { phrase(opcode) }
        );
    }
    let start = pattern!(r": (?:[%$]|(?:[a-z-]+ )*[A-Z][A-Z0-9]*_[A-Z][A-Za-z0-9_]*(?: |$)|COPY|PHI)").find(text);
    match start.and_then(|start| Some((&text[..start.start()], Operation::of_instruction(&text[start.start()..])?))) {
        Some((complaint, mut operation)) => {
            // A rule that is missing for scalars is missing for vectors of them too.
            operation.class.take_if(|_| complaint.contains("legalize"));
            format!("GlobalISel: {} {operation}", phrase(complaint.trim_end_matches(&operation.name)))
        }
        // What follows a colon is a signature or a type.
        None => format!("GlobalISel: {}", phrase(text.split(": ").next().unwrap_or_default())),
    }
}

fn verifier<'a>(complaint: &str, rest: &'a str, before: &'a str) -> Cause<'a> {
    let details = || rest.lines().skip(1).take_while(|line| line.starts_with("- "));
    let detail = |name| details().find_map(|line| line.strip_prefix(name)).map(str::trim);
    // After register allocation, a slot number and a tab come first.
    let instruction = detail("- instruction:").and_then(|text| Operation::of_instruction(text.rsplit('\t').next()?));
    let opcode = instruction.map(|operation| format!(" ({})", operation.name)).unwrap_or_default();
    Cause {
        kind: FailureKind::MachineVerifier,
        summary: format!("bad machine code: {}{opcode}", phrase(complaint)),
        function: detail("- function:"),
        pass: before.lines().find_map(|line| line.strip_prefix("# After ")),
    }
}

fn sanitizer(line: &str, rest: &str) -> String {
    if let Some((place, error)) = line.split_once(": runtime error: ") {
        let file = place.rsplit('/').next().and_then(|file| file.split(':').next()).unwrap_or_default();
        return format!("undefined behaviour in {file}: {}", phrase(error).replace("-N", "N"));
    }
    let error = capture(pattern!(r"([A-Za-z]+Sanitizer: [A-Za-z-]+)"), line).unwrap_or("sanitizer report");
    let frames =
        rest.lines().filter_map(|line| capture(pattern!(r"^ *#[0-9]+ 0x[0-9a-f]+ in (.*?)(?: [^ ]+)?$"), line));
    match frames.map(function_name).find(|name| !name.starts_with("__") && !name.starts_with("std::")) {
        Some(frame) => format!("{error} in {frame}"),
        None => error.into(),
    }
}

/// Reads `error: <unknown>:0:0: in function f void (ptr): unsupported call`. LLVM goes on after
/// such an error, so a stack dump would be that of something later.
fn diagnostic(line: &str) -> Cause<'_> {
    let text = line.rsplit_once("error: ").map_or(line, |(_, text)| text);
    // The assembler's errors have no column, and may begin with a symbol.
    let text = capture(pattern!(r"^[^ ]*:[0-9]+:[0-9]+: (.*)|^(?:[^ ]*:0: )?(?:[^ ]+: )?(.*)"), text).unwrap_or(text);
    let function = capture(pattern!(r"in function '([^']*)'|in function ([^ ]+) "), text);
    let text = capture(pattern!(r"^in function .*?\): (.*)"), text).unwrap_or(text);
    // A callee's name is the module's own.
    let text = text.split_inclusive(" function ").next().filter(|_| text.contains("call to")).unwrap_or(text);
    Cause { kind: FailureKind::Refusal, summary: phrase(text), function, pass: None }
}

fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), String::from)
}

fn shortened(log: &str) -> String {
    let log = log.trim();
    if log.len() <= 2 * MESSAGE_PART {
        return log.into();
    }
    let (head, tail) = (log.floor_char_boundary(MESSAGE_PART), log.ceil_char_boundary(log.len() - MESSAGE_PART));
    format!("{}\n[{} bytes left out]\n{}", &log[..head], tail - head, &log[tail..])
}
