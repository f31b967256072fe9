//! From YAML to the types of the format.
//!
//! serde alone would take a list for a struct, and a key with no value for one that is not there.
//! Nor could it say where a key belongs. So the keys are looked at first.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned};
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use super::{Flaw, ensure};
use crate::model::path::escape;
use crate::scenario::format::{CrdChange, Expect, Object, Scenario, ScenarioFile, Step, VERSION};
use crate::system::usage::nearest;

/// A sort of map in a file.
#[derive(Clone, Copy)]
enum Level {
    File,
    Scenario,
    Step,
    Expect,
    Object,
    Crd,
}

pub fn parse(mut file: Value) -> Result<ScenarioFile, Flaw> {
    ensure(file.get("apiVersion").is_none() || file.get("scenarios").is_some(), "", || {
        "this is a manifest, and not a file of scenarios; give it with `--sample`".into()
    })?;
    if let Some(version) = file["kubesemScenarios"].as_u64().filter(|it| *it != u64::from(VERSION))
    {
        let cause =
            format!("this kubesem reads version {VERSION} of the format, and not {version}");
        return Err(Flaw::new("/kubesemScenarios", cause));
    }
    Level::File.inspect(&mut file)?;
    let file: ScenarioFile = serde_path_to_error::deserialize(&file).map_err(|it| explain(&it))?;
    ensure(!file.scenarios.is_empty(), "/scenarios", || "there is no scenario here".into())?;
    Ok(file)
}

impl Level {
    fn inspect(self, value: &mut Value) -> Result<(), Flaw> {
        let cause = || format!("{self} is a map, with keys such as `{}`", self.keys()[0]);
        let fields = value.as_object_mut().ok_or_else(|| Flaw::new("", cause()))?;
        for (key, field) in fields {
            let inspected = self.inspect_field(key, field);
            inspected.map_err(|flaw| flaw.under(&format!("/{}", escape(key))))?;
        }
        Ok(())
    }

    fn inspect_field(self, key: &str, field: &mut Value) -> Result<(), Flaw> {
        ensure(self.keys().contains(&key), "", || self.why_not(key))?;
        if field.is_null() && matches!((self, key), (Self::Step, "get" | "list" | "delete")) {
            *field = json!({});
        }
        ensure(!field.is_null(), "", || {
            format!("`{key}` has no value; is what follows it indented too little?")
        })?;
        let each = |level: Self, list: &mut Value| {
            let mut items = list.as_array_mut().into_iter().flatten().enumerate();
            items.try_for_each(|(at, it)| {
                level.inspect(it).map_err(|it| it.under(&format!("/{at}")))
            })
        };
        match (self, key) {
            (Self::File, "scenarios") => each(Self::Scenario, field),
            (Self::Scenario, "steps") => each(Self::Step, field),
            (Self::Scenario | Self::Step, "object") => Self::Object.inspect(field),
            (Self::Step, "expect") => Self::Expect.inspect(field),
            (Self::Step, "crd") => Self::Crd.inspect(field),
            (Self::Step, "get" | "list") => ensure(*field == json!({}), "", || {
                format!("`{key}` takes `{{}}`; options and `expect` go beside it, not inside")
            }),
            _ => Ok(()),
        }
    }

    fn why_not(self, key: &str) -> String {
        let homes = [Self::Step, Self::Expect, Self::Scenario, Self::Object, Self::File];
        if let Some(home) = homes.iter().find(|home| home.keys().contains(&key)) {
            return format!("`{key}` belongs in {home}, and not in {self}");
        }
        format!("{self} has no key `{key:.63}`; {}", did_you_mean(key, self.keys().iter().copied()))
    }

    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::File => keys_of::<ScenarioFile>(),
            Self::Scenario => keys_of::<Scenario>(),
            Self::Step => keys_of::<Step>(),
            Self::Expect => keys_of::<Expect>(),
            Self::Object => keys_of::<Object>(),
            Self::Crd => keys_of::<CrdChange>(),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::File => "a file of scenarios",
            Self::Scenario => "a scenario",
            Self::Step => "a step",
            Self::Expect => "`expect`",
            Self::Object => "`object`",
            Self::Crd => "`crd`",
        })
    }
}

pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed: String = typed.chars().take(63).collect();
    format!("did you mean `{}`?", nearest(&typed, known).unwrap_or_default())
}

/// The keys that a struct takes, which it names when it is given another.
fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    #[derive(Debug, thiserror::Error)]
    #[error("the keys")]
    struct Keys(&'static [&'static str]);

    impl de::Error for Keys {
        fn custom<M>(_: M) -> Self {
            Self(&[])
        }

        fn unknown_field(_: &str, keys: &'static [&'static str]) -> Self {
            Self(keys)
        }
    }

    let answer = T::deserialize(MapDeserializer::<_, Keys>::new([("", ())].into_iter()));
    answer.err().map_or(&[], |Keys(keys)| keys)
}

/// serde's message in the terms of YAML, and without the value, which may be a secret.
fn explain(error: &serde_path_to_error::Error<serde_json::Error>) -> Flaw {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("`([^`]*)`").expect("it is a literal"));
    let (mut at, mut key) = (String::new(), "");
    for segment in error.path() {
        at += &format!("/{}", escape(segment.to_string().trim_matches(['[', ']'])));
        if let Segment::Map { key: name } = segment {
            key = name;
        }
    }

    let message = error.inner().to_string();
    let (found, wanted) = message.rsplit_once(", expected ").unwrap_or((&message, ""));
    let quoted = |text| QUOTED.captures_iter(text).map(|it| it.extract::<1>().1[0]);
    let cause = match wanted {
        _ if found.starts_with("unknown variant") => {
            let typed = quoted(found).next().unwrap_or_default();
            format!("`{key}` cannot be `{typed:.63}`; {}", did_you_mean(typed, quoted(wanted)))
        }
        _ if found.starts_with("missing field") => found.replace("missing field", "this lacks"),
        _ if key == "within" => "`within` takes a time, such as `30s`".to_owned(),
        _ if !found.starts_with("invalid") => message.clone(),
        "a sequence" => format!("`{key:.63}` takes a list"),
        "a string" | "path string" => {
            format!("`{key:.63}` takes text; a number, `yes` or `no` needs quotes")
        }
        "u16" | "u32" => format!("`{key}` takes a whole number, with no quotes"),
        "a boolean" => format!("`{key}` takes `true` or `false`"),
        "string or map" => format!("`{key}` takes a word"),
        _ => format!("`{key:.63}` takes a map"),
    };
    Flaw::new(at, cause)
}
