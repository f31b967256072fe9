//! Keeps `docs/results.schema.json` in step with the types that it describes.

use std::borrow::Cow;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::model::pattern::Relation;
use crate::model::{Basis, Capability, CheckId, Results, Scope};

/// Describes types of other modules. Lists of names that later releases will add to stay open.
macro_rules! describe {
    ($($name:ident => $schema:tt)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }
            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

describe! {
    Basis => {"description": "Whether anything promises the rule.", "enum": ["documented", "observed"]}
    Capability => {"description": "Something that a target has or does, such as `etcd`.", "type": "string"}
    CheckId => {"description": "`suite::topic::rule`, where the topic is optional.", "type": "string"}
    Relation => {"description": "How `actual` must relate to `expected`, such as `is`.", "type": "string"}
    Scope => {"type": "object", "required": ["run", "namespace", "group"]}
}

#[test]
fn the_published_schema_is_current() {
    let schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<Results>();
    assert_is_published("results.schema.json", &schema);
}

pub fn assert_is_published(name: &str, schema: &Schema) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    let current = serde_json::to_string_pretty(schema).expect("it is JSON") + "\n";
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &current).expect("docs/ can be written");
    }
    let is_current = fs::read_to_string(path).is_ok_and(|published| published == current);
    assert!(is_current, "run `UPDATE_SCHEMA=1 cargo test --lib schema`");
}
