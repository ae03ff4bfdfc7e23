//! The options that name a connection, for `chat` and `resend`.

use blockstop_engine::Engine;
use blockstop_engine::base_url::parse_base_url;
use blockstop_engine::connections::default_url;
use blockstop_engine::error::Error;
use blockstop_engine::saved::connection::{Connection, Route};
use blockstop_engine::saved::options::ChatOptions;
use blockstop_wire::Dialect;
use url::Url;

#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// A connection from the window's settings, by name
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// anthropic (the default), bedrock-invoke, bedrock-converse, openai-chat, openai-responses, gemini or ollama
    #[arg(long, value_name = "DIALECT")]
    api: Option<Dialect>,
    /// The server, as the vendor's SDK takes it. The key in the environment is sent to it
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

/// What a command starts from: the first saved connection.
pub fn first_options(engine: &Engine) -> Result<ChatOptions, Error> {
    let route = engine.connections.list()?.first().map_or(Route::Demo, |(id, _)| Route::Saved(*id));
    Ok(ChatOptions { route, ..ChatOptions::default() })
}

impl ConnectionArgs {
    pub fn is_given(&self) -> bool {
        self.connection.is_some() || self.api.is_some() || self.base_url.is_some()
    }

    /// Points `options` at the connection that is named, and returns its URL if the user named that too. What is left
    /// out comes from the connection in use, or else from the vendor.
    pub async fn apply(
        &self,
        engine: &Engine,
        options: &mut ChatOptions,
        model: Option<&str>,
        max_tokens: Option<u32>,
    ) -> Result<Option<Url>, Error> {
        if let Some(name) = &self.connection {
            let saved =
                engine.connections.list()?.into_iter().find(|(_, saved)| saved.service().eq_ignore_ascii_case(name));
            options.model = None;
            options.route = Route::Saved(saved.ok_or(Error::NotFound("saved connection"))?.0);
        }
        if self.api.is_none() && self.base_url.is_none() && model.is_none() && max_tokens.is_none() {
            return Ok(None);
        }
        let in_use = (options.route != Route::Demo).then_some(engine.connections.of(options)?);
        let dialect = self.api.or(in_use.as_ref().map(|in_use| in_use.dialect)).unwrap_or(Dialect::Anthropic);
        let in_use = in_use.filter(|in_use| in_use.dialect == dialect);
        let (url, explicit) = match (&self.base_url, &in_use) {
            (Some(url), _) => (url.clone(), true),
            (None, Some(in_use)) => (in_use.base_url.to_string(), false),
            (None, None) => default_url(dialect).await,
        };
        let url = parse_base_url(&url)?;
        let model = model.or(in_use.as_ref().map(|in_use| in_use.model.as_str())).unwrap_or(dialect.vendor().model);
        let max_tokens = max_tokens.or(in_use.as_ref().and_then(|in_use| in_use.max_tokens));
        let mut connection = Connection::new(dialect, &url, model, max_tokens)?;
        if let Some(same) = in_use.filter(|in_use| in_use.base_url == connection.base_url) {
            connection = Connection { model: connection.model, max_tokens, ..same };
        }
        (options.route, options.model, options.max_tokens) = (Route::Named(connection), None, None);
        Ok(explicit.then_some(url))
    }
}
