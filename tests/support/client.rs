//! Stands in for a user's own program.

use reqwest::RequestBuilder;

pub const ASKS: &str = r#"{"model": "test-model", "messages": [{"role": "user", "content": "Go"}]}"#;

pub struct Got {
    pub status: u16,
    pub chunks: Vec<Vec<u8>>,
    /// The connection broke before the body's end.
    pub broken: bool,
}

impl Got {
    pub fn body(&self) -> Vec<u8> {
        self.chunks.concat()
    }
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

pub fn post(url: &str, body: impl ToString) -> RequestBuilder {
    client().post(format!("{url}/v1/messages")).header("content-type", "application/json").body(body.to_string())
}

pub async fn read(request: RequestBuilder) -> Got {
    let Ok(mut response) = request.send().await else { return Got { status: 0, chunks: Vec::new(), broken: true } };
    let mut chunks = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) => chunks.push(chunk.to_vec()),
            end => return Got { status: response.status().as_u16(), chunks, broken: end.is_err() },
        }
    }
}
