//! Where a libLLVM, an `llc` or an `opt` may be, by the layouts of rustup, Debian, conda and CMake.

use crate::compile::tool::Location;
use object::read::ReadCache;
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, elf};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A place where something was found, or else a note on what was tried.
pub type Candidate = Result<Location, String>;

/// The libLLVM of the current Rust toolchain, and then that of the one which built this program.
pub fn in_toolchain() -> impl Iterator<Item = Candidate> {
    let current = || {
        let output = Command::new("rustc").args(["--print", "sysroot"]).stdin(Stdio::null()).output();
        let output = output.ok().filter(|output| output.status.success());
        let sysroot = output.ok_or("`rustc --print sysroot` does not run")?.stdout;
        library_under(Path::new(String::from_utf8_lossy(&sysroot).trim_end()))
    };
    let builder = || {
        let sysroot = option_env!("CARGO").and_then(|cargo| Path::new(cargo).parent()?.parent());
        library_under(sysroot.ok_or("the toolchain that built this program is not known")?)
    };
    [current as fn() -> Candidate, builder].into_iter().map(|look| look())
}

/// Everything that may be this major version, libraries first.
pub fn of_version(major: u32) -> impl Iterator<Item = Candidate> {
    let name = format!("llc-{major}");
    let llc = on_path(&name);
    let folders = [
        format!("/usr/lib/llvm-{major}/lib"),
        format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH),
        "/usr/lib64".to_owned(),
        "/usr/lib".to_owned(),
    ];
    let installed = std::iter::once_with(move || {
        let found = folders.iter().find_map(|folder| library_in(Path::new(folder), Some(major)));
        found.map(Location::Library).ok_or(format!("no libLLVM {major} in {}", folders.join(", ")))
    });
    let beside = llc.as_deref().and_then(linked_library).map(|path| Ok(Location::Library(path)));
    let named = llc.map(Location::Program).ok_or(format!("no {name} on PATH"));
    let plain = std::iter::once_with(|| on_path("llc").map(|llc| Ok(prefer_library(llc)))).flatten();
    beside.into_iter().chain(installed).chain([named]).chain(plain).chain(in_toolchain())
}

/// A folder, a library, or a program, which may also be a name on `PATH`.
pub fn at_path(given: &str) -> Candidate {
    let path = match Path::new(given) {
        path if path.exists() => std::path::absolute(path).map_err(|error| format!("{given}: {error}"))?,
        _ if given.contains('/') => return Err(format!("{given} does not exist")),
        _ => on_path(given).ok_or(format!("'{given}' is no version, no file and no program on PATH"))?,
    };
    if path.is_dir() {
        let llc = [path.join("bin/llc"), path.join("llc")].into_iter().find(|llc| llc.is_file());
        let found = llc.map(prefer_library).or_else(|| library_under(&path).ok());
        return found.ok_or(format!("{given} holds no bin/llc and no libLLVM"));
    }
    if !file_name(&path).starts_with("libLLVM") && !file_name(&path).contains(".so") {
        return Ok(Location::Program(path));
    }
    // rustup's `libLLVM-*.so` is a linker script that names the library beside it.
    let named = (!is_elf(&path)).then(|| {
        let mut script = String::new();
        File::open(&path).ok()?.take(4096).read_to_string(&mut script).ok()?;
        Some(path.with_file_name(script.trim().strip_prefix("INPUT(")?.strip_suffix(')')?))
    });
    Ok(Location::Library(named.flatten().unwrap_or(path)))
}

/// The libraries that may go with an `llc`, the closest relative first.
pub fn libraries_for(llc: &Path, major: u32) -> impl Iterator<Item = Candidate> {
    let linked = linked_library(llc).map(|path| Ok(Location::Library(path)));
    let beside = prefix_of(llc).map(|prefix| library_under(&prefix));
    let installed = of_version(major).filter(|candidate| matches!(candidate, Ok(Location::Library(_))));
    linked.into_iter().chain(beside).chain(installed)
}

/// The `opt` of a static build. Where `llc` uses a library, that does the same work more cheaply.
pub fn opt_beside(llc: &Path) -> Option<Location> {
    let opt = fs::canonicalize(llc).ok()?.with_file_name("opt");
    (opt.is_file() && linked_library(llc).is_none()).then_some(Location::Program(opt))
}

/// A library that an `llc` does not use may be left over from an older build, so it is not taken.
fn prefer_library(llc: PathBuf) -> Location {
    linked_library(&llc).map_or(Location::Program(llc), Location::Library)
}

/// The libLLVM that a program is linked against.
fn linked_library(program: &Path) -> Option<PathBuf> {
    let data = &ReadCache::new(File::open(program).ok()?);
    let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, link) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, link).ok()?;
    let mut needed = entries.iter().filter(|entry| entry.tag(endian) == elf::DT_NEEDED);
    let name = needed.find_map(|entry| {
        let name = str::from_utf8(entry.string(endian, strings).ok()?).ok()?;
        is_library_name(name).then_some(name)
    })?;
    let prefix = prefix_of(program)?;
    let folders =
        [prefix.join("lib"), prefix.join("lib64"), format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH).into()];
    folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// The folder that holds a program's `bin`.
fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(fs::canonicalize(program).ok()?.parent()?.parent()?.to_owned())
}

fn library_under(prefix: &Path) -> Candidate {
    let found = [prefix.join("lib"), prefix.join("lib64"), prefix.to_owned()]
        .iter()
        .find_map(|folder| library_in(folder, None));
    found.map(Location::Library).ok_or(format!("no libLLVM under {}", prefix.display()))
}

/// The newest libLLVM in a folder, or that of one major version.
fn library_in(folder: &Path, major: Option<u32>) -> Option<PathBuf> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    paths
        .filter(|path| is_library_name(file_name(path)) && is_elf(path))
        .map(|path| (major_in(file_name(&path)), path))
        .filter(|(found, _)| major.is_none() || *found == major)
        .max()
        .map(|(_, path)| path)
}

/// The whole of LLVM, as against a component such as `libLLVMCore.so`.
fn is_library_name(name: &str) -> bool {
    (name.starts_with("libLLVM.") || name.starts_with("libLLVM-")) && name.contains(".so")
}

fn major_in(name: &str) -> Option<u32> {
    name.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == elf::ELFMAG
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    std::path::absolute(found?).ok()
}
