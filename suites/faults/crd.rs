use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    [of_validation(), of_stored_values(), of_the_rest()].concat()
}

/// A server that reads each part of a schema as `misread` rewrites it.
fn misreading(name: &str, summary: &'static str, misread: fn(&mut Value)) -> Fault {
    fault(name, summary)
        .on(&[Create])
        .of("customresourcedefinitions")
        .request(move |request| for_each_object(&mut request.body["spec"], &misread))
}

/// Inner ones first, so that what `change` adds is left alone.
fn for_each_object(value: &mut Value, change: &impl Fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_object(item, change)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| for_each_object(field, change));
            change(value);
        }
        _ => {}
    }
}

fn of_validation() -> Vec<Fault> {
    vec![
        misreading("zero-bounds-are-unset", "A `minimum` of 0 is taken for none.", |schema| {
            if schema["minimum"] == 0 {
                remove(schema, "/minimum");
            }
        })
        .tried_on(&["crd::keywords::bound-of-zero", "crd::validation::minimum"]),
        misreading("length-is-in-bytes", "`maxLength` counts bytes.", |schema| {
            if let Some(length) = schema["maxLength"].as_u64() {
                let rule = format!("size(bytes(self)) <= {length}");
                schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
            }
        })
        .tried_on(&["crd::keywords::length-counts-characters"]),
        misreading("patterns-are-anchored", "A `pattern` must match the whole string.", |schema| {
            if let Some(pattern) = schema["pattern"].as_str() {
                schema["pattern"] = json!(format!("^(?:{pattern})$"));
            }
        })
        .tried_on(&["crd::keywords::pattern-is-not-anchored"]),
        misreading("one-of-is-any-of", "A value may meet several branches of `oneOf`.", |schema| {
            if let Some(branches) = schema.get("oneOf").cloned() {
                remove(schema, "/oneOf");
                schema["anyOf"] = branches;
            }
        })
        .tried_on(&["crd::keywords::one-of"]),
        misreading(
            "any-uuid-will-do",
            "The format `uuid4` admits a UUID of any version.",
            |schema| {
                if schema["format"] == "uuid4" {
                    schema["format"] = json!("uuid");
                }
            },
        )
        .tried_on(&["crd::formats::uuid4"]),
        misreading("only-the-first-key-counts", "A list's second key is ignored.", |schema| {
            if let Some(Value::Array(keys)) = schema.get_mut("x-kubernetes-list-map-keys") {
                keys.truncate(1);
            }
        })
        .tried_on(&["crd::types::map-list-key-may-be-compound"]),
        misreading("only-the-first-rule-runs", "A field's second CEL rule is ignored.", |schema| {
            if let Some(Value::Array(rules)) = schema.get_mut("x-kubernetes-validations") {
                rules.truncate(1);
            }
        })
        .tried_on(&["crd::rules::all-must-hold"]),
        misreading(
            "transition-rules-always-hold",
            "A rule that names `oldSelf` is not run.",
            |rule| {
                if rule["rule"].as_str().is_some_and(|text| text.contains("oldSelf")) {
                    *rule = json!({"rule": "true"});
                }
            },
        )
        .tried_on(&["crd::transitions"]),
        misreading("field-path-is-ignored", "A rule's cause stays at the rule.", |rule| {
            remove(rule, "/fieldPath");
        })
        .tried_on(&["crd::rule-errors::field-path"]),
        fault(
            "refused-object-is-stored",
            "An invalid create is refused, and leaves an empty object.",
        )
        .on(&[Create])
        .of_custom_resources()
        .handles(|mut request, server| async move {
            let reply = server.send(request.clone()).await?;
            if reply.status == 422 {
                server.fire();
                remove(&mut request.body, "/spec");
                server.send(request).await?;
            }
            Ok(reply)
        })
        .tried_on(&["crd::keywords::max-items", "crd::validation::enum"]),
    ]
}

fn of_stored_values() -> Vec<Fault> {
    vec![
        misreading("array-items-are-not-pruned", "An item keeps its unknown fields.", |schema| {
            if schema["items"]["type"] == "object" {
                schema["items"]["x-kubernetes-preserve-unknown-fields"] = json!(true);
            }
        })
        .tried_on(&["crd::pruning::reaches-array-items"]),
        misreading("nullable-is-ignored", "A nullable `null` is defaulted.", |schema| {
            remove(schema, "/nullable");
        })
        .tried_on(&["crd::defaults::spare-a-nullable-null"]),
        fault("false-is-taken-for-absent", "A field that is false gets its default.")
            .on(&[Create])
            .of_custom_resources()
            .request(|request| {
                for_each_object(&mut request.body, &|object| {
                    if let Value::Object(fields) = object {
                        fields.retain(|_, value| *value != false);
                    }
                });
            })
            .tried_on(&["crd::defaults::spare-empty-values"]),
        fault("lists-round-large-integers", "A listed integer has been through a double.")
            .on(&[List])
            .of_custom_resources()
            .reply(|reply, _| {
                for_each_object(&mut reply.body, &|object| {
                    for value in object.as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
                        if let Some(integer) = value.as_i64() {
                            *value = json!(integer as f64 as i64);
                        }
                    }
                });
            })
            .tried_on(&["crd::types::integer", "crd::types::integer-keeps-64-bits"]),
    ]
}

fn of_the_rest() -> Vec<Fault> {
    vec![
        fault("scale-is-unconditional", "An update of `/scale` ignores its version.")
            .on(&[Update])
            .at("scale")
            .drops("/metadata/resourceVersion")
            .tried_on(&["crd::scale::stale-update-conflicts"]),
        fault("watch-ignores-selectable-fields", "Only lists filter by a declared field.")
            .on(&[Watch])
            .of_custom_resources()
            .ignores("fieldSelector")
            .tried_on(&["crd::selectors::watch-follows-an-object-in-and-out"]),
        fault("dry-run-skips-the-schema", "A dry run of a CRD does not judge its schema.")
            .of("customresourcedefinitions")
            .when(|request| request.parameter("dryRun").is_some())
            .request(|request| {
                set(
                    &mut request.body,
                    "/spec/versions/0/schema",
                    json!({"openAPIV3Schema": {"type": "object"}}),
                );
            })
            .tried_on(&["crd::structural::field-needs-a-type", "crd::cost::estimates-add-up"]),
        misreading(
            "list-kind-is-derived",
            "A list's kind ignores the CRD's `listKind`.",
            |names| {
                remove(names, "/listKind");
            },
        )
        .tried_on(&["crd::names::list-kind-can-be-chosen"]),
    ]
}
