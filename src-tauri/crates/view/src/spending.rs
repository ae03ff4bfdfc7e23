//! The tokens and the estimated cost of one request or of many. A sum that leaves a request out says so.

use blockstop_recording::cost::Cost;
use blockstop_recording::units::tokens;
use blockstop_wire::event::Usage;
use blockstop_wire::words::count;
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default)]
pub struct Spending {
    pub requests: usize,
    /// How many of them reported their tokens, and how many of those have a price.
    pub counted: usize,
    pub priced: usize,
    /// With those that were read from the cache or written to it.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
    pub cost: Cost,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct SpendingView {
    /// Such as `21.3k in (20.9k from cache) · 61 out`.
    pub tokens: String,
    /// Such as `≈ $0.25`, or `≈ $0.25 for 6 of 8 requests`.
    pub cost: Option<String>,
    /// The exact counts, and what they leave out.
    pub detail: String,
}

impl Spending {
    pub fn of(requests: impl IntoIterator<Item = (Usage, Option<Cost>)>) -> Self {
        let mut spending = Self::default();
        requests.into_iter().for_each(|(usage, cost)| spending.add(usage, cost));
        spending
    }

    pub fn add(&mut self, usage: Usage, cost: Option<Cost>) {
        self.requests += 1;
        self.counted += usize::from(usage.total_input().or(usage.output).is_some());
        self.priced += usize::from(cost.is_some());
        self.input = self.input.saturating_add(usage.total_input().unwrap_or(0));
        self.cache_read = self.cache_read.saturating_add(usage.cache_read.unwrap_or(0));
        self.cache_write = self.cache_write.saturating_add(usage.cache_write.unwrap_or(0));
        self.output = self.output.saturating_add(usage.output.unwrap_or(0));
        self.cost = self.cost + cost.unwrap_or_default();
    }

    /// `None` if no tokens were reported.
    pub fn view(&self) -> Option<SpendingView> {
        if self.counted == 0 {
            return None;
        }
        let scope = |covered: usize| match covered < self.requests {
            true => format!(" for {covered} of {}", count(self.requests, "request")),
            false => String::new(),
        };
        let cached = [(self.cache_read, "from cache"), (self.cache_write, "to cache")];
        let cached = cached.iter().filter(|(number, _)| *number > 0);
        let cached = cached.map(|(number, what)| format!("{} {what}", tokens(*number))).collect::<Vec<_>>().join(", ");
        let cached = if cached.is_empty() { cached } else { format!(" ({cached})") };
        let cost = (self.priced > 0).then(|| format!("{}{}", self.cost, scope(self.priced)));
        let scope = if cost.is_none() { scope(self.counted) } else { String::new() };
        Some(SpendingView {
            tokens: format!("{} in{cached} · {} out{scope}", tokens(self.input), tokens(self.output)),
            cost,
            detail: self.detail(),
        })
    }

    fn detail(&self) -> String {
        let [input, read, written, output] =
            [self.input, self.cache_read, self.cache_write, self.output].map(|number| count(number as usize, "token"));
        let mut detail =
            format!("{input} in, of which {read} read from the cache and {written} written to it. {output} out.");
        if self.counted < self.requests {
            detail += &format!(" {} reported no tokens.", count(self.requests - self.counted, "request"));
        }
        if self.priced == 0 {
            return detail + " No price is known for this model.";
        }
        if self.priced < self.counted {
            detail += &format!(" No price is known for {}.", count(self.counted - self.priced, "request"));
        }
        detail + " The cost is an estimate at list prices."
    }
}
