//! Typed SSA kernels and their launches: the one form that is generated, imported, interpreted,
//! edited and printed. It mirrors LLVM IR, and the LangRef gives its meaning.

mod constant;
mod instruction;
mod intrinsic;
mod kernel;
mod launch;
mod types;

pub mod cfg;
pub mod edit;
pub mod launch_comments;
pub mod print;
pub mod uniformity;

pub use constant::*;
pub use instruction::*;
pub use intrinsic::*;
pub use kernel::*;
pub use launch::*;
pub use types::*;

/// Declares an enum whose variants are spelled by LLVM keywords.
macro_rules! keywords {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $keyword:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, arbitrary::Arbitrary)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn keyword(self) -> &'static str {
                match self { $($name::$variant => $keyword),* }
            }

            pub fn from_keyword(keyword: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|variant| variant.keyword() == keyword)
            }
        }
    };
}
use keywords;
