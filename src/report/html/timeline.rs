//! Where each moment of a violation goes in its picture.
//!
//! Instants are spaced evenly, not to scale: it is their order that makes a violation, and a
//! millisecond would vanish beside a watch that is open for minutes.

use crate::model::stress::{Moment, Violation};

const WIDTH: usize = 960;
/// Room for who did it.
const LEFT: usize = 170;
const RIGHT: usize = WIDTH - 40;
const ROW: usize = 40;

pub struct Timeline<'a> {
    pub width: usize,
    pub height: usize,
    /// The place of each instant at which something starts or ends.
    pub ticks: Vec<usize>,
    pub bars: Vec<Bar<'a>>,
}

pub struct Bar<'a> {
    pub moment: &'a Moment,
    pub number: usize,
    pub from: usize,
    pub to: usize,
    pub y: usize,
}

impl<'a> Timeline<'a> {
    pub fn of(violation: &'a Violation) -> Self {
        let moments = &violation.moments;
        let mut instants: Vec<_> =
            moments.iter().flat_map(|it| [Some(it.start), it.end]).flatten().collect();
        instants.sort_unstable();
        instants.dedup();
        let place = |rank: usize| LEFT + (RIGHT - LEFT) * rank / instants.len();
        let x = |at| place(instants.partition_point(|earlier| *earlier < at));
        let bar = |(index, moment): (usize, &'a Moment)| Bar {
            moment,
            number: index + 1,
            from: x(moment.start),
            to: moment.end.map_or(RIGHT, x),
            y: ROW * index + ROW / 2,
        };
        Self {
            width: WIDTH,
            height: ROW * moments.len(),
            ticks: (0..instants.len()).map(place).collect(),
            bars: moments.iter().enumerate().map(bar).collect(),
        }
    }
}

impl Bar<'_> {
    /// As much of what happened as fits before the edge.
    pub fn caption(&self) -> String {
        const LETTER: usize = 7;
        console::truncate_str(&self.moment.what, (WIDTH - self.from) / LETTER, "…").into_owned()
    }
}
