//! SigV4, with credentials from the environment, a profile, a credential process or SSO.
//!
//! AWS's default chains end by probing the instance metadata address, so the chains here are explicit.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::environment::{EnvironmentVariableCredentialsProvider, EnvironmentVariableRegionProvider};
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_runtime::env_config::EnvConfigValue;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_types::os_shim_internal::{Env, Fs};
use blockstop_recording::headers::{Headers, pairs};
use blockstop_recording::redact::secrets::{Secrets, key_from_environment};
use blockstop_wire::Dialect;
use blockstop_wire::dialect::bedrock::{region_of, url_in};
use tokio::sync::Mutex;
use url::Url;

use crate::error::{Error, Result, chain};
use crate::net::client::HttpClients;
use crate::saved::connection::Connection;

/// Credentials are renewed this long before they expire.
const MARGIN: Duration = Duration::from_secs(300);
const PATIENCE: Duration = Duration::from_secs(60);
/// The name that Bedrock's requests are signed under.
pub const SERVICE: &str = "bedrock";
const CHANGED_ON_THE_WAY: [&str; 3] = ["transfer-encoding", "user-agent", "x-amzn-trace-id"];

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Signer {
    region: String,
    source: CredentialsProviderChain,
    current: Mutex<Option<Credentials>>,
    secrets: Arc<Secrets>,
}

/// All that a signature covers.
pub struct Signable<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a [u8],
    pub region: &'a str,
    pub time: SystemTime,
}

pub struct Signed {
    /// The ones to add.
    pub headers: Headers,
    /// In hexadecimal.
    pub signature: String,
}

/// The base URL that the vendor's SDK would use, and whether the environment named it outright.
pub async fn default_url(dialect: Dialect) -> (String, bool) {
    if !dialect.vendor().uses_aws_signing {
        return (dialect.vendor().base_url.to_owned(), false);
    }
    match [dialect.vendor().url_variable, "AWS_ENDPOINT_URL"].into_iter().find_map(key_from_environment) {
        Some(named) => (named, true),
        None => (url_in(&region("").await), false),
    }
}

async fn region(profile: &str) -> String {
    let in_profile = ProfileFileRegionProvider::builder();
    let chain = match profile {
        "" => RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new()).or_else(in_profile.build()),
        name => RegionProviderChain::first_try(in_profile.profile_name(name).build())
            .or_else(EnvironmentVariableRegionProvider::new()),
    };
    chain.region().await.map_or("us-east-1".into(), |region| region.to_string())
}

/// The endpoint that the selected profile gives the Bedrock runtime.
pub async fn profile_endpoint() -> Option<String> {
    let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &Default::default(), None).await.ok()?;
    let setting = EnvConfigValue::new().profile("endpoint_url").service_id("bedrock_runtime");
    Some(setting.load(&Env::real(), Some(&profiles))?.0.into_owned())
}

/// Those that an SDK would find if it started now. `None` if none are set up at all.
pub async fn usual_credentials(clients: &HttpClients, secrets: &Arc<Secrets>) -> Result<Option<Credentials>, String> {
    match Signer::new("", region("").await, clients, secrets).credentials().await {
        Ok(credentials) => Ok(Some(credentials)),
        Err(CredentialsError::CredentialsNotLoaded(_)) => Ok(None),
        Err(error) => Err(secrets.mask(chain(&error))),
    }
}

impl Signer {
    /// `None` if no credentials are set up at all.
    pub async fn find(connection: &Connection, clients: &HttpClients, secrets: &Arc<Secrets>) -> Result<Option<Self>> {
        let profile = connection.aws_profile.as_str();
        let region = match region_of(&connection.host()) {
            Some(region) => region.to_owned(),
            None => region(profile).await,
        };
        let signer = Self::new(profile, region, clients, secrets);
        match signer.credentials().await {
            Ok(_) => Ok(Some(signer)),
            Err(CredentialsError::CredentialsNotLoaded(_)) if profile.is_empty() => Ok(None),
            Err(error) => Err(Error::AwsCredentials(secrets.mask(chain(&error)))),
        }
    }

    fn new(profile: &str, region: String, clients: &HttpClients, secrets: &Arc<Secrets>) -> Self {
        let connector = SharedHttpConnector::new(clients.clone());
        let config = ProviderConfig::without_region()
            .with_region(Some(Region::new(region.clone())))
            .with_behavior_version(Some(BehaviorVersion::latest()))
            .with_http_client(http_client_fn(move |_, _| connector.clone()));
        let in_profile = ProfileFileCredentialsProvider::builder().configure(&config);
        let source = match profile {
            "" => CredentialsProviderChain::first_try("environment", EnvironmentVariableCredentialsProvider::new())
                .or_else("profile", in_profile.build()),
            name => CredentialsProviderChain::first_try("profile", in_profile.profile_name(name).build()),
        };
        Self { region, source, current: Mutex::default(), secrets: secrets.clone() }
    }

