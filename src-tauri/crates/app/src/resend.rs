//! The resend that is on the screen. Its request may be long, so its variants are made once and not at each look.

use std::sync::Arc;

use blockstop_engine::Engine;
use blockstop_engine::connections::form::ConnectionForm;
use blockstop_engine::error::{Error, Result};
use blockstop_engine::id::CaptureId;
use blockstop_engine::resends::handle::Progress;
use blockstop_engine::resends::plan::{Order, check_count};
use blockstop_engine::saved::capture::Captured;
use blockstop_engine::saved::connection::{Connection, Route};
use blockstop_recording::cost::PriceBasis;
use blockstop_recording::demo_model::DEMO_MODEL;
use blockstop_recording::resend::original::{Original, ResendError};
use blockstop_recording::resend::variant::{Variant, VariantId};
use blockstop_view::resend::card::{TrialRow, VariantCard, VariantFacts};
use blockstop_view::resend::differences::{Compared, Difference, differences};
use blockstop_view::resend::estimate::{BatchEstimate, PlannedRequests};
use blockstop_view::resend::form::VariantForm;
use blockstop_wire::Dialect;
use blockstop_wire::resend::{ChangeError, RequestChanges, RequestParts};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::capture_rows::CaptureRows;

/// What the user has chosen for the next batch.
#[derive(Debug, Deserialize, TS)]
#[ts(export)]
pub struct ResendChoices {
    pub route: Option<Route>,
    pub times: u32,
    pub left_out: Vec<VariantId>,
}

#[derive(Debug, Serialize, TS)]
#[ts(export)]
pub struct ResendView {
    /// Such as `request 5 of claude · Fix calc.py`.
    pub source: String,
    /// The name of its API.
    pub api: &'static str,
    /// Those that speak it.
    pub connections: Vec<ResendConnection>,
    /// The start of another. It has no address, since a recording never chooses where a key goes.
    pub new_connection: Option<ConnectionForm>,
    pub cards: Vec<VariantCard>,
    pub variants: Vec<VariantRow>,
    /// The variants that the next batch would send, and what the provider would run for them.
    pub chosen: Vec<VariantId>,
    pub provider_tools: Vec<String>,
    /// `None` until a connection is picked.
    pub estimate: Option<BatchEstimate>,
    /// Why that batch cannot be sent.
    pub refusal: Option<String>,
    /// Of a batch that this program is sending.
    pub progress: Option<ResendProgress>,
    /// Why the last batch could not go on.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct ResendConnection {
    pub route: Route,
    pub name: String,
    pub host: String,
}

#[derive(Debug, Serialize, TS)]
pub struct VariantRow {
    pub id: VariantId,
    pub differences: Vec<Difference>,
    pub is_sent: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct ResendProgress {
    pub total: u32,
    pub ended: u32,
    /// When the last wait for the server ends, in milliseconds since 1970.
    pub waits_until: i64,
}

pub struct OpenResend {
    engine: Arc<Engine>,
    rows: Arc<CaptureRows>,
    loaded: Mutex<Option<Loaded>>,
}

struct Loaded {
    capture: CaptureId,
    original: Original,
    dialects: Vec<Dialect>,
    parts: RequestParts,
    variants: Vec<MadeVariant>,
}

struct MadeVariant {
    id: VariantId,
    variant: Variant,
    model: String,
    body_bytes: usize,
    provider_tools: Vec<String>,
    differences: Vec<Difference>,
    /// Why it cannot be sent.
    refusal: Option<String>,
}

impl OpenResend {
    pub fn new(engine: Arc<Engine>, rows: Arc<CaptureRows>) -> Self {
        Self { engine, rows, loaded: Mutex::default() }
    }

