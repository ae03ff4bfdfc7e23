//! TLS for a loopback port, because AWS's SDKs refuse to send a Bedrock API key over plain HTTP.
//!
//! The certificate is good for this machine's own name alone, can sign no other, and its key is never written down.

use std::io::Write;
use std::sync::Arc;

use tempfile::NamedTempFile;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;

use crate::error::Result;

/// With a file of the roots for a client to trust. That replaces the client's own, so it has the system's too,
/// and those in the user's own `AWS_CA_BUNDLE`.
pub fn identity() -> Result<(TlsAcceptor, NamedTempFile), Box<dyn std::error::Error>> {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into(), "localhost".into()])?;
    let mut roots = tempfile::Builder::new().prefix("blockstop-").suffix(".pem").tempfile()?;
    let certificates = [made.cert.der().clone()].into_iter().chain(rustls_native_certs::load_native_certs().certs);
    let blocks: Vec<_> = certificates.map(|der| pem::Pem::new("CERTIFICATE", der.to_vec())).collect();
    roots.write_all(pem::encode_many(&blocks).as_bytes())?;
    if let Some(own) = std::env::var_os("AWS_CA_BUNDLE").and_then(|path| std::fs::read(path).ok()) {
        roots.write_all(&own)?;
    }
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.into()], made.signing_key.into())?;
    Ok((Arc::new(config).into(), roots))
}
