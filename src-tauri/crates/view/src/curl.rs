//! A recorded request as a `curl` command. A recording has no credential, so each becomes a shell variable.

use blockstop_recording::recording::RequestHead;
use blockstop_recording::redact::credentials::MASK;
use blockstop_recording::redact::keys::KnownKeys;
use blockstop_wire::Dialect;
use blockstop_wire::dialect::bedrock::region_of;
use blockstop_wire::dialect::responses_socket::as_post_body;
use url::Url;

pub fn curl_command(sent: &RequestHead, answered_in: Option<Dialect>, body: &str) -> String {
    const CURLS_OWN: [&str; 6] =
        ["accept-encoding", "connection", "content-encoding", "content-length", "host", "transfer-encoding"];
    let dialect = Dialect::for_path(&sent.path()).or(answered_in);
    let key = dialect.map_or("API_KEY", |dialect| dialect.vendor().key_variable);
    let (address, query) = sent.url.split_once('?').unwrap_or((&sent.url, ""));
    let mut parts = vec![format!("curl -N --globoff -X {} --url {}", quoted(&sent.method), url(address, query))];
    let posted = if sent.is_for_websocket() { as_post_body(body) } else { None };
    if posted.is_some() {
        parts.push("-H 'content-type: application/json'".into());
    }
    let is_left_out = |name: &str| CURLS_OWN.contains(&name) || is_of_handshake(name) && sent.is_for_websocket();
    for (name, value) in sent.headers.iter().filter(|(name, _)| !is_left_out(name)) {
        // curl reads a file where a header starts with `@`.
        let name = name.trim_start_matches('@');
        parts.push(match (name, value.strip_suffix(MASK)) {
            ("x-amz-date" | "x-amz-content-sha256", _) if sent.is_signed() => continue,
            ("authorization", _) if sent.is_signed() => {
                let host = Url::parse(address).map_or_default(|url| url.origin().ascii_serialization());
                let region = region_of(&host).map_or_else(|| variable("AWS_REGION"), str::to_owned);
                let [id, secret] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(variable);
                format!("--aws-sigv4 aws:amz:{region}:bedrock --user {id}:{secret}")
            }
            (_, None) => format!("-H {}", quoted(&format!("{name}: {value}"))),
            (_, Some(scheme)) => {
                let holder = match name {
                    "authorization" | "x-api-key" | "api-key" | "x-goog-api-key" => key,
                    "x-amz-security-token" => "AWS_SESSION_TOKEN",
                    other => other,
                };
                format!("-H {}{}", quoted(&format!("{name}: {scheme}")), variable(holder))
            }
        });
    }
    let body = posted.as_deref().unwrap_or(body);
    if body.is_empty() {
        return parts.join(" \\\n  ");
    }
    // The shell's own printf has no limit on the size of its argument, as curl's would have.
    format!("printf %s {} |\n{} \\\n  --data-binary @-", quoted(body), parts.join(" \\\n  "))
}

/// curl cannot talk over a WebSocket, so what was asked over one is asked over HTTP.
fn is_of_handshake(header: &str) -> bool {
    matches!(header, "upgrade" | "content-type") || header.starts_with("sec-websocket-")
}

fn url(address: &str, query: &str) -> String {
    let (mut url, mut literal) = (String::new(), String::new());
    let mut add = |text: &str, masked: Option<&str>| {
        literal += text;
        if let Some(name) = masked {
            url += &(quoted(&std::mem::take(&mut literal)) + &variable(name));
        }
    };
    for (position, segment) in address.split('/').enumerate() {
        let is_key = KnownKeys::default().holds_mask(segment);
        add(if position == 0 { "" } else { "/" }, is_key.then_some("KEY_IN_PATH"));
        add(if is_key { "" } else { segment }, None);
    }
    for (position, pair) in query.split('&').filter(|pair| !pair.is_empty()).enumerate() {
        add(if position == 0 { "?" } else { "&" }, None);
        match pair.split_once('=') {
            Some((name, MASK)) => add(&format!("{name}="), Some(name)),
            None if pair == MASK => add("", Some("QUERY")),
            _ => add(pair, None),
        }
    }
    if literal.is_empty() { url } else { url + &quoted(&literal) }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The shell refuses to run the command while it is unset, and names it.
fn variable(name: &str) -> String {
    let name = name.to_ascii_uppercase().replace(|char: char| !char.is_ascii_alphanumeric(), "_");
    format!("\"${{{}{name}:?}}\"", if name.starts_with(|char: char| char.is_ascii_alphabetic()) { "" } else { "_" })
}
