//! How long to wait before a retry, by the rules of the vendors' own SDKs.

use std::time::{Duration, SystemTime};

use blockstop_recording::recording::ResponseHead;

/// `retries` is how many have been made already.
pub fn retry_delay(head: Option<&ResponseHead>, retries: u32) -> Duration {
    let backoff = (0.5 * 2f64.powi(retries.min(4) as i32)) * (1.0 - 0.25 * fastrand::f64());
    head.and_then(asked_for).filter(|delay| !delay.is_zero()).unwrap_or(Duration::from_secs_f64(backoff))
}

fn asked_for(head: &ResponseHead) -> Option<Duration> {
    let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    head.header("retry-after-ms").and_then(|text| seconds(text, 0.001)).or_else(|| {
        let text = head.header("retry-after")?;
        seconds(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delay(headers: &[(&str, &str)], retries: u32) -> f64 {
        retry_delay(Some(&ResponseHead::new(429, headers.iter().copied(), 0)), retries).as_secs_f64()
    }

    #[test]
    fn the_servers_delay_wins_and_has_no_cap() {
        assert_eq!(delay(&[("retry-after", "600")], 0), 600.0);
        assert_eq!(delay(&[("retry-after", "600"), ("retry-after-ms", "250")], 0), 0.25);
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!((3000.0..=3600.0).contains(&delay(&[("retry-after", &date)], 0)));
    }

    #[test]
    fn without_a_usable_delay_the_wait_doubles_up_to_eight_seconds() {
        for header in ["-1", "NaN", "soon", "1e99"] {
            assert!((0.375..=0.5).contains(&delay(&[("retry-after", header)], 0)));
        }
        assert!((6.0..=8.0).contains(&delay(&[], 40)));
    }
}
