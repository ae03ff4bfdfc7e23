//! What a few replies say about how often a request breaks, at 95% confidence.

use crate::status::{Status, Tone};

const Z: f64 = 1.959_964;

#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub broken: usize,
    /// More than 0.
    pub replies: usize,
}

impl Rate {
    fn share(self) -> f64 {
        self.broken as f64 / self.replies as f64
    }

    /// Wilson's score interval, which holds for few replies and for none or all broken.
    fn interval(self) -> (f64, f64) {
        let (share, count) = (self.share(), self.replies as f64);
        let middle = share + Z * Z / (2.0 * count);
        let spread = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
        let scale = 1.0 + Z * Z / count;
        ((middle - spread) / scale, (middle + spread) / scale)
    }

    pub fn likely(self) -> String {
        let (low, high) = self.interval();
        let (low, high) = (low * 100.0, high * 100.0);
        match self.broken {
            0 => format!("Likely under {}%", high.ceil()),
            broken if broken == self.replies => format!("Likely over {}%", low.floor()),
            _ => format!("Likely {}% to {}%", low.round(), high.round()),
        }
    }

    /// By Newcombe's interval for the difference of two shares.
    pub fn beside(self, first: Self) -> Status {
        let is_clearly_above = |above: Self, below: Self| {
            let doubt = (above.share() - above.interval().0).hypot(below.interval().1 - below.share());
            above.share() - below.share() > doubt
        };
        if is_clearly_above(first, self) {
            Status::new(Tone::Good, "Breaks less often than the first")
        } else if is_clearly_above(self, first) {
            Status::new(Tone::Bad, "Breaks more often than the first")
        } else {
            Status::new(Tone::Quiet, "No clear difference from the first")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(broken: usize, replies: usize) -> Rate {
        Rate { broken, replies }
    }

    #[test]
    fn few_replies_are_not_oversold() {
        let said = [rate(1, 10), rate(0, 1), rate(0, 20), rate(20, 20), rate(81, 263)].map(Rate::likely);
        let wanted = ["2% to 40%", "under 80%", "under 17%", "over 83%", "26% to 37%"];
        assert_eq!(said, wanted.map(|range| format!("Likely {range}")));
    }

    #[test]
    fn a_difference_is_claimed_only_beyond_chance() {
        assert_eq!(rate(0, 10).beside(rate(2, 10)).tone, Tone::Quiet);
        assert_eq!(rate(0, 20).beside(rate(7, 20)).tone, Tone::Good);
        assert_eq!(rate(56, 70).beside(rate(48, 80)).tone, Tone::Bad);
    }
}
