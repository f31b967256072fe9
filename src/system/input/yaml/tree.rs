//! From the parser's events to a value.
//!
//! serde's view of YAML will not do. It cannot tell `<<` from `"<<"`, and it has given each scalar
//! a type already, by other rules than kubectl's.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, ScalarStyle};

use super::events::Events;
use super::{Document, Refusal, SizeBudget, Weight, scalar};

/// Builds the documents of a text, one by one.
pub struct Builder<'a> {
    events: Events<'a>,
    budget: &'a mut SizeBudget,
    anchors: HashMap<usize, Value>,
}

impl<'a> Builder<'a> {
    pub fn new(text: &'a str, budget: &'a mut SizeBudget) -> Result<Self, Refusal> {
        // Even a text with nothing in it takes time.
        budget.spend(Weight { values: 1, ..Weight::default() }, 0, 1)?;
        Ok(Self { events: Events::new(text)?, budget, anchors: HashMap::new() })
    }

    pub fn next_document(&mut self) -> Result<Option<Document>, Refusal> {
        loop {
            match self.events.next()? {
                Event::StreamEnd => return Ok(None),
                event if event.is_node() => {
                    let line = self.events.line;
                    return Ok(Some(Document { line, value: self.value(event, 0)? }));
                }
                _ => {}
            }
        }
    }

    /// The value that starts with `event`, inside `depth` maps and lists.
    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, Refusal> {
        let value = self.node(event, depth)?;
        self.spend(Weight { values: 1, ..Weight::default() }, depth)?;
        Ok(value)
    }

    /// A value or a key.
    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Value, Refusal> {
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar(text, style, _, tag) => {
                self.spend(Weight { bytes: text.len(), ..Weight::default() }, depth)?;
                scalar::value(&text, style, tag.as_deref()).map_err(|cause| self.fault(cause))?
            }
            Event::SequenceStart(..) => self.list(depth + 1)?,
            Event::MappingStart(..) => self.map(depth + 1)?,
            Event::Alias(anchor) => {
                let weight = self.anchors.get(&anchor).map(Weight::of);
                let weight = weight.ok_or_else(|| self.fault("this alias is inside its anchor"))?;
                self.spend(weight, depth)?;
                self.anchors[&anchor].clone()
            }
            _ => return Err(self.fault("a value is missing here")),
        };
        if let Some(anchor) = anchor {
            self.spend(Weight::of(&value), depth)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn list(&mut self, depth: usize) -> Result<Value, Refusal> {
        self.spend(Weight::default(), depth)?;
        let mut items = Vec::new();
        loop {
            match self.events.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    /// What comes later wins, be it a key or a merge.
    fn map(&mut self, depth: usize) -> Result<Value, Refusal> {
        self.spend(Weight::default(), depth)?;
        let mut fields = Map::new();
        loop {
            let event = self.events.next()?;
            if event == Event::MappingEnd {
                return Ok(fields.into());
            }
            let (line, is_merge) = (self.events.line, is_merge(&event));
            let key = if is_merge { None } else { Some(self.node(event, depth)?) };
            let key =
                key.map(scalar::key).transpose().map_err(|cause| Refusal::new(line, cause))?;
            let event = self.events.next()?;
            let value = self.value(event, depth)?;
            match key {
                Some(key) => _ = fields.insert(key, value),
                None => merge(&mut fields, value).map_err(|cause| Refusal::new(line, cause))?,
            }
        }
    }

    fn spend(&mut self, weight: Weight, depth: usize) -> Result<(), Refusal> {
        self.budget.spend(weight, depth, self.events.line)
    }

    fn fault(&self, cause: &str) -> Refusal {
        Refusal::new(self.events.line, cause)
    }
}

fn is_merge(key: &Event<'_>) -> bool {
    matches!(key, Event::Scalar(text, style, _, tag) if text == "<<" && match tag {
        None => *style == ScalarStyle::Plain,
        Some(tag) => scalar::standard_name(tag).as_deref() == Some("merge"),
    })
}

/// Of a list of maps, the first wins.
fn merge(fields: &mut Map<String, Value>, source: Value) -> Result<(), &'static str> {
    let sources = match source {
        Value::Array(sources) => sources,
        source => vec![source],
    };
    for source in sources.into_iter().rev() {
        let Value::Object(source) = source else {
            return Err("`<<` takes a map or a list of maps");
        };
        fields.extend(source);
    }
    Ok(())
}