    pub fn view(&self, capture: CaptureId, choices: &ResendChoices) -> Result<ResendView> {
        let loaded = self.load(capture)?;
        // Read before the rows, so that a request that starts in between is not left out of both.
        let progress = self.engine.resends.progress(capture).unwrap_or_default();
        let rows = self.rows.of(capture)?;
        let facts = loaded.variants.iter().map(|made| (made.id, &made.variant, made.model.clone()));
        let cards = variant_cards(facts, rows.values(), &progress);
        let is_sent = |id| cards.iter().any(|card| card.variant == id && (card.unsent > 0 || !card.tiles.is_empty()));
        let variants = loaded.variants.iter().map(|made| VariantRow {
            id: made.id,
            differences: made.differences.clone(),
            is_sent: is_sent(made.id),
        });
        let variants = variants.collect();

        let chosen: Vec<_> = loaded.variants.iter().filter(|made| !choices.left_out.contains(&made.id)).collect();
        let mut provider_tools: Vec<_> = chosen.iter().flat_map(|made| made.provider_tools.clone()).collect();
        provider_tools.sort_unstable();
        provider_tools.dedup();
        let connections = self.connections(&loaded)?;
        let picked = connections.iter().find(|(route, _)| Some(route) == choices.route.as_ref());
        let refusal = check_count(chosen.len(), choices.times).err().map(|error| error.to_string());
        let refusal = refusal.or_else(|| chosen.iter().find_map(|made| made.refusal.clone()));
        let estimate = picked.filter(|_| refusal.is_none()).map(|(_, connection)| {
            let planned = chosen.iter().map(|made| PlannedRequests {
                basis: PriceBasis {
                    model: &made.model,
                    url: connection.base_url.as_str(),
                    dialect: Some(connection.dialect),
                    started_at: 0,
                },
                body_bytes: made.body_bytes,
                times: choices.times,
            });
            BatchEstimate::of(&loaded.original, &planned.collect::<Vec<_>>())
        });
        let Progress { total, ended, waits_until, problem, is_over, .. } = progress;
        Ok(ResendView {
            source: loaded.original.source.clone(),
            api: loaded.dialects.first().map_or_default(|dialect| dialect.api().title),
            connections: connections.into_iter().map(ResendConnection::of).collect(),
            new_connection: loaded.dialects.first().map(|dialect| ConnectionForm {
                model: loaded.variants.first().map_or_default(|made| made.model.clone()),
                ..ConnectionForm::blank(*dialect)
            }),
            chosen: chosen.iter().map(|made| made.id).collect(),
            progress: (total > 0 && !is_over).then_some(ResendProgress { total, ended, waits_until }),
            cards,
            variants,
            provider_tools,
            estimate,
            refusal,
            problem,
        })
    }

    pub fn form(&self, capture: CaptureId, id: Option<VariantId>) -> Result<VariantForm> {
        let loaded = self.load(capture)?;
        let find = |id| loaded.variants.iter().find(|made| made.id == id).ok_or(Error::NotFound("variant"));
        let variant = id.map(find).transpose()?.map_or_default(|made| made.variant.clone());
        Ok(VariantForm::of(&loaded.parts, loaded.original.called.as_deref(), &variant))
    }

    pub fn save(&self, capture: CaptureId, replaces: Option<VariantId>, form: VariantForm) -> Result<VariantId> {
        let variant = form.read(&self.load(capture)?.parts).map_err(Error::Setting)?;
        self.engine.resends.save_variant(capture, replaces, &variant)
    }

    /// Takes the provider's tools out of these variants. Returns those that still have them: they have been sent, so
    /// each has got a copy without.
    pub fn leave_out_provider_tools(&self, capture: CaptureId, ids: &[VariantId]) -> Result<Vec<VariantId>> {
        let (loaded, mut kept) = (self.load(capture)?, Vec::new());
        for made in loaded.variants.iter().filter(|made| ids.contains(&made.id) && !made.provider_tools.is_empty()) {
            let changes = RequestChanges { without_provider_tools: true, ..made.variant.changes.clone() };
            let is_there = loaded.variants.iter().any(|other| other.variant.changes == changes);
            let without = Variant { name: made.variant.name.clone(), changes };
            if is_there || self.engine.resends.save_variant(capture, Some(made.id), &without)? != made.id {
                kept.push(made.id);
            }
        }
        Ok(kept)
    }

