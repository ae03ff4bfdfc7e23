//! A long input in the window or a browser: frames and delay while it streams, and scrubbing through it afterwards.

use crate::measure::{BURST, about_to_stream, film, filmed, frame_rates, input, open, percentile, spread, stream};
use crate::support::browser::Window;
use crate::support::speak::Reply;
use crate::support::world::World;

/// Where in the input the last fragment on the screen starts.
const SHOWN: &str =
    "document.querySelector('[aria-label=\"Raw input\"] .page')?.lastElementChild?.lastElementChild?.dataset.at";

pub async fn run() {
    for shape in ["string", "rows"] {
        let (world, input) = (World::new().await, input(shape, 1_000_000));
        let spoken = Reply::new().calls("write_file", &input).speak(world.dialect);
        let window = about_to_stream(&world, &spoken).await;
        film(&window, SHOWN).await;
        let sent = stream(&world, &spoken).await;
        let frames = filmed(&window).await;

        let starts: Vec<_> = input.char_indices().step_by(12).map(|(at, _)| at as f64).collect();
        let before_first =
            spoken.events.iter().position(|event| String::from_utf8_lossy(event).contains("partial_json"));
        let lasts = starts.iter().skip(2 * BURST - 1 - before_first.unwrap()).step_by(BURST);
        let delays = sent
            .iter()
            .zip(lasts)
            .filter_map(|(sent, start)| Some(frames.get(frames.partition_point(|frame| frame[2] < *start))?[1] - sent));
        let [median, late] = [50, 95].map(|percent| percentile(&mut delays.clone().collect::<Vec<_>>(), percent));
        println!("{shape}: {}; to paint: median {median:.0} ms, 95th percentile {late:.0} ms", frame_rates(&frames));
        window.close().await;

        let world = World::new().await;
        let spoken = Reply::new().calls("t", self::input(shape, 1_320_000)).speak(world.dialect);
        world.put("long.sse", spoken.bytes());
        let window = open(&world.home()).await;
        window.drop_file(&world.path("long.sse")).await;
        window.sees("[aria-label='Raw input']", "\"").await;
        println!("Scrubbing through {} events: {}", spoken.events.len(), spread(scrub(&window).await));
        window.close().await;
    }
}

async fn scrub(window: &Window) -> Vec<f64> {
    let mut times = Vec::new();
    let mut places: Vec<_> = (0..20).map(|place| 0.02 + 0.048 * f64::from(place)).collect();
    fastrand::shuffle(&mut places);
    for place in places {
        let drag = format!(
            "window.was = {SHOWN}; const track = document.querySelector('[role=slider]'), box = track.getBoundingClientRect();
             track.hasPointerCapture = () => true;
             track.dispatchEvent(new PointerEvent('pointermove', {{ bubbles: true, clientX: box.left + box.width * {place} }}))"
        );
        times.push(window.time(&drag, &format!("{SHOWN} !== window.was")).await);
    }
    times
}
