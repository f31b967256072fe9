//! The pages that are written in Markdown, for GitHub to render.

mod coverage;
mod diff;
mod differences;
mod limit;
mod markup;
mod matrix;
mod reference;
mod run;
mod selftest;
mod suite;

pub use self::diff::DiffPage;
pub use self::matrix::MatrixPage;
pub use self::reference::reference_pages;
pub use self::run::{PagesFolder, SummaryPage, write_report};
pub use self::selftest::SelftestPage;
