//! The headers that a proxy keeps to itself.

use http::{HeaderMap, HeaderName, header};

/// Without the headers that describe one connection, as HTTP requires of a proxy.
pub fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    const OF_ONE_HOP: [&str; 9] = [
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "transfer-encoding",
        "upgrade",
    ];
    let listed = headers
        .get_all(header::CONNECTION)
        .iter()
        .filter_map(|names| names.to_str().ok())
        .flat_map(|names| names.split(','));
    let names: Vec<_> = listed.chain(OF_ONE_HOP).filter_map(|name| HeaderName::try_from(name.trim()).ok()).collect();
    for name in names {
        headers.remove(name);
    }
    headers
}
