//! The entries of saved history.

use std::collections::HashMap;

use blockstop_recording::branch::{BranchSlice, StoredExchange, StoredMessage};
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::notice::{Notice, NoticeKind};
use blockstop_wire::Json;
use blockstop_wire::history::{Content, Message, Part};
use blockstop_wire::input::readable;

use super::entry::{Entry, EntryItem, Footer, NoticeAction, block_entry, joined, notice_entry};
use crate::call_card::CallCard;
use crate::spending::Spending;

/// `in_turn` says that a turn is running, here or elsewhere, so that an open end is no interruption.
pub fn stored_entries(slice: &BranchSlice, in_turn: bool) -> Vec<Entry> {
    Transcript { slice, in_turn }.entries()
}

struct Transcript<'a> {
    slice: &'a BranchSlice,
    in_turn: bool,
}

impl Transcript<'_> {
    fn entries(&self) -> Vec<Entry> {
        let mut children: HashMap<MessageId, Vec<&StoredExchange>> = HashMap::new();
        self.slice.exchanges.iter().for_each(|exchange| children.entry(exchange.parent).or_default().push(exchange));
        let turns: Vec<_> =
            self.slice.messages.chunk_by(|_, next| !matches!(next.message, Message::User { .. })).collect();
        // Every message since the last reply could be the one that a provider rejects.
        let unanswered = turns.iter().rposition(|turn| turn.len() > 1).unwrap_or(0);
        let entries = turns.iter().enumerate().flat_map(|(at, turn)| {
            let is_last = self.slice.at_end && at + 1 == turns.len();
            self.turn(turn, &children, is_last, self.slice.at_end && !is_last && at >= unanswered)
        });
        entries.collect()
    }

    fn turn(
        &self,
        turn: &[StoredMessage],
        children: &HashMap<MessageId, Vec<&StoredExchange>>,
        is_last: bool,
        may_block: bool,
    ) -> Vec<Entry> {
        let prompt = turn.first().map(|prompt| prompt.id);
        let mut entries = Vec::new();
        let mut forks = Vec::new();
        let mut answering = None;
        let mut spending = Spending::default();
        let mut models = Vec::new();
        for (position, stored) in turn.iter().enumerate() {
            let next = turn.get(position + 1);
            let card = |exchange: &StoredExchange, kept: bool| {
                let notice = exchange.notice.as_ref().filter(|notice| kept || !notice.kind.keeps_reply())?;
                if self.slice.adapted_to.contains(&exchange.id) {
                    return Some(notice_entry(Some(exchange.id), &notice.learned(), vec![NoticeAction::Undo], None));
                }
                let actions = match next {
                    None if is_last && Some(exchange.id) == self.latest() => actions(notice, kept),
                    None if may_block && !kept => vec![NoticeAction::Edit],
                    _ => Vec::new(),
                };
                Some(notice_entry(Some(exchange.id), notice, actions, prompt))
            };
            entries.extend(
                self.said(stored, &turn[position + 1..])
                    .into_iter()
                    .map(|entry| Entry { message: Some(stored.id), ..entry }),
            );
            if next.is_none_or(|next| next.exchange != stored.exchange) {
                entries.extend(answering.take().and_then(|exchange| card(exchange, true)));
            }
            for exchange in children.get(&stored.id).into_iter().flatten() {
                entries.extend(self.left_out(exchange));
                if next.is_some_and(|next| next.exchange == Some(exchange.id)) {
                    answering = Some(*exchange);
                    models.push(exchange.model.as_str());
                    spending.add(exchange.usage.unwrap_or_default(), exchange.cost);
                } else {
                    entries.extend(card(exchange, false));
                }
            }
            // An imported reply has no exchange.
            if let (Message::Assistant { origin, .. }, None) = (&stored.message, stored.exchange) {
                models.push(&origin.model);
            }
            if next.is_some() || is_last {
                forks.extend(self.slice.tree.fork(Some(stored.id), next.map(|next| next.id)));
            }
        }
        if is_last && self.in_turn {
            return entries;
        }
        let open_end =
            turn.last().is_some_and(|last| !matches!(last.message, Message::Assistant { paused: false, .. }));
        let offers_way_on = matches!(entries.last(), Some(Entry { item: EntryItem::Notice(card), .. }) if card.actions.iter().any(|action| *action != NoticeAction::Undo));
        if is_last && open_end && !offers_way_on {
            let entry = notice_entry(
                self.latest(),
                &Notice::interrupted(),
                vec![NoticeAction::Resume, NoticeAction::Edit],
                prompt,
            );
            entries.push(Entry { key: "interrupted".into(), ..entry });
        }
        models.dedup();
        let reply = turn.get(1).map(|reply| reply.id);
        let footer = Footer {
            answers: prompt.filter(|_| reply.is_some()),
            reply,
            has_alternative: prompt.is_some_and(|prompt| self.slice.tree.replies(prompt).any(|own| Some(own) != reply)),
            model: models.join(", "),
            forks,
            spending: spending.view(),
        };
        if let Some(last) = entries.last_mut().filter(|_| footer.answers.is_some() || !footer.forks.is_empty()) {
            last.footer = Some(footer);
        }
        entries
    }

    /// Names the files that an exchange is the first to leave out.
    fn left_out(&self, exchange: &StoredExchange) -> Option<Entry> {
        let earlier = &self.slice.exchanges[..self.slice.exchanges.partition_point(|other| other.id < exchange.id)];
        let known = earlier.last().map_or(&[][..], |previous| &previous.left_out);
        let files: Vec<_> = exchange.left_out.iter().filter(|file| !known.contains(file)).collect();
        let notice = Notice::left_out(&files, &exchange.service)?;
        Some(Entry { key: format!("l{}", exchange.id), ..notice_entry(Some(exchange.id), &notice, Vec::new(), None) })
    }

    fn said(&self, stored: &StoredMessage, later: &[StoredMessage]) -> Vec<Entry> {
        let (id, parts) = match &stored.message {
            Message::User { text, attachments } => {
                let fork =
                    self.slice.tree.get(stored.id).and_then(|node| self.slice.tree.fork(node.parent, Some(node.id)));
                let user =
                    EntryItem::User { id: stored.id, text: text.clone(), attachments: attachments.clone(), fork };
                let line = (self.slice.remembers_from == Some(stored.id))
                    .then(|| Entry::new("forgotten".into(), None, EntryItem::Forgotten));
                return line.into_iter().chain([Entry::new(format!("m{}", stored.id), None, user)]).collect();
            }
            Message::Assistant { parts, .. } => (stored.id, parts),
            Message::Result { .. } => return Vec::new(),
        };
        if parts.iter().all(|part| matches!(&part.content, Content::Text(text) if text.trim().is_empty())) {
            let empty = Notice::halted("The reply was empty", "The model ended its turn without saying anything.");
            return vec![Entry {
                key: format!("e{id}"),
                exchange: stored.exchange,
                ..notice_entry(stored.exchange, &empty, Vec::new(), None)
            }];
        }
        joined(parts.iter().map(|Part { block, content, fields }| {
            let item = match (content, stored.exchange) {
                (Content::Text(text), _) => EntryItem::text(text, fields, false),
                (Content::Thinking { text, .. }, _) => EntryItem::Thinking { text: text.clone(), open: false },
                (Content::Call { name, input, .. }, Some(exchange)) => {
                    let run = self.slice.runs.get(&exchange).and_then(|runs| runs.get(block));
                    EntryItem::Call(CallCard::stored(exchange, *block, name, input.text(), run))
                }
                (Content::Opaque { label, .. }, Some(exchange)) => {
                    EntryItem::Opaque { exchange, block: *block, label: label.clone() }
                }
                (Content::Call { name, input, .. }, None) => {
                    let result = Message::results(later.iter().map(|stored| &stored.message))
                        .find(|(answered, _)| answered == block);
                    let result = result.map_or_default(|(_, result)| format!("\n\n{}", result.text));
                    EntryItem::Imported { label: format!("Call {name}"), text: format!("{}{result}", readable(input)) }
                }
                (Content::Opaque { label, .. }, None) => {
                    EntryItem::Imported { label: label.clone(), text: Json::of(fields).text().to_owned() }
                }
            };
            match stored.exchange {
                Some(exchange) => block_entry(exchange, *block, item),
                None => Entry::new(format!("i{id}.{block}"), None, item),
            }
        }))
    }

    fn latest(&self) -> Option<ExchangeId> {
        self.slice.latest.as_ref().map(|latest| latest.id)
    }
}

fn actions(notice: &Notice, kept: bool) -> Vec<NoticeAction> {
    use NoticeAction::{Continue, Edit, Forget, KeepText, NewChat, Resume, Retry, RetryHigher, Settings};
    let mut actions = match notice.kind {
        NoticeKind::Halted => return vec![Resume, Edit],
        NoticeKind::Failed if notice.has_text && !kept => vec![Retry, Edit, KeepText],
        NoticeKind::Failed | NoticeKind::Stopped => vec![Retry, Edit],
        NoticeKind::Misconfigured => vec![Retry, Edit, Settings],
        NoticeKind::TokenLimit => vec![RetryHigher, Edit],
        NoticeKind::ContextLimit if kept => return vec![Forget, Continue, Edit, NewChat],
        NoticeKind::ContextLimit => return vec![Forget, Edit, NewChat],
        NoticeKind::Declined => vec![Edit, Retry],
        NoticeKind::Runaway => return vec![Retry, Edit],
        NoticeKind::CallAsText => return Vec::new(),
        NoticeKind::Adjusted => Vec::new(),
    };
    if kept {
        actions.insert(0, Continue);
    }
    actions
}
