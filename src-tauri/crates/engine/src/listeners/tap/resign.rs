//! A SigV4 signature is bound to its host, so the tap has to sign again. It does so only for a client that has shown,
//! by a good signature over this very request, that it holds the user's credentials already.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use blockstop_recording::headers::readable;
use blockstop_recording::redact::secrets::Secrets;
use blockstop_wire::dialect::bedrock::region_of;
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use subtle::ConstantTimeEq;
use tokio::sync::Mutex;
use url::Url;

use super::signature::ClientSignature;
use crate::connections::aws::{SERVICE, Signable, usual_credentials};
use crate::net::client::HttpClients;

/// As long as AWS itself takes a signature.
const FRESH_FOR: Duration = Duration::from_secs(300);

/// Why a request was not signed again.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotSigned {
    #[error("the tap signs only for the Bedrock runtime")]
    OtherService,
    #[error("the tap has no AWS credentials")]
    NoCredentials,
    #[error("the tap could not get its own credentials ({0})")]
    CredentialsFailed(String),
    #[error("its signature cannot be read, or does not cover its host and date")]
    Malformed,
    #[error("it was signed for another address than the tap's")]
    OtherAddress,
    #[error("its date is more than five minutes from now")]
    Stale,
    #[error("it was signed with another access key than the tap's")]
    OtherKey,
    #[error("its signature does not match the request and the tap's credentials")]
    Mismatch,
    #[error("its body broke off, or is too large to check")]
    Unread,
}

impl NotSigned {
    /// With nothing to check it against, a request goes on as it is, since a gateway or a mock may take it.
    pub fn passes_unchanged(&self) -> bool {
        matches!(self, Self::OtherService | Self::NoCredentials)
    }
}

pub struct Resigner {
    /// The tap's.
    port: u16,
    clients: HttpClients,
    secrets: Arc<Secrets>,
    credentials: Mutex<Option<Credentials>>,
}

impl Resigner {
    pub fn new(port: u16, clients: HttpClients, secrets: Arc<Secrets>) -> Self {
        Self { port, clients, secrets, credentials: Mutex::default() }
    }

    /// They are looked up again if their access key is another, since the user may have signed in again meanwhile.
    async fn credentials_for(&self, key_id: &str) -> Result<Credentials, NotSigned> {
        let mut known = self.credentials.lock().await;
        if known.as_ref().is_none_or(|known| known.access_key_id() != key_id) {
            *known = usual_credentials(&self.clients, &self.secrets).await.map_err(NotSigned::CredentialsFailed)?;
        }
        known.clone().ok_or(NotSigned::NoCredentials)
    }

    /// Replaces the signature in `outgoing`, which are the headers that go to `url`.
    pub async fn resign(
        &self,
        request: &Parts,
        body: &[u8],
        url: &Url,
        outgoing: &mut HeaderMap,
    ) -> Result<(), NotSigned> {
        let signature = ClientSignature::of(&request.headers).ok_or(NotSigned::Malformed)?;
        if signature.service != SERVICE {
            return Err(NotSigned::OtherService);
        }
        let credentials = self.credentials_for(&signature.key_id).await?;
        let now = SystemTime::now();
        verify(&signature, request, body, &credentials, self.port, now)?;

        let host = url.origin().ascii_serialization();
        let again = Signable {
            method: request.method.as_str(),
            url: url.as_str(),
            headers: readable(outgoing).filter(|(name, _)| signature.covers(name)).collect(),
            body,
            region: region_of(&host).unwrap_or(&signature.region),
            time: now,
        };
        for (name, value) in again.sign(credentials).map_err(|_| NotSigned::Malformed)?.headers {
            let name = HeaderName::try_from(name).map_err(|_| NotSigned::Malformed)?;
            outgoing.insert(name, HeaderValue::try_from(value).map_err(|_| NotSigned::Malformed)?);
        }
        Ok(())
    }
}

fn verify(
    signature: &ClientSignature,
    request: &Parts,
    body: &[u8],
    credentials: &Credentials,
    port: u16,
    now: SystemTime,
) -> Result<(), NotSigned> {
    let host = request.headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = host.filter(|_| signature.covers("host") && signature.covers("x-amz-date"));
    let host = host.ok_or(NotSigned::Malformed)?;
    // Or else a server on another port could spend the requests that it is sent.
    if host.port_u16() != Some(port) {
        return Err(NotSigned::OtherAddress);
    }
    if now.duration_since(signature.time).unwrap_or_else(|ahead| ahead.duration()) > FRESH_FOR {
        return Err(NotSigned::Stale);
    }
    if signature.key_id != credentials.access_key_id() {
        return Err(NotSigned::OtherKey);
    }
    let as_sent = Signable {
        method: request.method.as_str(),
        url: &format!("http://{host}{}", request.uri),
        headers: readable(&request.headers).filter(|(name, _)| signature.covers(name)).collect(),
        body,
        region: &signature.region,
        time: signature.time,
    };
    let expected = as_sent.sign(credentials.clone()).map_err(|_| NotSigned::Malformed)?.signature;
    if expected.as_bytes().ct_eq(signature.value.as_bytes()).into() { Ok(()) } else { Err(NotSigned::Mismatch) }
}
