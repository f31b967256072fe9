//! The parser's events. It reads YAML 1.2 and kubectl reads 1.1, so text on which they would
//! disagree is refused here.

use serde_saphyr::granit_parser::{
    ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, StrInput, StructureStyle, options,
};

use super::{Refusal, line_at};

pub struct Events<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// How many brackets and braces are open.
    brackets: usize,
    /// Where the last event starts.
    pub line: usize,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str) -> Result<Self, Refusal> {
        ensure_plain_characters(text)?;
        let options = options! { emit_comments: false, emit_anchor_events: true };
        let parser = Parser::new_from_str_with_options(text, options);
        Ok(Self { text, parser, brackets: 0, line: 1 })
    }

    pub fn next(&mut self) -> Result<Event<'a>, Refusal> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|error| explain(&error))?;
            self.line = span.start.line();
            if let Some(cause) = self.disagreement(&event, span) {
                return Err(Refusal::new(self.line, cause));
            }
            match event {
                Event::Anchor(..) => continue,
                Event::SequenceStart(style, ..) | Event::MappingStart(style, ..)
                    if style == StructureStyle::Flow || self.brackets > 0 =>
                {
                    self.brackets += 1;
                }
                Event::SequenceEnd | Event::MappingEnd if self.brackets > 0 => self.brackets -= 1,
                _ => {}
            }
            return Ok(event);
        }
        Ok(Event::StreamEnd)
    }

    fn disagreement(&self, event: &Event<'_>, span: Span) -> Option<&'static str> {
        match event {
            Event::Anchor(_, name) => name
                .contains(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '-' | '_'))
                .then_some("kubectl allows only letters, digits, `-` and `_` in an anchor's name"),
            Event::Scalar(text, ScalarStyle::Plain, ..) if self.brackets > 0 => {
                let rest = self.text.get(span.end.byte_offset()?..)?.trim_start();
                let ends_in_colon = [":,", ":]", ":}"].iter().any(|end| rest.starts_with(end));
                (ends_in_colon || text.starts_with(':') || text.contains('?')).then_some(
                    "in brackets, text needs quotes if it has a `?`, or starts or ends with `:`",
                )
            }
            _ => None,
        }
    }
}

fn ensure_plain_characters(text: &str) -> Result<(), Refusal> {
    for (offset, character) in text.char_indices() {
        let cause = match character {
            ' '..='~' | '\t' | '\r' | '\n' => continue,
            '\0' => "there is a zero byte here; save the file as UTF-8",
            '\u{85}' | '\u{2028}' | '\u{2029}' => {
                "kubectl takes U+0085, U+2028 and U+2029 for line breaks; remove or escape this one"
            }
            '\u{feff}' if text[..offset].ends_with('\n') => {
                "kubectl takes the byte-order mark here for part of a key; remove it"
            }
            _ if character.is_control() => "there is a control character here; remove or escape it",
            _ => continue,
        };
        return Err(Refusal::new(line_at(text, offset), cause));
    }
    Ok(())
}

fn explain(error: &ScanError) -> Refusal {
    let line = error.marker().line();
    match error.kind() {
        // The parser has a higher limit of its own, which it may reach while it looks ahead.
        ErrorKind::RecursionLimitExceeded => Refusal::too_deep(line),
        // Its own message quotes the character.
        ErrorKind::UnexpectedCharacter { .. } => {
            Refusal::new(line, "a value that starts with this character needs quotes")
        }
        _ => Refusal::new(line, error.info()),
    }
}
