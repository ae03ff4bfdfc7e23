//! Clocks, counters and inputs that the parts share.

use std::fmt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde_json::json;
use tokio::process::Command;

use crate::support::browser::{ENTER, Platform, Window};
use crate::support::provider::Answer;
use crate::support::speak::{Reply, Spoken};
use crate::support::world::{World, wrapped};

pub const FRAGMENTS_A_SECOND: usize = 2000;
/// How many are sent at a time.
pub const BURST: usize = 10;

/// Where the page is timed: in the window, or with `--browser` in Chromium.
pub fn platform() -> Platform {
    if std::env::args().any(|argument| argument == "--browser") { Platform::Browser } else { Platform::Desktop }
}

pub async fn open(home: &Path) -> Window {
    Window::open_on(platform(), home).await
}

/// The milliseconds that the same things took at a usual size and at ten times that.
pub fn print_scaled(usual: Vec<(&str, f64)>, large: Vec<(&str, f64)>) {
    for ((what, usual), (_, large)) in usual.into_iter().zip(large) {
        println!("{what}: {usual:.0} ms; ten times that: {large:.0} ms, {:.1}x", large / usual);
    }
}

/// An input that is one long string, or many short rows.
pub fn input(shape: &str, bytes: usize) -> String {
    let words = ["let", "return", "\"quoted\"", "東京", "données", "{x}", "path\\to", "42"];
    let word = || fastrand::choice(words).unwrap();
    let line = |_| format!("{}\n", [(); 7].map(|()| word()).join(" "));
    let row =
        |id| json!({ "id": id, "name": word(), "score": f64::from(fastrand::u16(..1000)) / 1e3, "tags": ["a", "b"] });
    match shape {
        "string" => json!({ "path": "out.txt", "content": (0..bytes / 49).map(line).collect::<String>() }),
        _ => json!({ "rows": (0..bytes / 60).map(row).collect::<Vec<_>>() }),
    }
    .to_string()
}

pub fn call(shape: &str, bytes: usize) -> Reply {
    Reply::new().calls("write_file", input(shape, bytes))
}

pub struct Cost {
    pub millis: f64,
    /// Of all threads together.
    pub cpu_millis: f64,
    pub megabytes: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.0} ms ({:.0} of CPU), {:.0} MB", self.millis, self.cpu_millis, self.megabytes)
    }
}

/// The fastest of some runs of a whole process, with what GNU time says of that run.
pub async fn cost(runs: usize, mut command: impl FnMut() -> Command) -> Cost {
    let mut costs = Vec::new();
    for _ in 0..runs {
        let mut timed = wrapped("time", &["-f", "%U %S %M %x"], command());
        timed.stdout(Stdio::null());
        let started = Instant::now();
        let said = String::from_utf8(timed.spawn().unwrap().wait_with_output().await.unwrap().stderr).unwrap();
        let figures: Vec<f64> = said.lines().last().unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(figures[3], 0.0, "{said}");
        let millis = started.elapsed().as_secs_f64() * 1e3;
        costs.push(Cost { millis, cpu_millis: (figures[0] + figures[1]) * 1e3, megabytes: figures[2] / 1024.0 });
    }
    costs.into_iter().min_by(|a, b| a.millis.total_cmp(&b.millis)).unwrap()
}

pub fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent / 100).min(values.len() - 1)]
}

pub fn spread(mut millis: Vec<f64>) -> String {
    format!("median {:.0} ms, worst {:.0} ms", percentile(&mut millis, 50), percentile(&mut millis, 100))
}

/// The clock that a page reads too.
pub fn epoch_millis() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64() * 1e3
}

/// The folders in `/proc` of a window's processes.
fn processes(window: &Window) -> Vec<String> {
    let mut found = vec![window.driver.id().unwrap().to_string()];
    let mut at = 0;
    while let Some(parent) = found.get(at) {
        let threads = std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
        let children: String =
            threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
        found.extend(children.split_whitespace().map(str::to_owned));
        at += 1;
    }
    found.into_iter().skip(1).map(|id| format!("/proc/{id}")).collect()
}

fn first_number(text: &str) -> f64 {
    text.split_whitespace().next().unwrap().parse().unwrap()
}

/// Proportional, so that what is shared counts once.
pub fn megabytes(window: &Window) -> f64 {
    let rollups = processes(window).into_iter().filter_map(|it| std::fs::read_to_string(it + "/smaps_rollup").ok());
    rollups.filter_map(|text| Some(first_number(text.split_once("\nPss:")?.1))).sum::<f64>() / 1024.0
}

