//! What a batch of a resend is to send, checked before anything goes out.

use blockstop_recording::headers::Headers;
use blockstop_recording::resend::original::{Original, ResendError};
use blockstop_recording::resend::trial::CallExpected;
use blockstop_recording::resend::variant::{Variant, VariantId};
use blockstop_wire::request::ToolChoice;
use blockstop_wire::resend::VariedRequest;
use serde::Deserialize;
use ts_rs::TS;

use crate::connections::destination::Destination;
use crate::error::{Error, Result};
use crate::saved::connection::{Connection, Route};

pub const MOST_REQUESTS: usize = 100;

#[derive(Clone, Debug, Deserialize, TS)]
#[ts(export, rename = "ResendOrder")]
pub struct Order {
    pub route: Route,
    pub variants: Vec<VariantId>,
    /// How often each is sent.
    pub times: u32,
    /// The user has agreed that the provider runs its own tools.
    pub allows_provider_tools: bool,
}

pub(super) struct Plan {
    pub variants: Vec<PlannedVariant>,
    pub headers: Headers,
    pub times: u32,
}

pub(super) struct PlannedVariant {
    pub id: VariantId,
    pub label: String,
    pub request: VariedRequest,
    pub expected: CallExpected,
}

/// A plan with its credentials.
pub struct Ready {
    pub(super) plan: Plan,
    pub(super) destination: Destination,
}

impl Ready {
    /// The one that each variant asks for.
    pub fn models(&self) -> Vec<String> {
        self.plan.variants.iter().map(|variant| variant.request.model.clone()).collect()
    }
}

pub fn check_count(variants: usize, times: u32) -> Result<()> {
    match variants.saturating_mul(times as usize) {
        _ if variants == 0 => Err(Error::Setting("No variant is chosen, so there is nothing to send.".into())),
        0 => Err(Error::Setting("Send the request at least once.".into())),
        1..=MOST_REQUESTS => Ok(()),
        requests => Err(Error::Setting(format!(
            "That is {requests} requests, and at most {MOST_REQUESTS} go at a time. Send fewer, and more afterwards."
        ))),
    }
}

impl Plan {
    pub fn of(
        original: &Original,
        variants: &[(VariantId, Variant)],
        order: &Order,
        connection: &Connection,
    ) -> Result<Self> {
        let chosen: Vec<_> = variants.iter().filter(|(id, _)| order.variants.contains(id)).collect();
        check_count(chosen.len(), order.times)?;
        let dialects = original.request().dialects();
        if let Some(&recorded) = dialects.first().filter(|_| !dialects.contains(&connection.dialect)) {
            return Err(Error::OtherApi { recorded, service: connection.service().into(), spoken: connection.dialect });
        }
        let mut planned = Vec::new();
        for (id, variant) in chosen {
            let request = original.request().varied(connection.dialect, &variant.changes).map_err(ResendError::from)?;
            if !request.provider_tools.is_empty() && !order.allows_provider_tools {
                return Err(Error::ProviderTools(request.provider_tools));
            }
            let expected = match &request.choice {
                ToolChoice::Tool(name) => CallExpected::Demanded(Some(name.clone())),
                ToolChoice::Any => CallExpected::Demanded(None),
                ToolChoice::Auto if original.called.is_some() => CallExpected::AsRecorded,
                ToolChoice::Auto => CallExpected::No,
            };
            planned.push(PlannedVariant { id: *id, label: variant.label(), request, expected });
        }
        let mut headers = original.headers.clone();
        headers.retain(|(name, _)| connection.dialect.api().resend.kept_headers.contains(&name.as_str()));
        Ok(Self { variants: planned, headers, times: order.times })
    }
}
