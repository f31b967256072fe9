//! The built-in kinds that a rule may write, each with a sample that nothing acts on.

use crate::prelude::*;
use crate::storage::layouts;

/// Which kinds a check writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Harmless,
    /// Those whose objects the whole cluster would notice.
    Disruptive,
}

/// A rule as two checks: `rule@harmless` and `rule@disruptive`.
pub fn in_both(declare: impl Fn(Reach) -> Draft, source: Option<&'static str>) -> [Check; 2] {
    let based = |draft: Draft| match source {
        Some(source) => draft.documented(source),
        None => draft.observed(),
    };
    let disruptive = based(declare(Reach::Disruptive).on("disruptive")).disruptive();
    [based(declare(Reach::Harmless).on("harmless")), disruptive]
}

/// Tries `rule` on a sample of each kind within `reach` that the server lists, but for `left_out`.
///
/// Most rules leave out Namespaces, since each one costs the cluster a sweep of all its kinds.
pub async fn on_each_sample<F>(
    cx: &Context,
    reach: Reach,
    left_out: &[&str],
    rule: fn(Context, Manifest) -> F,
) -> Verdict
where
    F: Future<Output = Verdict> + Send + 'static,
{
    let mut layouts = layouts::all();
    layouts.retain(|it| it.disruptive == (reach == Reach::Disruptive));
    layouts.retain(|it| !left_out.contains(&&*it.resource.plural));
    let layout_of = |kind: &Resource| layouts.iter().find(|it| it.resource == *kind);
    let mut kinds = cx.listed_kinds(&["create"]).await?;
    kinds.retain(|kind| layout_of(kind).is_some());

    cx.on_each(kinds, |cx, kind| async move {
        let layout = layout_of(&kind).ok_or(Stop::NotApplicable("It has no sample."))?;
        let sample = (layout.sample)(&cx);
        if *kind == PODS {
            cx.allow_pods().await?;
        }
        // Controllers tie some kinds together by name, as they do Endpoints to a Service.
        let sample = if kind.namespaced { sample.renamed(&kind.plural) } else { sample };
        rule(cx, sample).await
    })
    .await
}
