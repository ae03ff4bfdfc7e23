//! Decides which credentials may go with a connection's requests.
//!
//! What the user entered goes to the host it was entered for. What is in the environment goes to the
//! vendor's own host, and to another only if the user has just named it or has opted in.

use std::sync::Arc;
use std::time::Duration;

use blockstop_recording::arrival::Arrival;
use blockstop_recording::exchange::Exchange;
use blockstop_recording::headers::{Headers, pairs};
use blockstop_recording::recording::{Recording, RequestHead};
use blockstop_recording::redact::secrets::{Secrets, key_from_environment};
use blockstop_wire::abilities::ListedModel;
use blockstop_wire::read_request::read_request_info;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::RequestBuilder;
use serde_json::Value;
use url::Url;

use super::aws::Signer;
use crate::error::{Error, Result};
use crate::keychain::EnteredSecrets;
use crate::net::client::{HttpClients, arrivals};
use crate::saved::connection::Connection;

/// A connection that is ready to send. It lives for one turn and is never stored.
pub struct Destination {
    pub connection: Connection,
    /// The base URL to use, with any key or query that the stored one leaves out.
    url: Url,
    entered: EnteredSecrets,
    signer: Option<Signer>,
    client: reqwest::Client,
    secrets: Arc<Secrets>,
}

impl Destination {
    pub async fn prepare(
        secrets: &Arc<Secrets>,
        clients: &HttpClients,
        connection: Connection,
        url: Url,
        mut entered: EnteredSecrets,
        opted_in: bool,
    ) -> Result<Self> {
        let vendor = connection.dialect.vendor();
        let is_vendors = connection.is_vendors();
        let trusted = opted_in || is_vendors;
        // A profile that the user picked says more than a variable that happens to be set.
        let from_environment =
            key_from_environment(vendor.key_variable).filter(|_| trusted && connection.aws_profile.is_empty());
        entered.key = entered.key.or(from_environment);
        entered.check()?;
        url.query_pairs().for_each(|(name, value)| secrets.learn_named(&name, &value));
        entered.add_to(secrets);
        let signs = vendor.uses_aws_signing && trusted && entered.key.is_none();
        let signer = if signs { Signer::find(&connection, clients, secrets).await? } else { None };
        if is_vendors && entered.key.is_none() && signer.is_none() {
            let or_aws = if vendor.uses_aws_signing { " or the usual AWS credentials" } else { "" };
            return Err(Error::NoKey { host: connection.host(), variable: format!("{}{or_aws}", vendor.key_variable) });
        }
        let lost = "its path held a key, which is not stored and is not at hand; enter the URL again";
        let url = secrets.restored_in_path(&url).ok_or_else(|| Error::BaseUrl(lost.into()))?;
        let connection = connection.storable(secrets);
        Ok(Self { secrets: secrets.clone(), client: clients.to(&url)?, connection, url, entered, signer })
    }

    /// Nothing is sent until the stream is polled. `recorded` are headers of a request that is sent again.
    pub async fn send(
        &self,
        path: &str,
        body: &str,
        recorded: &[(String, String)],
    ) -> (Exchange, BoxStream<'static, Arrival>) {
        let url = self.url_of(path);
        let mut headers = self.headers(recorded);
        let signature = match &self.signer {
            Some(signer) => signer.sign(&url, &headers, body).await,
            None => Ok(Headers::new()),
        };
        let failure = signature.map(|added| headers.extend(added)).err();
        let sent = RequestHead::new("POST", &url, pairs(&headers));
        let builder = with_headers(self.client.post(url).body(body.to_owned()), headers);
        let response = match failure {
            None => arrivals(builder).boxed(),
            Some(error) => stream::iter([Arrival::Failed { cause: error.to_string(), connected: false }]).boxed(),
        };
        let info = read_request_info(path, body);
        (Exchange::live(Recording::new(sent), info, self.secrets.known()), response)
    }

    fn get(&self, path: &str) -> RequestBuilder {
        with_headers(self.client.get(self.url_of(path)), self.headers(&[]))
    }

    fn url_of(&self, path: &str) -> Url {
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        let query = [self.url.query(), query].into_iter().flatten().collect::<Vec<_>>().join("&");
        let mut url = self.url.clone();
        url.set_path(&self.connection.dialect.path_under(self.url.path(), path));
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        url
    }

    /// The user's own headers replace recorded ones of the same name, and those replace ours.
    fn headers(&self, recorded: &[(String, String)]) -> Headers {
        let api = self.connection.dialect.api();
        let usual =
            [("content-type", "application/json"), ("user-agent", concat!("blockstop/", env!("CARGO_PKG_VERSION")))];
        let usual = usual.iter().chain(api.headers).map(|(name, value)| (*name, value.to_string()));
        let ours = usual.chain(self.entered.key.iter().flat_map(|key| (api.key_headers)(key, &self.connection.host())));
        let mut headers: Headers = ours.map(|(name, value)| (name.to_owned(), value)).collect();
        for preferred in [recorded, &self.entered.headers] {
            headers.retain(|(name, _)| preferred.iter().all(|(other, _)| other != name));
            headers.extend_from_slice(preferred);
        }
        headers
    }

    /// None if the server lists none.
    pub async fn models(&self) -> Vec<ListedModel> {
        self.try_models().await.unwrap_or_default()
    }

    /// An error says why there is no list.
    pub async fn try_models(&self) -> Result<Vec<ListedModel>, String> {
        let list = self.connection.dialect.api().model_list.as_ref().ok_or("this API has no list of them")?;
        let failed = |error: reqwest::Error| match error.is_timeout() {
            true => "the server gave no answer in time",
            false => "the server could not be reached",
        };
        let response = self.get(list.path).timeout(Duration::from_secs(10)).send().await.map_err(failed)?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()));
        }
        let listing = serde_json::from_slice::<Value>(&response.bytes().await.map_err(failed)?);
        Ok((list.read)(&listing.map_err(|_| "the server's answer is not JSON")?))
    }
}

fn with_headers(builder: RequestBuilder, headers: Headers) -> RequestBuilder {
    headers.into_iter().fold(builder, |builder, (name, value)| builder.header(name, value))
}