    async fn credentials(&self) -> Result<Credentials, CredentialsError> {
        let mut current = self.current.lock().await;
        let lasts =
            |credentials: &Credentials| credentials.expiry().is_none_or(|expiry| expiry > SystemTime::now() + MARGIN);
        if let Some(credentials) = current.clone().filter(lasts) {
            return Ok(credentials);
        }
        let renewed = tokio::time::timeout(PATIENCE, self.source.provide_credentials()).await;
        let renewed = renewed.map_err(|_| CredentialsError::provider_timed_out(PATIENCE))??;
        [Some(renewed.secret_access_key()), renewed.session_token()]
            .into_iter()
            .flatten()
            .for_each(|secret| self.secrets.learn(secret));
        Ok(current.insert(renewed).clone())
    }

    /// The headers to add to a POST.
    pub async fn sign(&self, url: &Url, headers: &Headers, body: &str) -> Result<Headers> {
        let signed = async {
            let credentials = self.credentials().await?;
            let request = Signable {
                method: "POST",
                url: url.as_str(),
                headers: pairs(headers).filter(|(name, _)| !CHANGED_ON_THE_WAY.contains(name)).collect(),
                body: body.as_bytes(),
                region: &self.region,
                time: SystemTime::now(),
            };
            Ok(request.sign(credentials)?.headers)
        };
        signed.await.map_err(|error: Failure| Error::AwsCredentials(chain(error.as_ref())))
    }
}

impl Signable<'_> {
    pub fn sign(self, credentials: Credentials) -> Result<Signed, Failure> {
        let identity = credentials.into();
        let mut settings = SigningSettings::default();
        // SDKs differ in what they leave out, so the caller chooses.
        settings.excluded_headers = Some(vec!["authorization".into()]);
        let params = SigningParams::builder().identity(&identity).region(self.region).name(SERVICE).time(self.time);
        let params = params.settings(settings).build()?.into();
        let body = SignableBody::Bytes(self.body);
        let request = SignableRequest::new(self.method, self.url, self.headers.into_iter(), body)?;
        let (added, signature) = sign(request, &params)?.into_parts();
        let headers = added.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Ok(Signed { headers, signature })
    }
}

/// SSO and role assumption go through our own clients, and so through the system's proxy and trust store.
impl HttpConnector for HttpClients {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let clients = self.clone();
        let exchange = async move {
            let request = request.try_into_http1x()?.map(|body| body.bytes().unwrap_or_default().to_vec());
            let request = reqwest::Request::try_from(request)?;
            let response = clients.to(request.url())?.execute(request).await?;
            let mut answer = http::Response::new(());
            *answer.status_mut() = response.status();
            *answer.headers_mut() = response.headers().clone();
            let body = aws_smithy_types::body::SdkBody::from(response.bytes().await?);
            Ok::<_, Failure>(HttpResponse::try_from(answer.map(|()| body))?)
        };
        HttpConnectorFuture::new(async { exchange.await.map_err(ConnectorError::io) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected value is what `botocore`'s `SigV4Auth` gives for the same request.
    #[test]
    fn the_signature_matches_botocores_for_a_model_id_with_a_colon_and_a_slash() {
        let credentials = Credentials::new("AKIDEXAMPLE", "secret-example", Some("token-example".into()), None, "test");
        let path = "/model/arn%3Aaws%3Abedrock%3Aus-west-2%3A123456789012%3Ainference-profile%2Fus.model-v1%3A0/converse-stream";
        let url = Url::parse(&format!("http://127.0.0.1:8000{path}")).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_848_000);
        let headers = vec![("content-type", "application/json")];
        let body = "{\"text\":\"東京\"}".as_bytes();
        let request = Signable { method: "POST", url: url.as_str(), headers, body, region: "us-west-2", time };
        let added = request.sign(credentials).unwrap().headers;
        let expected = "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20270102/us-west-2/bedrock/aws4_request, SignedHeaders=content-type;host;x-amz-date;x-amz-security-token, Signature=2c3e223430236ae5575869f6f7591d87052d40f444510ba150efaa9557e78d45";
        assert!(added.contains(&("authorization".into(), expected.into())), "{added:?}");
    }
}
