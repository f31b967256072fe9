//! Unaggregated discovery has three levels: the groups, a group's versions, and a version's
//! resources.

use super::{find, items, legacy_entry, path_of_version, some_built_in};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(is_the_default_at_both_roots).documented(sources::DISCOVERY_API),
        check!(group_lists_its_versions).documented(sources::UNAGGREGATED_DISCOVERY),
        check!(resource_has_its_kind_and_scope).documented(sources::DISCOVERY_API).generic(),
        check!(subresources_have_their_own_kind_and_verbs).observed(),
        check!(built_in_short_names).documented(sources::SHORT_NAMES),
        check!(built_in_categories).documented(sources::CATEGORIES),
        check!(unknown_group_or_version_is_not_found).observed(),
        check!(version_endpoint_agrees_with_itself).observed(),
    ]
}

/// Without aggregation, `/api` and `/apis` each have a document, and the latter lists groups.
///
/// Upstream's at `/api` is an `APIVersions`, with the core group's versions.
async fn is_the_default_at_both_roots(cx: Context) -> Verdict {
    let core = cx.get_path("/api").await?.expect_body()?;
    unpromised(core.is(including(json!({"kind": "APIVersions", "versions": ["v1"]}))))?;

    let others = cx.get_path("/apis").await?.expect_body()?;
    unpromised(others.expect("/kind", "APIGroupList"))?;
    others.expect("/groups/*/name", including(some_built_in(&cx)?.group))
}

/// `/apis` lists a group's versions, and each has a document of its resources.
///
/// Upstream marks one as preferred, and gives the group a document too, with the same versions.
async fn group_lists_its_versions(cx: Context) -> Verdict {
    let is_served = async { cx.list(&HPAS).await?.status().is(200) };
    cx.set_up("see that the group is served", is_served).await?;

    let all = cx.get_path("/apis").await?.expect_body()?;
    let entry = all.derive("the group", |it| find(&it["groups"], "/name", &HPAS.group));
    entry.expect("/versions/*/version", including(&HPAS.version))?;
    unpromised(entry.expect("/versions", including(entry.at("/preferredVersion"))))?;

    let versions = entry.at("/versions");
    for version in items(&versions).filter_map(|it| it["groupVersion"].as_str()) {
        let document = cx.get_path(&format!("/apis/{version}")).await?.expect_body()?;
        if version == HPAS.api_version() {
            document.expect("/resources/*/name", including(&HPAS.plural))?;
        }
        unpromised(document.expect("/kind", "APIResourceList"))?;
        unpromised(document.expect("/groupVersion", version))?;
    }

    let group = cx.get_path(&format!("/apis/{}", HPAS.group)).await?;
    unpromised(group.status().is(200))?;
    unpromised(group.expect("/versions", versions))?;
    unpromised(group.expect("/preferredVersion", entry.at("/preferredVersion")))
}

/// The document of a version lists each resource that it serves, with its kind and its scope.
async fn resource_has_its_kind_and_scope(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let described = json!({"kind": kind.kind, "namespaced": kind.namespaced});

    cx.on_every_server(async |cx| {
        legacy_entry(&cx, &kind, &kind.plural).await?.is(including(&described))
    })
    .await
}

/// A subresource is listed under its parent's name. `/scale` has a kind of another group.
async fn subresources_have_their_own_kind_and_verbs(cx: Context) -> Verdict {
    let verbs = || any_order(["get", "patch", "update"]);

    let status = legacy_entry(&cx, &DEPLOYMENTS, "deployments/status").await?;
    status.expect("/kind", "Deployment")?;
    status.expect("/verbs", verbs())?;

    let scale = legacy_entry(&cx, &DEPLOYMENTS, "deployments/scale").await?;
    scale.is(including(json!({"group": "autoscaling", "version": "v1", "kind": "Scale"})))?;
    scale.expect("/verbs", verbs())?;

    cx.relies_on(&PODS)?;
    let core = cx.get_path("/api/v1").await?.expect_body()?;
    let of_pods = |it: &Value| -> Vec<String> {
        let names = items(&it["resources"]).filter_map(|it| it["name"].as_str());
        names.filter_map(|name| name.strip_prefix("pods/")).map(String::from).collect()
    };
    let of_pods = core.derive("the subresources of Pods", of_pods);
    cx.observe("pods", "Which subresources do Pods have?", of_pods.json());
    of_pods.is(including("status"))
}

/// Built-in resources list their short names, such as `sts` and `hpa`.
async fn built_in_short_names(cx: Context) -> Verdict {
    for (resource, short) in [(STATEFUL_SETS, "sts"), (HPAS, "hpa")] {
        legacy_entry(&cx, &resource, &resource.plural)
            .await?
            .expect("/shortNames", including(short))?;
    }
    Ok(())
}

/// The category `all` has the workloads and Services.
///
/// Upstream's has no other resource of their groups.
async fn built_in_categories(cx: Context) -> Verdict {
    let in_all = |document: &Value| -> Vec<Value> {
        let is_in_all = |it: &&Value| items(&it["categories"]).any(|category| category == "all");
        items(&document["resources"]).filter(is_in_all).map(|it| it["name"].clone()).collect()
    };
    for (resource, members) in [
        (PODS, &["pods", "replicationcontrollers", "services"][..]),
        (DEPLOYMENTS, &["daemonsets", "deployments", "replicasets", "statefulsets"]),
        (JOBS, &["cronjobs", "jobs"]),
    ] {
        cx.relies_on(&resource)?;
        let document = cx.get_path(&path_of_version(&resource)).await?.expect_body()?;
        let category = document.derive("the category `all`", in_all);
        for member in members {
            category.is(including(member))?;
        }
        unpromised(category.is(any_order(members)))?;
    }
    Ok(())
}

/// A group or a version that is not served has no document: 404, and not an empty list.
async fn unknown_group_or_version_is_not_found(cx: Context) -> Verdict {
    let served = some_built_in(&cx)?;
    cx.get_path(&format!("/apis/{}", cx.group())).await?.status().is(404)?;
    for resource in cx.unwaived([served.clone(), CONFIG_MAPS])? {
        cx.get_path(&path_of_version(&resource.at("v9"))).await?.status().is(404)?;
    }
    cx.get_path(&path_of_version(&served)).await?.status().is(200)
}

/// `/version` has a `gitVersion` that starts with its `major` and `minor`.
async fn version_endpoint_agrees_with_itself(cx: Context) -> Verdict {
    let version = cx.get_path("/version").await?.expect_body()?;
    let has_emulation = !version.at("/emulationMinor").is_null();
    cx.observe("emulation", "Can the emulated version be read from `/version`?", has_emulation);

    // Distributions add a plus.
    let minor = version.text("/minor").replace('+', "");
    version.expect("/gitVersion", including(format!("v{}.{minor}.", version.text("/major"))))
}