/// The CPU time so far of the process or the thread with this folder in `/proc`.
pub fn process_millis(folder: &str) -> f64 {
    // In ticks of 10 ms, the 12th and 13th figures after the name are the user's and the system's time.
    let stat = std::fs::read_to_string(format!("{folder}/stat")).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2).map(first_number).sum::<f64>() * 10.0
}

/// The CPU time so far of the page's main thread, and of all the window's processes.
pub fn cpu_millis(window: &Window) -> (f64, f64) {
    let processes = processes(window);
    let page =
        processes.iter().find(|it| std::fs::read_to_string(format!("{it}/comm")).unwrap().starts_with("WebKitWeb"));
    let main_thread = page.map(|page| page.replace("/proc", &format!("{page}/task"))).unwrap();
    (process_millis(&main_thread), processes.iter().map(|it| process_millis(it)).sum())
}

/// Opens the window on a chat whose reply is waiting to be let through.
pub async fn about_to_stream(world: &World, spoken: &Spoken) -> Window {
    let ends = spoken.events.chunks(BURST).scan(0, |end, events| {
        *end += events.concat().len();
        Some(*end)
    });
    world.provider.will(Answer::gated(spoken, &ends.collect::<Vec<_>>()));
    world.engine.conversations.select(Some(world.id)).unwrap();
    let window = open(&world.home()).await;
    window.type_message(&format!("Go{ENTER}")).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    window
}

/// Lets the rest through at a steady rate, and returns when each burst after the first was sent.
pub async fn stream(world: &World, spoken: &Spoken) -> Vec<f64> {
    let mut beat = tokio::time::interval(Duration::from_secs(1) * BURST as u32 / FRAGMENTS_A_SECOND as u32);
    let mut sent = Vec::new();
    for _ in spoken.events.chunks(BURST) {
        beat.tick().await;
        sent.push(epoch_millis());
        world.provider.release();
    }
    sent
}

/// Notes for each frame when it began, when it had been painted, and what `shown` was in it.
pub async fn film(window: &Window, shown: &str) {
    let script = format!(
        "window.film = []; const now = () => performance.timeOrigin + performance.now(), painted = new MessageChannel();
         painted.port1.onmessage = ({{ data }}) => film.push([data[0], now(), data[1]]);
         requestAnimationFrame(function frame() {{ painted.port2.postMessage([now(), Number({shown}) || 0]); requestAnimationFrame(frame) }})"
    );
    window.script(&script).await;
}

pub async fn filmed(window: &Window) -> Vec<[f64; 3]> {
    serde_json::from_value(window.script("return film").await).unwrap()
}

/// The rates count only the frames that showed something new.
pub fn frame_rates(frames: &[[f64; 3]]) -> String {
    let news: Vec<_> = frames.windows(2).filter(|pair| pair[0][2] != pair[1][2]).map(|pair| pair[1][0]).collect();
    let (first, span) = (news[0], news[news.len() - 1] - news[0]);
    let until = |quarter: u8| news.partition_point(|began| *began < first + span * f64::from(quarter) / 4.0);
    let rates = [0, 1, 2, 3].map(|quarter| (until(quarter + 1) - until(quarter)) as f64 * 4000.0 / span);
    format!("{rates:.0?} frames a second by quarter, {}", longest_frame(frames))
}

pub fn longest_frame(frames: &[[f64; 3]]) -> String {
    let gaps: Vec<_> = frames.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect();
    let (longest, long) = (gaps.iter().copied().fold(0.0, f64::max), gaps.iter().filter(|gap| **gap > 50.0).count());
    format!("longest {longest:.0} ms, {long} over 50 ms")
}

/// Opens two captures in turn, ten times, and times each from the click to the frame that has an element like `css`.
pub async fn opening_times<'a>(window: &Window, names: [&'a str; 2], css: &str) -> [(&'a str, Vec<f64>); 2] {
    let mut times = names.map(|name| (name, Vec::new()));
    for _ in 0..10 {
        for (name, times) in &mut times {
            let click = format!(
                "[...document.querySelectorAll('nav button')].find((one) => one.textContent.includes({name:?})).click()"
            );
            let shown = format!(
                "document.querySelector('h1').textContent.includes({name:?}) && document.querySelector({css:?})"
            );
            times.push(window.time(&click, &shown).await);
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        }
    }
    times
}
