//! One item of a response's output, from its opening to its final form.

use super::call_kind::{self, CallKind};
use super::final_output::ItemOutline;
use super::object_input::ObjectInput;
use crate::dialect::api::Emit;
use crate::dialect::unknown_frames;
use crate::event::{BlockIndex, BlockStart, Event, InputForm};
use crate::finding::Code;
use crate::json::{Fields, Json, member};

/// Items that we do not interpret, but that are no surprise. So is any `*_call`, `*_output` or `mcp_*`.
const OPAQUE_ITEMS: [&str; 4] = ["compaction", "additional_tools", "configuration_update", "program"];

#[derive(Default)]
pub struct Item {
    pub call: Option<CallKind>,
    /// It is a call that the provider runs.
    pub is_hosted: bool,
    pub has_deltas: bool,
    pub has_final_input: bool,
    pub done: bool,
    pub outline: ItemOutline,
    call_id: String,
    object: Option<ObjectInput>,
}

impl Item {
    pub fn open(index: BlockIndex, item: Fields, hosts_shell: bool, emit: Emit) -> Self {
        let mut state = Self { outline: ItemOutline::opening(&item), ..Self::default() };
        let label: String = member(&item, "type").unwrap_or_default();
        let (kind, fields) = match label.as_str() {
            "message" => (BlockStart::Text, Fields::new()),
            "reasoning" => (BlockStart::Thinking, Fields::new()),
            label if let Some(kind) = CallKind::named(label) => {
                state.is_hosted =
                    kind == CallKind::Shell && (hosts_shell || call_kind::is_hosted(member(&item, "environment")));
                state.open_call(index, kind, &item, emit);
                return state;
            }
            _ => {
                let expected = label.ends_with("_call") || label.ends_with("_output") || label.starts_with("mcp_");
                if !expected && !OPAQUE_ITEMS.contains(&label.as_str()) {
                    emit(unknown_frames::unknown_block(&label));
                }
                let answers = member(&item, "call_id").filter(|_| label == "shell_call_output");
                (BlockStart::Opaque { label, answers, reasoning: false }, item)
            }
        };
        emit(Event::Open { index, kind, fields });
        state
    }

    fn open_call(&mut self, index: BlockIndex, kind: CallKind, item: &Fields, emit: Emit) {
        self.call = Some(kind);
        self.call_id = member(item, "call_id").unwrap_or_default();
        let key = kind.input_key();
        let mut input = member(item, key);
        if kind.form() == InputForm::Object {
            self.object = Some(ObjectInput::new(member(item, key).unwrap_or_default()));
            input = member::<Json>(item, key).map(|object| object.text().to_owned());
        }
        let name = kind.name_in(item).unwrap_or_default();
        let start = BlockStart::Call { id: self.call_id.clone(), name, server: self.is_hosted, input };
        let fields = if kind.keeps("type") {
            crate::fields! { "type": kind.item_type() }
        } else {
            Fields::new()
        };
        emit(Event::Open { index, kind: start, fields });
        if kind != CallKind::Function {
            emit(Event::Form { index, form: kind.form() });
        }
    }

    /// Opens a call whose own opening never came, which the assembler would take for a function's.
    pub fn imply_call(&mut self, index: BlockIndex, kind: CallKind, emit: Emit) {
        if self.call.is_none() {
            emit(Event::Deviation(
                Code::OutOfOrder,
                format!("Content arrived for block {index} without a matching start."),
            ));
            self.open_call(index, kind, &Fields::new(), emit);
        }
    }

    /// The event for the text that `write` adds to an operation or an action.
    pub fn write_object(
        &mut self,
        index: BlockIndex,
        kind: CallKind,
        write: impl FnOnce(&mut ObjectInput) -> String,
        emit: Emit,
    ) -> Event<'static> {
        self.imply_call(index, kind, emit);
        match self.object.as_mut().map(write) {
            Some(text) if text.is_empty() => Event::Progress,
            Some(text) => Event::Fragment { index, piece: text.into() },
            None => Event::Lost(format!("it is for a {}, and block {index} is none", kind.item_type())),
        }
    }

    pub fn host(&mut self, index: BlockIndex, emit: Emit) {
        if self.call == Some(CallKind::Shell) && !std::mem::replace(&mut self.is_hosted, true) {
            emit(Event::Hosted { index });
        }
    }

    /// Whether it is an operation or an action that lacks its end, and this is its final form.
    pub fn waits_for(&self, last: &Fields) -> bool {
        !self.done && self.object.is_some() && member(last, "call_id") == Some(self.call_id.as_str())
    }

    pub fn final_input(&mut self, index: BlockIndex, input: Option<Json>, emit: Emit) {
        self.has_final_input = true;
        let Some(input) = input else { return };
        if input.text().starts_with('{') && self.object.is_none() {
            emit(unknown_frames::as_object());
        }
        emit(Event::FinalInput { index, text: input.read().unwrap_or_else(|| input.text().to_owned()) });
    }

    /// The final item is the one to replay: the copy that opened it may be partial.
    pub fn close(&mut self, index: BlockIndex, mut item: Fields, refusal: &mut String, emit: Emit) {
        let incomplete = member(&item, "status") == Some("incomplete");
        let parts = |list, key| {
            let parts = member::<Vec<Fields>>(&item, list).unwrap_or_default();
            parts.iter().filter_map(|part| member::<String>(part, key)).collect::<Vec<_>>()
        };
        match member::<String>(&item, "type").unwrap_or_default().as_str() {
            "message" => {
                if !self.has_deltas {
                    emit(Event::Text { index, piece: parts("content", "text").concat().into() });
                }
                *refusal = parts("content", "refusal").pop().unwrap_or(std::mem::take(refusal));
                let content = member::<Vec<Fields>>(&item, "content").unwrap_or_default();
                let cited: Vec<Json> =
                    content.iter().filter_map(|part| member::<Vec<Json>>(part, "annotations")).flatten().collect();
                item.retain(|key, value| key == "phase" && value.text() != "null");
                if !cited.is_empty() {
                    item.insert("citations".into(), Json::of(&cited));
                }
            }
            "reasoning" => {
                let text = [parts("summary", "text"), parts("content", "text")].concat().join("\n\n");
                if !self.has_deltas {
                    emit(Event::Thinking { index, piece: text.into() });
                }
                emit(Event::Signature { index, signature: member(&item, "encrypted_content").unwrap_or_default() });
                item.shift_remove("status");
            }
            label if let Some(kind) = CallKind::named(label) => {
                self.close_call(index, kind, &item, incomplete, emit);
                item.retain(|key, _| kind.keeps(key));
            }
            _ => {}
        }
        self.done = true;
        emit(Event::Amend { index, fields: item });
        emit(Event::Close { index, incomplete });
    }

    fn close_call(&mut self, index: BlockIndex, kind: CallKind, item: &Fields, incomplete: bool, emit: Emit) {
        let input = member::<Json>(item, kind.input_key());
        match self.object.as_ref().filter(|object| object.is_begun()) {
            // Its JSON is left open, as that of any input that was cut.
            Some(_) if incomplete || self.done => {}
            Some(object) => {
                let last = input.as_ref().and_then(Json::read).unwrap_or_default();
                emit(Event::Fragment { index, piece: object.end(&last).into() });
                self.final_input(index, input, emit);
            }
            None => self.final_input(index, input, emit),
        }
        if let (Some(id), Some(name)) = (member(item, "call_id"), kind.name_in(item)) {
            emit(Event::Rename { index, id, name });
        }
        if call_kind::is_hosted(member(item, "environment")) {
            self.host(index, emit);
        }
    }
}
