//! The credentials of a kubeconfig's user. Where it has several, kubectl's choice is taken.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::section::Section;
use crate::wire::connection::{Credential, CredentialSource, Identity, Interaction, Plugin};

/// The extension of a cluster that is handed to a plugin.
const PLUGIN_EXTENSION: &str = "client.authentication.k8s.io/exec";

/// What is escaped of a key in the name of a header.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub fn credentials(
    user: &Section,
    cluster: &Section,
) -> Result<(Credential, Option<CredentialSource>)> {
    let (authorization, identity) = (authorization(user)?, identity(user)?);
    let source = match (user.path("tokenFile")?, user.section("exec")?) {
        (Some(path), _) => Some(CredentialSource::TokenFile(path)),
        (None, Some(exec)) if authorization.is_none() && identity.is_none() => {
            Some(CredentialSource::Plugin(Box::new(plugin(&exec, cluster)?)))
        }
        _ => None,
    };
    Ok((Credential { authorization, identity, expiry: None }, source))
}

fn authorization(user: &Section) -> Result<Option<HeaderValue>> {
    let inline = user.text("token")?.map(Credential::bearer);
    let in_file = user.path("tokenFile")?.map(|path| Credential::bearer_in(&path));
    let bearer = match (in_file, inline) {
        (Some(Ok(bearer)), _) => Some(bearer),
        (_, Some(inline)) => Some(inline.map_err(|error| user.fault("token", error))?),
        (Some(Err(error)), None) => return Err(user.fault("tokenFile", error)),
        (None, None) => None,
    };
    match (bearer, user.text("username")?) {
        (Some(_), Some(_)) => Err(user.fault("username", "it has a token too; leave one out")),
        (Some(bearer), None) => Ok(Some(bearer)),
        (None, Some(name)) => {
            Ok(Some(Credential::basic(name, user.text("password")?.unwrap_or_default())))
        }
        (None, None) => user.section("auth-provider")?.as_ref().map(id_token).transpose(),
    }
}

/// kubectl would renew it and write the new one into the kubeconfig, which kubesem leaves alone.
fn id_token(provider: &Section) -> Result<HeaderValue> {
    if provider.required("name")? != "oidc" {
        return Err(provider.fault("name", "kubectl has only `oidc`; use an `exec` plugin"));
    }
    let config = provider.section("config")?;
    let config = config.ok_or_else(|| provider.fault("config", "it is missing"))?;
    Credential::bearer(config.required("id-token")?).map_err(|it| config.fault("id-token", it))
}

fn identity(user: &Section) -> Result<Option<Identity>> {
    let Some(certificate) = user.pem("client-certificate")? else { return Ok(None) };
    let key = user.pem("client-key")?;
    let key = key.ok_or_else(|| user.fault("client-key", "the client certificate needs one"))?;
    let identity = Identity::from_pem(&certificate, &key);
    identity.map(Some).map_err(|error| user.fault("client-certificate` and `client-key", error))
}

fn plugin(exec: &Section, cluster: &Section) -> Result<Plugin> {
    let command = exec.required("command")?;
    let beside_the_kubeconfig = exec.path("command")?.filter(|_| command.contains('/'));
    let variable = |(name, entry): (&str, &Value)| match &entry["value"] {
        Value::Null => Ok((name.to_owned(), String::new())),
        Value::String(value) => Ok((name.to_owned(), value.clone())),
        _ => Err(exec.fault("env", format!("expected text for {name}; put it in quotes"))),
    };
    let interaction =
        exec.text("interactiveMode")?.map_or(Ok(Interaction::IfAvailable), str::parse);
    Ok(Plugin {
        program: beside_the_kubeconfig.unwrap_or_else(|| command.into()),
        arguments: exec.texts("args")?,
        environment: exec.named("env")?.into_iter().map(variable).collect::<Result<_>>()?,
        api_version: exec.required("apiVersion")?.to_owned(),
        interaction: interaction
            .map_err(|_| exec.fault("interactiveMode", "expected Never, IfAvailable or Always"))?,
        install_hint: exec.text("installHint")?.map(String::from),
        cluster: exec.flag("provideClusterInfo")?.then(|| cluster_info(cluster)).transpose()?,
    })
}

fn cluster_info(cluster: &Section) -> Result<Value> {
    let authority = cluster.pem("certificate-authority")?.map(|pem| BASE64_STANDARD.encode(pem));
    let extension = cluster.named("extensions")?.into_iter().find(|it| it.0 == PLUGIN_EXTENSION);
    let config = extension.map(|(_, entry)| &entry["extension"]);
    let mut info =
        vec![("certificate-authority-data", json!(authority)), ("config", json!(config))];
    for field in ["server", "tls-server-name", "proxy-url"] {
        info.push((field, json!(cluster.text(field)?)));
    }
    for field in ["insecure-skip-tls-verify", "disable-compression"] {
        info.push((field, json!(cluster.flag(field)?.then_some(true))));
    }
    Ok(info.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

/// The headers for `as` and the fields that go with it.
pub fn impersonation(user: &Section) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    let mut add = |field: &str, name: &str, value: &str| {
        let header = HeaderName::try_from(format!("impersonate-{name}")).ok();
        let header = header.zip(HeaderValue::try_from(value).ok());
        let added = header.and_then(|(name, value)| headers.try_append(name, value).ok());
        added.map(drop).ok_or_else(|| user.fault(field, "it cannot be sent in a header"))
    };
    for (field, name) in [("as", "user"), ("as-uid", "uid")] {
        user.text(field)?.map_or(Ok(()), |value| add(field, name, value))?;
    }
    for group in user.texts("as-groups")? {
        add("as-groups", "group", &group)?;
    }
    let extra: BTreeMap<&str, Vec<&str>> = user.get("as-user-extra", "a map of lists of text")?;
    for (key, values) in extra {
        let name = format!("extra-{}", utf8_percent_encode(key, ESCAPED));
        values.into_iter().try_for_each(|value| add("as-user-extra", &name, value))?;
    }
    if !headers.is_empty() && user.text("as")?.is_none() {
        return Err(user.fault("as", "it is missing, and the other `as-` fields need it"));
    }
    Ok(headers)
}