    pub async fn send(&self, capture: CaptureId, order: &Order) -> Result<()> {
        let resends = &self.engine.resends;
        let ready = resends.prepare(&resends.original(capture)?, &resends.variants(capture)?, order, None).await?;
        resends.start(capture, ready, Box::new(|_, _, _| ()))
    }

    fn connections(&self, loaded: &Loaded) -> Result<Vec<(Route, Connection)>> {
        let saved = self.engine.connections.list()?.into_iter().map(|(id, connection)| (Route::Saved(id), connection));
        let mut all: Vec<_> = saved.filter(|(_, connection)| loaded.dialects.contains(&connection.dialect)).collect();
        // Its replies are scripted, so they say nothing about another model's request.
        if loaded.parts.model == DEMO_MODEL {
            all.push((Route::Demo, self.engine.connections.get(&Route::Demo)?));
        }
        Ok(all)
    }

    fn load(&self, capture: CaptureId) -> Result<MappedMutexGuard<'_, Loaded>> {
        let mut guard = self.loaded.lock();
        let mut loaded = match guard.take() {
            Some(loaded) if loaded.capture == capture => loaded,
            _ => {
                let original = self.engine.resends.original(capture)?;
                let (dialects, parts) = (original.request().dialects(), original.request().parts());
                Loaded { capture, original, dialects, parts, variants: Vec::new() }
            }
        };
        let mut known = std::mem::take(&mut loaded.variants);
        for (id, variant) in self.engine.resends.variants(capture)? {
            let same = known.extract_if(.., |made| made.id == id && made.variant == variant).next();
            let made = same.unwrap_or_else(|| loaded.make(id, variant));
            loaded.variants.push(made);
        }
        Ok(MutexGuard::map(guard, |slot| slot.insert(loaded)))
    }
}

impl Loaded {
    fn make(&self, id: VariantId, variant: Variant) -> MadeVariant {
        let vary = |changes: &RequestChanges| {
            self.original.request().varied(*self.dialects.first().ok_or(ChangeError::Unreadable)?, changes)
        };
        let (request, refusal) = match vary(&variant.changes) {
            Ok(request) => (request, None),
            Err(error) => (Default::default(), Some(Error::from(ResendError::from(error)).to_string())),
        };
        let left_out = match variant.changes.without_provider_tools {
            true => vary(&RequestChanges { without_provider_tools: false, ..variant.changes.clone() }).ok(),
            false => None,
        };
        let left_out = &left_out.map_or_default(|with_them| with_them.provider_tools);
        let compared =
            Compared { parts: &self.parts, body_before: &self.original.body, body_after: &request.body, left_out };
        MadeVariant {
            id,
            differences: differences(&variant.changes, &compared),
            variant,
            body_bytes: request.body.len(),
            model: request.model,
            provider_tools: request.provider_tools,
            refusal,
        }
    }
}

impl ResendConnection {
    fn of((route, connection): (Route, Connection)) -> Self {
        let host = if route == Route::Demo { "scripted" } else { connection.base_url.authority() };
        Self { name: connection.service().to_owned(), host: host.to_owned(), route }
    }
}

/// Each variant comes with the model that it asks for.
pub fn variant_cards<'a>(
    variants: impl Iterator<Item = (VariantId, &'a Variant, String)>,
    rows: impl Iterator<Item = &'a Captured>,
    progress: &Progress,
) -> Vec<VariantCard> {
    let facts = variants.map(|(id, variant, model)| VariantFacts {
        id,
        label: variant.label(),
        model,
        unsent: progress.unsent.get(&id).copied().unwrap_or(0),
        is_given_up: progress.given_up.contains(&id),
    });
    let rows = rows.filter_map(|row| Some(TrialRow { id: row.id, summary: &row.summary, trial: row.trial.as_ref()? }));
    VariantCard::all(&facts.collect::<Vec<_>>(), &rows.collect::<Vec<_>>())
}
