//! From a failing kernel to a bug: reduced, told apart from the others, blamed, and recognised when it comes again.

mod blame;
mod dossier;
mod examine;
mod facts;
mod investigate;
mod known;
mod operation;
mod signature;

pub mod reduce;
pub mod steering;

pub use blame::{Blame, BlamedPass, Releases};
pub use dossier::{Dossier, Listing, Reduction};
pub use examine::Triage;
pub use investigate::Investigator;
pub use known::{Avoidance, Known, Sighting};
pub use signature::{Rank, Signature};

type Result<T> = std::result::Result<T, crate::compile::EnvironmentError>;
