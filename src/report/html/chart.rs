//! A stress test over time: latency, calls, faults and violations, one above the other.

use std::fmt::Write as _;

use askama::Template;
use indexmap::IndexSet;

use crate::model::stress::{Interval, Latency, Moment, Role, StressResults};
use crate::system::words::counted;

const WIDTH: f64 = 960.0;
const LEFT: f64 = 130.0;
const RIGHT: f64 = WIDTH - 24.0;

/// The top and the bottom of each panel.
const LATENCY: (f64, f64) = (16.0, 176.0);
const CALLS: (f64, f64) = (204.0, 274.0);

/// Each sort of fault has a lane below the panels. Any more are only shaded.
const MOST_LANES: usize = 10;
const LANE: f64 = 20.0;

#[derive(Template)]
#[template(path = "chart.html", config = "src/report/html/askama.toml")]
pub struct Chart<'a> {
    results: &'a StressResults,
    lanes: IndexSet<&'a str>,
    /// The powers of ten, in microseconds, between which the latencies lie.
    decades: (u32, u32),
    most_calls: usize,
}

/// The calls of one interval.
struct Column {
    x: f64,
    width: f64,
    /// The heights of its two parts.
    answered: f64,
    unknown: f64,
    caption: String,
}

struct Band<'a> {
    fault: &'a Moment,
    x: f64,
    width: f64,
    /// The middle of its lane.
    y: Option<f64>,
}

impl<'a> Chart<'a> {
    pub fn of(results: &'a StressResults) -> Self {
        let mut lanes = IndexSet::from_iter(results.faults.keys().map(String::as_str));
        lanes.truncate(MOST_LANES);
        let latencies = || results.intervals.iter().filter_map(|it| it.latency);
        let decade = |micros: Option<u64>| micros.unwrap_or(1000).max(1).ilog10();
        let lowest = decade(latencies().map(|it| it.median).min());
        let highest = decade(latencies().map(|it| it.p99).max()) + 1;
        let calls = results.intervals.iter().map(|it| it.answered + it.unknown);
        Self { results, lanes, decades: (lowest, highest), most_calls: calls.fold(1, usize::max) }
    }

    /// The middle of each lane, and its label.
    fn lanes(&self) -> impl Iterator<Item = (f64, String)> {
        let label = |name| console::truncate_str(name, 16, "…").into_owned();
        self.lanes.iter().enumerate().map(move |(at, name)| (lane(at), label(name)))
    }

    /// The middle of the last lane, which is that of the violations.
    fn last_lane(&self) -> f64 {
        lane(self.lanes.len())
    }

    fn bottom(&self) -> f64 {
        self.last_lane() + if self.results.violations > 0 { LANE / 2.0 } else { -LANE / 2.0 }
    }

    fn time_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let StressResults { intervals, interval_ms, .. } = self.results;
        let step = if intervals.len() > 100 { 20 } else { 10 };
        let seconds = |at: usize| at as f64 * *interval_ms as f64 / 1000.0;
        (0..=intervals.len())
            .step_by(step)
            .map(move |at| (self.x(at as f64), format!("{} s", seconds(at))))
    }

    fn latency_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let powers = (self.decades.0..=self.decades.1).map(|decade| 10_f64.powf(decade.into()));
        powers.map(|micros| (self.y(micros), duration(micros)))
    }

    fn medians(&self) -> String {
        self.path(|it| it.median)
    }

    fn p99s(&self) -> String {
        self.path(|it| it.p99)
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        let height = |calls: usize| (CALLS.1 - CALLS.0) * calls as f64 / self.most_calls as f64;
        // One lost call among hundreds should still show.
        let visible = move |calls: usize| if calls == 0 { 0.0 } else { height(calls).max(2.0) };
        self.results.intervals.iter().enumerate().map(move |(at, interval)| Column {
            x: self.x(at as f64),
            width: self.x(1.0) - LEFT,
            answered: height(interval.answered),
            unknown: visible(interval.unknown),
            caption: caption(interval),
        })
    }

    fn bands(&self) -> impl Iterator<Item = Band<'a>> {
        self.results.outages.iter().map(|fault| {
            let (x, end) = (self.at(fault.start), fault.end.map_or(RIGHT, |end| self.at(end)));
            let y = self.lanes.get_index_of(fault.what.as_str()).map(lane);
            Band { fault, x, width: (end - x).max(2.0), y }
        })
    }

    /// The place of each violation that the page shows, and the name of its guarantee.
    fn violations(&self) -> impl Iterator<Item = (f64, String)> {
        self.results.guarantees.iter().flat_map(move |guarantee| {
            let moments = guarantee.examples.iter().flat_map(|it| &it.moments);
            let culprits = moments.filter(|moment| moment.role == Role::Culprit);
            culprits.map(move |culprit| (self.at(culprit.start), guarantee.name.to_string()))
        })
    }

    /// A line that breaks off where nothing was answered.
    fn path(&self, pick: fn(Latency) -> u64) -> String {
        let (mut path, mut is_drawing) = (String::new(), false);
        for (at, interval) in self.results.intervals.iter().enumerate() {
            if let Some(latency) = interval.latency {
                let (x, y) = (self.x(at as f64 + 0.5), self.y(pick(latency) as f64));
                // `h0` leaves a dot, even if the line goes no further.
                _ = write!(path, "{}{x:.1} {y:.1}h0", if is_drawing { 'L' } else { 'M' });
            }
            is_drawing = interval.latency.is_some();
        }
        path
    }

    fn at(&self, micros: u64) -> f64 {
        self.x(micros as f64 / 1000.0 / self.results.interval_ms as f64)
    }

    fn x(&self, intervals: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * intervals / self.results.intervals.len() as f64
    }

    fn y(&self, micros: f64) -> f64 {
        let (lowest, highest) = (f64::from(self.decades.0), f64::from(self.decades.1));
        let share = (micros.max(1.0).log10() - lowest) / (highest - lowest);
        LATENCY.1 - (LATENCY.1 - LATENCY.0) * share
    }
}

fn lane(index: usize) -> f64 {
    CALLS.1 + LANE * (index + 1) as f64
}

fn caption(Interval { answered, unknown, latency }: &Interval) -> String {
    let times = latency.map(|Latency { median, p99, max }| {
        let [median, p99, max] = [median, p99, max].map(|micros| duration(micros as f64));
        format!("; median {median}, 99th percentile {p99}, longest {max}")
    });
    format!("{answered} answered, {unknown} unknown{}", times.unwrap_or_default())
}

fn duration(micros: f64) -> String {
    let (size, unit) = if micros < 1e6 { (1e3, "ms") } else { (1e6, "s") };
    format!("{} {unit}", (micros / size * 100.0).round() / 100.0)
}
