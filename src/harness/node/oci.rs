//! An OCI image layout in a tar file, with every digest worked out afresh from the bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::path::Path;

use anyhow::{Context as _, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

const BLOBS: &str = "blobs/sha256/";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// The files of an archive, by path.
#[derive(Clone, Serialize, Deserialize)]
pub struct Archive(BTreeMap<String, Vec<u8>>);

impl Archive {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in tar::Archive::new(File::open(path)?).entries()? {
            let (mut entry, mut bytes) = (entry?, Vec::new());
            if entry.header().entry_type().is_file() {
                entry.read_to_end(&mut bytes)?;
                let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
                files.insert(path, bytes);
            }
        }
        Ok(Self(files))
    }

    pub fn to_tar(&self) -> Result<Vec<u8>> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, bytes) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            tar.append_data(&mut header, path, &bytes[..])?;
        }
        Ok(tar.into_inner()?)
    }

    /// What the archive says of itself, beside what its bytes say. Whatever is missing is `null`.
    ///
    /// - `layout`, `manifest` and `config` are those documents.
    /// - `blobs` has the `name` and the computed `digest` of each.
    /// - `layers` has the computed `digest`, `size`, `diffId`, `compressed` and `files` of each.
    /// - `identities` has the computed digests of the index, the manifests and the config.
    pub fn describe(&self) -> Value {
        let blobs = self.0.iter().filter_map(|(path, bytes)| {
            Some(json!({"name": format!("sha256:{}", path.strip_prefix(BLOBS)?), "digest": digest(bytes)}))
        });
        let trail = self.trail();
        let manifest = parse(trail.last().copied());
        let config = self.blob(&manifest["config"]);
        let layers = manifest["layers"].as_array().into_iter().flatten();
        json!({
            "layout": parse(self.file("oci-layout")),
            "blobs": blobs.collect::<Value>(),
            "layers": layers.map(|layer| self.blob(layer).map(describe_layer)).collect::<Vec<_>>(),
            "identities": trail.into_iter().chain(config).map(digest).collect::<Value>(),
            "config": parse(config),
            "manifest": manifest,
        })
    }

    /// A layout of just the image, with its plain layers compressed. Its config is untouched.
    pub fn with_gzipped_layers(&self) -> Result<Self> {
        let mut copy = Self(BTreeMap::new());
        let mut manifest = parse(self.trail().last().copied());
        copy.add(self.blob(&manifest["config"]).context("the image has no config")?.to_vec());
        for layer in manifest["layers"].as_array_mut().context("the image has no layers")? {
            let plain = plain_tar(self.blob(layer).context("a layer is missing")?)
                .context("a layer is cut")?;
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&plain)?;
            *layer = copy.add(encoder.finish()?);
            layer["mediaType"] = json!("application/vnd.oci.image.layer.v1.tar+gzip");
        }

        let mut entry = copy.add(manifest.to_string().into_bytes());
        entry["mediaType"] = json!("application/vnd.oci.image.manifest.v1+json");
        // They hold the image's name.
        entry["annotations"] =
            parse(self.file("index.json"))["manifests"][0]["annotations"].clone();
        let index = json!({"schemaVersion": 2, "manifests": [entry]});
        for (path, document) in
            [("index.json", index), ("oci-layout", parse(self.file("oci-layout")))]
        {
            copy.0.insert(path.to_owned(), document.to_string().into_bytes());
        }
        Ok(copy)
    }

    /// The documents from `index.json`, through any nested index, to the first manifest.
    fn trail(&self) -> Vec<&[u8]> {
        let next = |document: &&[u8]| self.blob(&parse(Some(document))["manifests"][0]);
        // Blobs with false names could form a loop.
        std::iter::successors(self.file("index.json"), next).take(4).collect()
    }

    fn file(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    fn blob(&self, descriptor: &Value) -> Option<&[u8]> {
        self.file(&descriptor["digest"].as_str()?.replace("sha256:", BLOBS))
    }

    /// Adds a blob, and returns its descriptor.
    fn add(&mut self, bytes: Vec<u8>) -> Value {
        let descriptor = json!({"digest": digest(&bytes), "size": bytes.len()});
        self.0.insert(digest(&bytes).replace("sha256:", BLOBS), bytes);
        descriptor
    }
}

fn describe_layer(stored: &[u8]) -> Value {
    let plain = plain_tar(stored);
    let files = plain.as_deref().and_then(|plain| {
        let mut tar = tar::Archive::new(plain);
        let files =
            tar.entries().ok()?.flatten().filter(|entry| entry.header().entry_type().is_file());
        files
            .map(|entry| Some(entry.path().ok()?.to_string_lossy().into_owned()))
            .collect::<Option<Vec<_>>>()
    });
    json!({
        "digest": digest(stored),
        "size": stored.len(),
        "compressed": stored.starts_with(GZIP_MAGIC),
        "diffId": plain.as_deref().map(digest),
        "files": files,
    })
}

fn plain_tar(stored: &[u8]) -> Option<Vec<u8>> {
    if !stored.starts_with(GZIP_MAGIC) {
        return Some(stored.to_vec());
    }
    let mut plain = Vec::new();
    GzDecoder::new(stored).read_to_end(&mut plain).ok().map(|_| plain)
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn parse(document: Option<&[u8]>) -> Value {
    document.and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_come_from_the_bytes_and_not_from_the_names() {
        let empty = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        let archive = Archive(BTreeMap::from([(format!("{BLOBS}false"), Vec::new())]));

        let description = archive.describe();

        assert_eq!(description["blobs"], json!([{"name": "sha256:false", "digest": empty}]));
        assert_eq!(description["manifest"], Value::Null);
    }
}
