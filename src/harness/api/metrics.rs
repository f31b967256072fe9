//! Single series from the server's `/metrics`.

use crate::harness::{Context, Seen, Verdict};

/// The metrics at one moment.
pub struct MetricsPage(Seen);

impl Context {
    pub async fn metrics(&self) -> Verdict<MetricsPage> {
        self.get_path("/metrics").await?.expect_body().map(MetricsPage)
    }
}

impl MetricsPage {
    /// The declared `type` of a metric, and the `values` of its series that have these labels.
    pub fn find(&self, name: &str, labels: &[(&str, &str)]) -> Seen {
        self.0.derive(name, |page| find(page.as_str().unwrap_or_default(), name, labels))
    }
}

#[derive(Debug, PartialEq, serde::Serialize)]
struct Metric {
    r#type: Option<String>,
    values: Vec<String>,
}

fn find(page: &str, name: &str, labels: &[(&str, &str)]) -> Metric {
    let declaration = format!("# TYPE {name} ");
    let wanted: Vec<_> =
        labels.iter().map(|(label, value)| format!("{label}=\"{value}\"")).collect();
    let value_of = |line: &str| {
        let (labels, value) = line.strip_prefix(name)?.strip_prefix('{')?.rsplit_once("} ")?;
        let is_wanted = wanted.iter().all(|wanted| labels.split(',').any(|label| label == wanted));
        is_wanted.then(|| value.to_owned())
    };
    Metric {
        r#type: page.lines().find_map(|line| Some(line.strip_prefix(&declaration)?.to_owned())),
        values: page.lines().filter_map(value_of).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_series_by_whole_name_and_whole_labels() {
        let page = "# TYPE asked gauge\n\
                    asked{group=\"a\",resource=\"w\"} 1\n\
                    asked{group=\"a\",subresource=\"w\"} 2\n\
                    asked_total{group=\"a\",resource=\"w\"} 3\n";
        let found = find(page, "asked", &[("group", "a"), ("resource", "w")]);
        assert_eq!(found, Metric { r#type: Some("gauge".into()), values: vec!["1".into()] });
    }
}
