//! The page, driven through WebDriver: in the real window on a display of its own, or in Chromium through
//! `blockstop web`.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use blockstop_recording::clock::now;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::web::WebServer;
use super::{eventually, isolated, program};

pub const LEFT: &str = "\u{e012}";
pub const RIGHT: &str = "\u{e014}";
pub const PAGE_UP: &str = "\u{e00e}";
pub const PAGE_DOWN: &str = "\u{e00f}";
pub const CONTROL: &str = "\u{e009}";
pub const ALT: &str = "\u{e00a}";
pub const TAB: &str = "\u{e004}";
pub const ESCAPE: &str = "\u{e00c}";
pub const ENTER: &str = "\u{e007}";

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Desktop,
    Browser,
}

/// Makes two tests of each of these functions, which take a [`Platform`].
#[macro_export]
macro_rules! test_on_both_platforms {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::support::browser::Platform;

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "opens the real window"]
            async fn desktop() {
                super::$name(Platform::Desktop).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "opens Chromium"]
            async fn browser() {
                super::$name(Platform::Browser).await;
            }
        }
    )+};
}

pub struct Window {
    client: Client,
    #[allow(dead_code, reason = "only the benchmarks look at its processes")]
    pub driver: Child,
    /// When the program was started, in milliseconds since 1970.
    #[allow(dead_code, reason = "only the benchmarks time anything")]
    pub launched: f64,
    host: Host,
}

/// What has to live as long as the page does.
enum Host {
    Desktop { _display: Child },
    Browser { driver_port: u16, folder: TempDir, server: Option<WebServer> },
}

impl Window {
    pub async fn open(home: &Path) -> Self {
        Self::open_with(home, &[]).await
    }

    pub async fn open_on(platform: Platform, home: &Path) -> Self {
        match platform {
            Platform::Desktop => Self::open(home).await,
            Platform::Browser => {
                let server = WebServer::start(isolated(program("blockstop"), home)).await;
                let url = server.address.clone();
                Self::chromium(&url, Some(server)).await
            }
        }
    }

    pub async fn open_with(home: &Path, variables: &[(&str, &str)]) -> Self {
        let window = Self::of(&program("blockstop-desktop"), home, variables).await;
        window.sees("main", "Send").await;
        window
    }

