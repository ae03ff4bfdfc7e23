//! SigV4 from its specification, so that the product's signatures are checked by other code than made them.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::provider::Request;

pub const KEY_ID: &str = "AKIDEXAMPLE12345";
pub const SECRET: &str = "secret-example-0123";
pub const TOKEN: &str = "session-example-0123";
pub const CREDENTIALS: [(&str, &str); 3] =
    [("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET), ("AWS_SESSION_TOKEN", TOKEN)];

/// A POST with no query.
pub struct Signing<'a> {
    pub path: &'a str,
    pub headers: &'a HashMap<String, String>,
    /// The names of the signed headers, with `;` between them.
    pub covered: &'a str,
    pub body: &'a str,
    pub region: &'a str,
    pub service: &'a str,
    pub key_id: &'a str,
    pub secret: &'a str,
}

impl Signing<'_> {
    pub fn authorization(&self) -> String {
        let Self { covered, region, service, key_id, .. } = self;
        let digest = |text: &str| hex::encode(Sha256::digest(text));
        let stamp = &self.headers["x-amz-date"];
        let scope = format!("{}/{region}/{service}/aws4_request", &stamp[..8]);
        let headers: String = covered.split(';').map(|name| format!("{name}:{}\n", self.headers[name])).collect();
        let path = self.path.replace('%', "%25").replace(':', "%3A");
        let request = format!("POST\n{path}\n\n{headers}\n{covered}\n{}", digest(self.body));
        let key = scope.split('/').fold(format!("AWS4{}", self.secret).into_bytes(), |key, part| hmac(&key, part));
        let signature = hex::encode(hmac(&key, &format!("AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{}", digest(&request))));
        format!("AWS4-HMAC-SHA256 Credential={key_id}/{scope}, SignedHeaders={covered}, Signature={signature}")
    }
}

/// Whether Bedrock in this region would take it from the holder of [`CREDENTIALS`].
pub fn is_well_signed(request: &Request, region: &str) -> bool {
    let Request { path, headers, text: body, .. } = request;
    let authorization = headers.get("authorization").map_or("", String::as_str);
    let Some((_, rest)) = authorization.split_once("SignedHeaders=") else { return false };
    let covered = rest.split(',').next().unwrap();
    let signing = Signing { path, headers, covered, body, region, service: "bedrock", key_id: KEY_ID, secret: SECRET };
    covered.contains("host") && signing.authorization() == authorization
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    let padded = |with: u8| (0..64).map(|at| key.get(at).unwrap_or(&0) ^ with).collect::<Vec<_>>();
    let inner = Sha256::digest([padded(0x36), text.into()].concat());
    Sha256::digest([padded(0x5c), inner.to_vec()].concat()).to_vec()
}
