//! The fields of a kubeconfig. An error names its field, and quotes no value: any may be a secret.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Deserialize;
use serde_json::Value;

use crate::system::input::{self, Limit};

const PEM_LIMIT: Limit = Limit { of: "a certificate or a key", mebibytes: 16 };

/// A map in a kubeconfig. As in Go, a field that is null or empty is one that is absent.
pub struct Section<'a> {
    /// ``the user `me` ``.
    name: String,
    fields: &'a Value,
    /// What paths are relative to.
    folder: &'a Path,
}

impl<'a> Section<'a> {
    pub fn new(name: String, fields: &'a Value, folder: &'a Path) -> Result<Self> {
        match fields {
            Value::Object(_) | Value::Null => Ok(Self { name, fields, folder }),
            _ => Err(anyhow!("{name} is not a map")),
        }
    }

    pub fn fault(&self, field: &str, cause: impl Display) -> anyhow::Error {
        anyhow!("`{field}` of {}: {cause:#}", self.name)
    }

    pub fn get<T: Deserialize<'a> + Default>(&self, field: &str, expected: &str) -> Result<T> {
        let value = Option::deserialize(&self.fields[field]);
        let value = value.map_err(|_| self.fault(field, format!("expected {expected}")))?;
        Ok(value.unwrap_or_default())
    }

    pub fn text(&self, field: &str) -> Result<Option<&'a str>> {
        Ok(Some(self.get::<&str>(field, "text; put it in quotes")?).filter(|it| !it.is_empty()))
    }

    pub fn required(&self, field: &str) -> Result<&'a str> {
        self.text(field)?.ok_or_else(|| self.fault(field, "it is missing"))
    }

    pub fn flag(&self, field: &str) -> Result<bool> {
        self.get(field, "true or false")
    }

    pub fn texts(&self, field: &str) -> Result<Vec<String>> {
        let texts: Vec<Option<String>> = self.get(field, "a list of text; put each in quotes")?;
        Ok(texts.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub fn path(&self, field: &str) -> Result<Option<PathBuf>> {
        Ok(self.text(field)?.map(|path| self.folder.join(path).components().collect()))
    }

    /// What `<field>-data` has in base64, or else the file that `field` names.
    pub fn pem(&self, field: &str) -> Result<Option<String>> {
        let inline = format!("{field}-data");
        if let Some(data) = self.text(&inline)? {
            let bytes = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
            let bytes = bytes.map_err(|_| self.fault(&inline, "expected base64"))?;
            if !bytes.is_empty() {
                return Ok(Some(String::from_utf8_lossy(&bytes).into_owned()));
            }
        }
        let text = self.path(field)?.map(|path| input::text(&path, PEM_LIMIT)).transpose();
        text.map_err(|error| self.fault(field, error))
    }

    pub fn section(&self, field: &str) -> Result<Option<Self>> {
        let fields = Some(&self.fields[field]).filter(|fields| !fields.is_null());
        let name = format!("`{field}` of {}", self.name);
        fields.map(|fields| Self::new(name, fields, self.folder)).transpose()
    }

    /// The entries of a list, each with its `name`.
    pub fn named(&self, field: &str) -> Result<Vec<(&'a str, &'a Value)>> {
        let named = |entry: &'a Value| (entry["name"].as_str().unwrap_or_default(), entry);
        match &self.fields[field] {
            Value::Null => Ok(Vec::new()),
            Value::Array(entries) => Ok(entries.iter().map(named).collect()),
            _ => Err(self.fault(field, "expected a list")),
        }
    }

    /// The `cluster`, `context` or `user` that has this name. Whatever the others hold is no matter.
    pub fn entry(&self, sort: &str, name: &str) -> Result<Option<Self>> {
        let list = format!("{sort}s");
        let mut found = self.named(&list)?.into_iter().filter(|(its, _)| *its == name);
        match (found.next(), found.next()) {
            (Some(_), Some(_)) => Err(anyhow!("it has two {list} named `{name}`")),
            (Some((_, entry)), None) => {
                Self::new(format!("the {sort} `{name}`"), &entry[sort], self.folder).map(Some)
            }
            (None, _) => Ok(None),
        }
    }
}
