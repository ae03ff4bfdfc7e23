//! Opening a capture of 1,000 exchanges, timed in the window from the click to the frame that shows its run.

use std::time::Instant;

use serde_json::json;

use crate::library::sentence;
use crate::measure::{opening_times, spread};
use crate::support::agent::{AgentRun, Thread};
use crate::support::browser::Window;
use crate::support::world::World;

const EXCHANGES: usize = 1000;

/// Its requests grow from 30 KB, and start again after `steps`.
pub fn agent_run(exchanges: usize, steps: usize) -> AgentRun {
    let (mut run, system) = (AgentRun::default(), sentence(5000));
    for _ in 0..exchanges / steps {
        let mut thread = Thread::new(&system, &["read", "write"], &sentence(20));
        for step in 0..steps as u64 {
            run.cache = (9000 + 100 * step, 100);
            if step % 10 == 9 {
                run.says(&mut thread, &format!("{}\n\n- **{}**", sentence(80), sentence(5)));
                thread.prompt(&sentence(20));
            } else {
                run.calls(&mut thread, "read", json!({ "path": sentence(4) }));
                thread.result(&sentence(60), step % 17 == 0);
            }
        }
    }
    run
}

pub async fn run() {
    let world = World::new().await;
    let shapes = [("one-thread.har", EXCHANGES), ("twenty-threads.har", EXCHANGES / 20)];
    let importing = Window::open(&world.home()).await;
    for (name, steps) in shapes {
        let har = agent_run(EXCHANGES, steps).har();
        world.put(name, &har);
        let started = Instant::now();
        importing.drop_file(&world.path(name)).await;
        importing.sees("h1", name).await;
        importing.sees("[aria-label=Totals]", "1,000").await;
        println!("{name}, {} MB: imported in {:.1} s", har.len() / 1_000_000, started.elapsed().as_secs_f64());
    }
    importing.close().await;
    let window = Window::open(&world.home()).await;
    window.sees("nav", shapes[0].0).await;
    for (name, times) in opening_times(&window, shapes.map(|(name, _)| name), "[aria-label=Run] .card").await {
        println!("Opening {name}: {:.0} ms the first time; {}", times[0], spread(times.clone()));
    }
    window.close().await;
}
