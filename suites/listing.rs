//! The doc comments and code of the suites, so that a check's doc comment is its statement and
//! `kubesem explain` can show its code.
//!
//! A build script could read them, but cargo would then rebuild the harness after each edit here.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use kubesem::prelude::{CheckId, Code, Context, Draft, Experiment, Pending};

/// Declares the check whose experiment is the given function of the current module.
///
/// The module and function names make the id, and the doc comment is the statement. A second
/// argument is passed on to the function, which is how one function serves a table of cases.
macro_rules! check {
    ($function:ident) => {
        $crate::listing::plain(module_path!(), stringify!($function), |cx| Box::pin($function(cx)))
    };
    ($function:ident, $case:expr) => {{
        let case = $case;
        $crate::listing::draft(
            module_path!(),
            stringify!($function),
            std::sync::Arc::new(move |cx| Box::pin($function(cx, Clone::clone(&case)))),
        )
    }};
}
pub(crate) use check;

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/suites");

static MODULES: LazyLock<HashMap<String, Module>> = LazyLock::new(|| {
    let mut modules = HashMap::new();
    read_all(&SOURCES, &mut modules);
    modules
});

/// One file, as rustfmt lays it out.
#[derive(Default)]
struct Module {
    doc: Vec<&'static str>,
    /// The lines of the doc comment, and the code, of each function at the top level.
    functions: HashMap<&'static str, (Vec<&'static str>, Code)>,
}

/// Use [`check!`]. A pointer to a function needs less code for each check than a closure does.
pub fn plain(module: &str, function: &str, experiment: fn(Context) -> Pending<'static>) -> Draft {
    draft(module, function, Arc::new(experiment))
}

/// Use [`check!`].
pub fn draft(module: &str, function: &str, experiment: Experiment) -> Draft {
    let topic = module.trim_start_matches("kubesem::").replace('_', "-");
    let found = MODULES.get(&topic).and_then(|module| module.functions.get(function));
    let (doc, code) =
        found.unwrap_or_else(|| panic!("`{function}` must be at the top of {module}"));
    let (id, text) = (format!("{topic}::{}", function.replace('_', "-")), paragraphs(doc));
    let (statement, notes) = text.split_once("\n\n").map_or((&*text, None), |(a, b)| (a, Some(b)));
    Draft::new(CheckId::new(id), statement.to_owned(), experiment)
        .explained(notes.map(String::from), code.clone())
}

/// The doc comment of the module of a suite or topic, such as `watch::bookmarks`.
pub fn introduction(section: &str) -> Option<String> {
    MODULES.get(section).map(|module| paragraphs(&module.doc))
}

/// The entry of `impacts.toml` for a suite or a topic.
pub fn impact(section: &str) -> Option<String> {
    static IMPACTS: LazyLock<HashMap<String, String>> =
        LazyLock::new(|| toml::from_str(include_str!("impacts.toml")).expect("a test parses it"));
    IMPACTS.get(section).cloned()
}

fn paragraphs(lines: &[&str]) -> String {
    let paragraphs = lines.split(|line| line.is_empty()).map(|lines| lines.join(" "));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn read_all(folder: &'static Dir, modules: &mut HashMap<String, Module>) {
    for file in folder.files() {
        let path = file.path().to_str().unwrap_or_default();
        if let Some((name, source)) = path.strip_suffix(".rs").zip(file.contents_utf8()) {
            let section = name.trim_end_matches("/mod").replace('/', "::").replace('_', "-");
            modules.insert(section, Module::read(format!("suites/{path}").leak(), source));
        }
    }
    folder.dirs().for_each(|folder| read_all(folder, modules));
}

impl Module {
    fn read(file: &'static str, source: &'static str) -> Self {
        let (mut module, mut doc, mut offset) = (Self::default(), Vec::new(), 0);
        for (text, line) in source.split_inclusive('\n').zip(1..) {
            if let Some(text) = text.strip_prefix("//!") {
                module.doc.push(text.trim());
            } else if let Some(text) = text.strip_prefix("///") {
                doc.push(text.trim());
            } else if let Some(name) = function_in(text) {
                let rest = &source[offset..];
                let text = rest.find("\n}").map_or(rest, |end| &rest[..end + 2]);
                module.functions.insert(
                    name,
                    (std::mem::take(&mut doc), Code { file: file.into(), line, text: text.into() }),
                );
            } else if !text.starts_with('#') {
                doc.clear();
            }
            offset += text.len();
        }
        module
    }
}

/// The name of the function that a line opens at the top level.
fn function_in(line: &str) -> Option<&str> {
    let is_a_start = ["fn ", "async fn ", "pub"].iter().any(|start| line.starts_with(start));
    is_a_start.then(|| line.split_once("fn ")?.1.split(['(', '<']).next())?
}