    pub async fn of(program: &Path, home: &Path, variables: &[(&str, &str)]) -> Self {
        let mut display = Command::new("Xvfb");
        // When it is killed, the window ends with it.
        display.args(["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"]);
        let mut display =
            display.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().expect("Xvfb is needed");
        let number = BufReader::new(display.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();

        let mut driver = isolated("WebKitWebDriver", home);
        driver.env("DISPLAY", format!(":{number}")).env("TAURI_WEBVIEW_AUTOMATION", "true").env("NO_AT_BRIDGE", "1");
        let (driver, port) = start_driver(driver.envs(variables.iter().copied())).await;
        let launched = now() as f64;
        let client = start_session(port, "webkitgtk:browserOptions", json!({ "binary": program })).await;
        Self { client, driver, launched, host: Host::Desktop { _display: display } }
    }

    /// Opens Chromium on a server that the test keeps for itself.
    pub async fn browse(url: &str) -> Self {
        Self::chromium(url, None).await
    }

    async fn chromium(url: &str, server: Option<WebServer>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut driver = isolated("chromedriver", &folder.path().join("home"));
        let (driver, driver_port) = start_driver(driver.env("TMPDIR", folder.path())).await;
        let launched = now() as f64;
        let client = start_session(driver_port, "goog:chromeOptions", chromium_options(folder.path())).await;
        let window = Self { client, driver, launched, host: Host::Browser { driver_port, folder, server } };
        window.visit(url).await;
        window
    }

    pub async fn close(self) {
        self.client.clone().close().await.unwrap();
        if let Host::Browser { server: Some(server), .. } = self.host {
            server.stop().await;
        }
    }

    pub async fn script(&self, script: &str) -> Value {
        self.client.execute(script, Vec::new()).await.unwrap()
    }

    /// The text of each element that matches.
    pub async fn texts(&self, css: &str) -> Vec<String> {
        let script =
            "return [...document.querySelectorAll(arguments[0])].map((element) => element.value || element.innerText)";
        self.client
            .execute(script, vec![css.into()])
            .await
            .map_or(Vec::new(), |found| serde_json::from_value(found).unwrap())
    }

    /// Waits until an element that matches holds `text`, and returns all of that element's text.
    pub async fn sees(&self, css: &str, text: &str) -> String {
        eventually(&format!("{text:?} in {css}"), async || {
            self.texts(css).await.into_iter().find(|found| found.contains(text))
        })
        .await
    }

    /// Clicks the last button or menu item with this text or label.
    pub async fn click(&self, name: &str) {
        let path = format!(
            "(//*[self::button or @role='menuitem'][normalize-space(.)='{name}' or @aria-label='{name}' or @title='{name}'][not(@disabled)])[last()]"
        );
        eventually(&format!("the button {name}"), async || {
            self.client.find(Locator::XPath(&path)).await.ok()?.click().await.ok()
        })
        .await;
    }

    /// Waits until exactly this many elements match.
    pub async fn counts(&self, css: &str, count: usize) {
        eventually(&format!("{count} of {css}"), async || (self.texts(css).await.len() == count).then_some(())).await;
    }

    pub async fn type_message(&self, keys: &str) {
        self.client.find(Locator::Css("[aria-label=Message]")).await.unwrap().send_keys(keys).await.unwrap();
    }

    /// Sends keys to whatever has the focus.
    pub async fn press(&self, keys: &str) {
        // What had it may be on its way out, as a dialog that has just been closed is.
        let sent = async || self.client.active_element().await.ok()?.send_keys(keys).await.ok();
        eventually("something to press keys on", sent).await;
    }

    /// Presses the shortcut with this key. A browser keeps Ctrl with some keys for itself.
    pub async fn command(&self, key: &str) {
        let is_reserved = matches!(self.host, Host::Browser { .. }) && ["n", "t", "r", "l"].contains(&key);
        let modifier = if is_reserved { ALT } else { CONTROL };
        self.press(&format!("{modifier}{key}")).await;
    }

    /// Presses the shortcut with this key, and waits until the focus is on an element that matches.
    pub async fn shortcut(&self, key: &str, css: &str) {
        let has_focus = format!("return document.activeElement.matches({css:?})");
        self.command(key).await;
        eventually(&format!("the focus on {css}"), async || (self.script(&has_focus).await == true).then_some(()))
            .await;
    }

    /// What axe-core finds serious or critical on this screen, a line for each element.
    pub async fn audit(&self, screen: &str) -> String {
        if self.script("return typeof axe").await != "object" {
            self.script(
                &std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/mcp/node_modules/axe-core/axe.min.js"))
                    .unwrap(),
            )
            .await;
        }
        let run = "axe.run({ resultTypes: ['violations'] }).then(({ violations }) => arguments[0](violations
            .filter(({ impact }) => ['serious', 'critical'].includes(impact))
            .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id} ${html.slice(0, 140)} ${any[0]?.message.slice(0, 120) ?? ''}`))))";
        let found: Vec<String> =
            serde_json::from_value(self.client.execute_async(run, Vec::new()).await.unwrap()).unwrap();
        found.iter().map(|fault| format!("{screen}: {fault}\n")).collect()
    }

    /// The milliseconds from doing `act` until the end of the first frame in which `done` holds.
    #[allow(dead_code, reason = "only the benchmarks time anything")]
    pub async fn time(&self, act: &str, done: &str) -> f64 {
        let script = format!(
            "const answer = arguments[0]; setTimeout(() => {{ const start = performance.now(); {act};
             requestAnimationFrame(function look() {{ ({done}) ? setTimeout(() => answer(performance.now() - start)) : requestAnimationFrame(look) }}) }}, 400)"
        );
        self.client.execute_async(&script, Vec::new()).await.unwrap().as_f64().unwrap()
    }

    /// Clicks the first element that matches and holds `text`.
    pub async fn click_on(&self, css: &str, text: &str) {
        eventually(&format!("{text:?} in {css}"), async || {
            let at = self.texts(css).await.iter().position(|found| found.contains(text))?;
            self.client.find_all(Locator::Css(css)).await.ok()?.get(at)?.click().await.ok()
        })
        .await;
    }

    /// Replaces the text of the field with this label.
    pub async fn fill(&self, label: &str, text: &str) {
        let path = format!(
            "//label[contains(., '{label}')]//*[self::input or self::textarea] | //input[@aria-label='{label}']"
        );
        let field = eventually(label, async || self.client.find(Locator::XPath(&path)).await.ok()).await;
        self.client.execute("arguments[0].focus(); arguments[0].select()", vec![json!(field)]).await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Drops a file on the sidebar.
    pub async fn drop_file(&self, path: &Path) {
        self.drop_file_on(path, "nav").await;
    }

    /// Drops a file on the middle of an element.
    ///
    /// WebDriver cannot drag from outside the window. On the desktop, this calls what the page registered for a drop.
    pub async fn drop_file_on(&self, path: &Path, css: &str) {
        let find = format!("return document.querySelector({css:?})?.getBoundingClientRect().toJSON()");
        let area = eventually(css, async || Some(self.script(&find).await).filter(Value::is_object)).await;
        let middle = |from: &str, size: &str| area[from].as_f64().unwrap() + area[size].as_f64().unwrap() / 2.0;
        let (x, y) = (middle("x", "width"), middle("y", "height"));
        if let Host::Browser { .. } = self.host {
            let data = json!({ "items": [], "files": [path], "dragOperationsMask": 1 });
            for step in ["dragEnter", "dragOver", "drop"] {
                self.devtools("Input.dispatchDragEvent", json!({ "type": step, "x": x, "y": y, "data": data })).await;
            }
            return;
        }
        let script = "const listeners = window.__internal_unstable_listeners_object_id__['tauri://drag-drop'];
            for (const id of Object.getOwnPropertyNames(listeners))
                window.__TAURI_INTERNALS__.runCallback(listeners[id].handlerId, { payload: arguments[0] });";
        let payload = json!({ "paths": [path], "position": { "x": x, "y": y } });
        eventually("the drop", async || self.client.execute(script, vec![payload.clone()]).await.ok()).await;
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
    }

    pub async fn visit(&self, url: &str) {
        self.client.goto(url).await.unwrap();
        self.sees("main h1", "").await;
    }

    /// Opens a second tab in Chromium, and stays in it.
    pub async fn open_tab(&self, url: &str) {
        let tab = self.client.new_window(true).await.unwrap();
        self.client.switch_to_window(tab.handle).await.unwrap();
        self.visit(url).await;
    }

    /// Goes to the other of two tabs.
    pub async fn switch_tab(&self) {
        let current = self.client.window().await.unwrap();
        let other = self.client.windows().await.unwrap().into_iter().find(|tab| *tab != current).unwrap();
        self.client.switch_to_window(other).await.unwrap();
    }

    /// Clicks a button that opens Chromium's file dialog, and picks this file in it.
    pub async fn choose_file(&self, button: &str, path: &Path) {
        self.devtools("Page.setInterceptFileChooserDialog", json!({ "enabled": true })).await;
        self.click(button).await;
        let input = eventually("the file dialog", async || self.client.find(Locator::Css("[type=file]")).await.ok());
        input.await.send_keys(path.to_str().unwrap()).await.unwrap();
    }

    /// Waits until Chromium has downloaded a file of this name, and returns its path.
    pub async fn downloaded(&self, name: &str) -> PathBuf {
        let Host::Browser { folder, .. } = &self.host else { panic!("only a browser downloads") };
        let path = folder.path().join("downloads").join(name);
        eventually(name, async || path.metadata().ok().filter(|file| file.len() > 0)).await;
        path
    }

    /// Makes Chromium a phone of this width.
    pub async fn narrow_to(&self, width: u32) {
        let screen = json!({ "width": width, "height": 680, "deviceScaleFactor": 2, "mobile": true });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    /// All that follows happens in the page's first frame.
    pub async fn enter_frame(&self) {
        self.client.enter_frame(0).await.unwrap();
    }

    async fn devtools(&self, command: &str, parameters: Value) {
        let Host::Browser { driver_port, .. } = self.host else { panic!("only Chromium has DevTools") };
        let session = self.client.session_id().await.unwrap().unwrap();
        let url = format!("http://127.0.0.1:{driver_port}/session/{session}/goog/cdp/execute");
        let request =
            super::client::client().post(url).body(json!({ "cmd": command, "params": parameters }).to_string());
        assert_eq!(request.send().await.unwrap().status(), 200, "{command}");
    }
}

/// Returns it with its port.
async fn start_driver(driver: &mut Command) -> (Child, u16) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    driver.arg(format!("--port={port}")).stdout(Stdio::null()).stderr(Stdio::null());
    let child = driver.spawn().unwrap_or_else(|_| panic!("{:?} is needed", driver.as_std().get_program()));
    eventually("the driver to listen", async || std::net::TcpStream::connect(("127.0.0.1", port)).ok()).await;
    (child, port)
}

async fn start_session(driver_port: u16, vendor: &str, options: Value) -> Client {
    let mut builder = ClientBuilder::new(HttpConnector::new());
    builder.capabilities([(vendor.to_owned(), options)].into_iter().collect());
    builder.connect(&format!("http://127.0.0.1:{driver_port}")).await.unwrap()
}

fn chromium_options(folder: &Path) -> Value {
    let path = std::env::var_os("PATH").unwrap();
    let binary = std::env::split_paths(&path).map(|folder| folder.join("chromium")).find(|path| path.is_file());
    let arguments = [
        "--headless",
        // Its sandbox starts neither for root nor without user namespaces, and it loads only our own pages.
        "--no-sandbox",
        "--window-size=1440,900",
        "--disable-gpu",
        // Over a pipe, it ends with its driver, also when a test fails.
        "--remote-debugging-pipe",
        // These keep it from calling its makers.
        "--no-first-run",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ];
    json!({
        "binary": binary.expect("chromium is needed"),
        "args": arguments,
        "prefs": { "download.default_directory": folder.join("downloads") },
    })
}
