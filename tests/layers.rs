//! The modules of `src/` import only from the layers that `lib.rs` lists above their own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// The layer of each module. `lib.rs` has a paragraph for each.
fn layers() -> BTreeMap<String, usize> {
    let declaration = Regex::new(r"(?m)^(?:pub )?mod (\w+);").expect("it is a literal");
    let paragraphs = include_str!("../src/lib.rs").split("\n\n").enumerate();
    let modules = paragraphs.flat_map(|(layer, paragraph)| {
        declaration.captures_iter(paragraph).map(move |found| (found[1].to_owned(), layer))
    });
    modules.collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| rust_files(&entry.path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then(|| path.into()))
        }
    }
}

#[test]
fn no_module_imports_from_its_own_layer_or_a_later_one() {
    let (layers, mut offences, mut imports) = (layers(), Vec::new(), 0);
    let path = Regex::new(r"\bcrate::(\{[^;]*|\w+)").unwrap();
    for (module, layer) in &layers {
        for file in rust_files(&Path::new(SOURCE).join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let named = path.captures_iter(&text).flat_map(|found| {
                let words = found.get(1).unwrap().as_str().split(|it: char| !it.is_alphanumeric());
                words.filter_map(|word| layers.get_key_value(word))
            });
            for (other, its_layer) in named.filter(|(other, _)| *other != module) {
                imports += 1;
                if its_layer >= layer {
                    offences.push(format!("{} imports from `{other}`", file.display()));
                }
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
    assert!(offences.is_empty(), "{offences:#?}");
}
