//! Sizes, durations and counts of tokens, as people read them.

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..999_950 => format!("{:.1} KB", bytes as f64 / 1e3),
        999_950..999_995_000 => format!("{:.2} MB", bytes as f64 / 1e6),
        _ => format!("{:.2} GB", bytes as f64 / 1e9),
    }
}

pub fn duration(micros: u64) -> String {
    match micros {
        ..1000 => "<1 ms".into(),
        1000..1_000_000 => format!("{} ms", micros / 1000),
        _ => format!("{:.1} s", micros as f64 / 1e6),
    }
}

pub fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..99_950 => format!("{:.1}k", count as f64 / 1e3),
        99_950..999_500 => format!("{:.0}k", count as f64 / 1e3),
        999_500..99_950_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.0}M", count as f64 / 1e6),
    }
}

#[test]
fn a_count_of_tokens_rounds_into_the_next_unit() {
    let counts = [488, 21_340, 99_960, 158_200, 999_600, 1_230_000, 250_000_000];
    assert_eq!(counts.map(tokens), ["488", "21.3k", "100k", "158k", "1.0M", "1.2M", "250M"]);
}
