//! The files of the page.

use axum::body::Body;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use blockstop_page::PageFile;

pub async fn file(uri: Uri) -> Response {
    let after_secret = uri.path().splitn(3, '/').nth(2).filter(|name| !name.is_empty());
    let name = after_secret.unwrap_or("index.html");
    let Some(file) = PageFile::get(name) else { return StatusCode::NOT_FOUND.into_response() };
    // These are named after their content.
    let caching = if name.starts_with("assets/") { "private, max-age=31536000, immutable" } else { "no-store" };
    let headers = [(header::CONTENT_TYPE, file.media_type.as_str()), (header::CACHE_CONTROL, caching)];
    (headers, Body::from(file.bytes)).into_response()
}

/// The page's own links are relative.
pub async fn add_slash(uri: Uri) -> Redirect {
    Redirect::temporary(&format!("{}/", uri.path()))
}
