//! Building an image with the engine, saving it, and loading it into the cluster.

use std::ops::Deref;

use anyhow::Context as _;
use tempfile::TempDir;

use super::oci::Archive;
use crate::harness::{Context, Seen, Verdict};
use crate::model::{Action, CHECK_LABEL, RUN_LABEL};
use crate::system::engine::Engine;
use crate::system::{files, process};

/// A saved image. It dereferences to what [`Archive::describe`] found in it.
pub struct Image {
    /// The name that a Pod knows it by.
    pub name: String,
    archive: Archive,
    description: Seen,
}

impl Deref for Image {
    type Target = Seen;

    fn deref(&self) -> &Seen {
        &self.description
    }
}

impl Context {
    /// Builds an image from `instructions` and `files`, and saves it.
    ///
    /// In the instructions, `$LABEL` stands for a label that marks the image as this check's.
    pub async fn build_and_save(
        &self,
        instructions: &[&str],
        files: &[(&str, &str)],
    ) -> Verdict<Image> {
        let name = format!("kubesem.test/{}:1", self.scope.prefix);
        let detail = Some(serde_json::json!(instructions));
        self.journal.record(Action::SetUp { what: "build an image".to_owned(), detail });

        let build = || "an image".to_owned();
        let archive = self.journal.tape.take(build, self.build(&name, instructions, files)).await?;
        self.describe("docker save", name, archive).await
    }

    async fn build(
        &self,
        name: &str,
        instructions: &[&str],
        files: &[(&str, &str)],
    ) -> anyhow::Result<Archive> {
        let engine = self.node_access()?.cluster.engine;
        let context = self.temporary_folder()?;
        let label = format!("{RUN_LABEL}={} {CHECK_LABEL}={}", self.scope.run, self.scope.prefix);
        let recipe = instructions.join("\n").replace("$LABEL", &label);
        for (file, content) in files.iter().chain(&[("Dockerfile", &*recipe)]) {
            files::write(&context.path().join(file), content)?;
        }
        let mut build = engine.command(&["build", "--quiet", "--no-cache", "--tag", name]);
        build.arg(context.path());
        self.cleanup
            .add_command(format!("image {name}"), engine.command(&["rmi", "--force", name]));
        process::stdout(build).await?;

        let tar = context.path().join("image.tar");
        let mut save = engine.command(&["save", name]);
        save.args((engine == Engine::Podman).then_some("--format=oci-archive"))
            .arg("--output")
            .arg(&tar);
        process::stdout(save).await?;
        Archive::read(&tar).context("cannot read the saved image")
    }

    /// The same image with each layer compressed, as a registry would hold it.
    pub async fn compress_layers(&self, image: &Image) -> Verdict<Image> {
        let archive = image.archive.with_gzipped_layers()?;
        self.describe("gzip # each layer", image.name.clone(), archive).await
    }

    /// Set-up: gives an image to every node.
    pub async fn load(&self, image: &Image) -> Verdict {
        self.journal.record(Action::SetUp {
            what: "load the image into the nodes".to_owned(),
            detail: None,
        });
        Ok(self.journal.tape.take(|| "loading".to_owned(), self.load_into_nodes(image)).await?)
    }

    async fn load_into_nodes(&self, image: &Image) -> anyhow::Result<()> {
        let cluster = &self.node_access()?.cluster;
        let folder = self.temporary_folder()?;
        let tar = folder.path().join("image.tar");
        files::write(&tar, image.archive.to_tar()?)?;

        for node in cluster.nodes().await? {
            let forget = ["exec", &node, "ctr", "--namespace=k8s.io", "images", "rm", &image.name];
            self.cleanup.add_command(
                format!("image {} in {node}", image.name),
                cluster.engine.command(&forget),
            );
        }
        let mut load = cluster.kind(&["load", "image-archive"]);
        load.arg(tar);
        process::stdout(load).await?;
        Ok(())
    }

    async fn describe(&self, shown: &str, name: String, archive: Archive) -> Verdict<Image> {
        let description =
            self.find_out(shown, "the archive's", async { Ok(archive.describe()) }).await?;
        Ok(Image { name, archive, description })
    }

    fn temporary_folder(&self) -> anyhow::Result<TempDir> {
        TempDir::new_in(&self.target.workspace).context("cannot create a temporary folder")
    }
}
