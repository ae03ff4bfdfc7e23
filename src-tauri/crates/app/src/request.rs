//! Everything that a page can ask for. The TypeScript types `Request` and `Responses` are generated from this one list.

use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::{Pin, pin};

use blockstop_engine::blocking::blocking;
use blockstop_engine::captures::budget::BudgetUsage;
use blockstop_engine::captures::search::CaptureHits;
use blockstop_engine::connections::form::{ConnectionForm, ConnectionSettings, KeyChange, ModelList};
use blockstop_engine::conversations::search::SearchHits;
use blockstop_engine::demos::draft::{DemoDraft, DemoOutline};
use blockstop_engine::demos::library::{DemoFile, DemoRow};
use blockstop_engine::demos::maker::DemoPreview;
use blockstop_engine::demos::threads::DemoThread;
use blockstop_engine::error::Result;
use blockstop_engine::id::{CaptureId, ConversationId, SetupId};
use blockstop_engine::importer::ImportSource;
use blockstop_engine::listeners::listener::ListenerInfo;
use blockstop_engine::mcp::offers::{OfferContent, OfferList, OfferPick};
use blockstop_engine::mcp::servers::ImportedServers;
use blockstop_engine::net::faults::Faults;
use blockstop_engine::probe::ProbeResult;
use blockstop_engine::resends::plan::Order;
use blockstop_engine::saved::capture::RecordingSet;
use blockstop_engine::saved::connection::Route;
use blockstop_engine::saved::conversation::ScrollPosition;
use blockstop_engine::saved::edit::MessageEdit;
use blockstop_engine::saved::server::ServerForm;
use blockstop_engine::tools::mocks::MockTool;
use blockstop_engine::trash::{Deletable, Deletion};
use blockstop_engine::turns::handle::TurnCommand;
use blockstop_engine::turns::input::{TurnOptions, UserInput};
use blockstop_engine::window::{Appearance, PaneLayout};
use blockstop_recording::branch::MessageWindow;
use blockstop_recording::form::{FieldProblems, FieldValues, FormAnswer};
use blockstop_recording::id::{ExchangeId, MessageId};
use blockstop_recording::resend::variant::VariantId;
use blockstop_view::demo_player::{DemoCommand, DemoView};
use blockstop_view::highlight::{Highlight, Selection};
use blockstop_view::lines::page::Page;
use blockstop_view::lines::values::{FoundValue, ValueLookup};
use blockstop_view::moment::Until;
use blockstop_view::readable::request::RequestOutline;
use blockstop_view::resend::form::VariantForm;
use blockstop_view::timeline::Timeline;
use blockstop_view::trail::TrailStep;
use blockstop_view::transcript::find::FindHit;
use blockstop_wire::Json;
use blockstop_wire::json::Fields;
use blockstop_wire::media::Attachment;
use serde::Deserialize;
use ts_rs::TS;

use crate::capture_run::{NextFinding, RunPage, RunPageRequest};
use crate::capture_table::{CapturePage, CapturePageRequest};
use crate::chat::comparison::{ModelChoice, OtherAnswer, go_on_from, other_answer, regenerate};
use crate::chat::notices::{continue_reply, retry};
use crate::chat::open::OpenedConversation;
use crate::chat::options::OptionChange;
use crate::client::{Client, Update};
use crate::commands::{COMMANDS, MenuCommand};
use crate::error::{AppError, ErrorKind};
use crate::folders::complete_folder;
use crate::import::{ImportOutcome, SortedDrop, sort_drop};
use crate::inspector::source::{InspectRequest, InspectResponse, PageRequest, TextSource};
use crate::resend::{ResendChoices, ResendView};
use crate::servers::{KnownConfig, ServerView, configs_on_this_machine, import_servers, server_views};
use crate::settings::{
    KeyStatus, SavedConnection, key_status, restart_server, save_connection, save_mock, save_server,
};
use crate::share::{ShareDraft, ShareSource};
use crate::traffic::{
    CaptureList, ListenDefaults, arm, capture_list, listen_defaults, start_replay, start_tap, upstream_advice,
};

/// Each line is a request with its members, the type of its response, and how that is worked out.
macro_rules! requests {
    (|$client:ident, $engine:ident| $($(#[$doc:meta])* $name:ident { $($member:ident: $kind:ty),* } -> $response:ty = $answer:expr;)*) => {
        #[derive(Deserialize, TS, strum::IntoStaticStr)]
        #[serde(rename_all = "camelCase")]
        #[ts(export, tag = "name", content = "args")]
        #[allow(clippy::enum_variant_names, reason = "some are about a recorded request")]
        enum Request {
            $($(#[$doc])* $name { $($member: $kind),* }),*
        }

        /// The response to each request, by its name.
        #[derive(TS)]
        #[ts(export, rename_all = "camelCase")]
        #[allow(dead_code, non_snake_case, reason = "it exists only as a TypeScript type")]
        struct Responses {
            $($name: $response),*
        }

        async fn answer($client: &Client, request: Request) -> Result<Json> {
            let $engine = &*$client.engine;
            Ok(match request {
                $(Request::$name { $($member),* } => {
                    let response: $response = $answer;
                    Json::of(&response)
                }),*
            })
        }
    };
}

/// A request as the page writes it. Serde could read [`Request`] in this form too, but with over twice the code.
#[derive(Deserialize)]
struct NamedRequest {
    name: String,
    args: Json,
}

/// Carries out a request, and gives its response. The box has the code compiled here, and not again for each program.
pub fn dispatch<'a>(
    client: &'a Client,
    request: &'a Json,
) -> Pin<Box<dyn Future<Output = Result<Json, AppError>> + Send + 'a>> {
    Box::pin(async move {
        let unreadable = |why| AppError::new(ErrorKind::Invalid, format!("The request cannot be read: {why}."));
        carry_out(client, read(request).map_err(unreadable)?).await
    })
}

fn read(request: &Json) -> serde_json::Result<Request> {
    let NamedRequest { name, args } = serde_json::from_str(request.text())?;
    serde_json::from_str(Json::of(&Fields::from([(name, args)])).text())
}

async fn carry_out(client: &Client, request: Request) -> Result<Json, AppError> {
    let name = <&str>::from(&request);
    let mut answer = pin!(answer(client, request));
    // Most requests read the store or decode, which must not hold up a stream on the same thread.
    let answered = poll_fn(|context| blocking(|| answer.as_mut().poll(context))).await;
    answered
        .inspect_err(|error| tracing::warn!(request = name, error = <&str>::from(error), "refused"))
        .map_err(AppError::from)
}

requests! { |client, engine|
    Commands {} -> &'static [MenuCommand] = COMMANDS;
    Layout {} -> PaneLayout = engine.window.layout()?;
    SetLayout { layout: PaneLayout } -> () = engine.window.set_layout(&layout)?;
    Appearance {} -> Appearance = engine.window.appearance()?;
    SetAppearance { appearance: Appearance } -> () = engine.window.set_appearance(&appearance)?;
    /// Takes in what other programs have written.
    Refresh {} -> () = engine.external_writes.refresh()?;
    Folders { path: String } -> Vec<String> = complete_folder(&path);

    // The open conversation
    OpenConversation { id: Option<ConversationId> } -> OpenedConversation = client.chat.open(id)?;
    BlankConversation {} -> ConversationId = client.chat.blank()?;
    Watch { id: ConversationId, window: MessageWindow, listed: u32 } -> u32 =
        client.chat.watch(id, window, listed).await;
    NextPatch { serial: u32, inspect: Option<InspectRequest> } -> Option<Update> =
        client.next_update(serial, inspect).await?;
    ChangeOption { id: ConversationId, change: OptionChange } -> () = client.chat.change_option(id, change)?;
    UseSetup { id: ConversationId, setup: SetupId } -> Option<String> = client.chat.use_setup(id, setup)?;
    SaveSetup { id: ConversationId, name: String } -> () =
        engine.setups.save(&name, &engine.conversations.get(id)?.options)?;
    Find { id: ConversationId, text: String } -> Vec<FindHit> = client.finder.find(id, &text)?;
    OtherAnswer { id: ConversationId, prompt: MessageId, wanted: Option<MessageId> } -> Option<OtherAnswer> =
        other_answer(engine, id, prompt, wanted)?;
    SetScroll { id: ConversationId, scroll: Option<ScrollPosition> } -> () =
        engine.conversations.set_scroll(id, scroll)?;

    // The composer
    SetDraft { id: ConversationId, draft: String } -> () = client.chat.set_draft(id, &draft)?;
    BeginEdit { id: ConversationId, message: MessageId } -> MessageEdit = engine.editing.begin(id, message)?;
    ChangeEdit { id: ConversationId, edit: MessageEdit } -> () = engine.editing.change(id, edit)?;
    EndEdit { id: ConversationId, message: MessageId } -> () = engine.editing.end(id, message)?;
    AttachFile { id: ConversationId, path: PathBuf } -> () = engine.attachments.attach_file(id, &path)?;
    Attach { id: ConversationId, name: String, base64: String } -> () = engine.attachments.attach(id, &name, &base64)?;
    Detach { id: ConversationId, digest: String } -> () = engine.attachments.detach(id, &digest)?;
    ImageUrl { image: Attachment } -> String = engine.attachments.image_url(&image)?;

    // Turns
    Send { id: ConversationId, input: UserInput } -> () = engine.turns.send(id, &input, TurnOptions::default()).await?;
    Steer { id: ConversationId, command: TurnCommand } -> () = engine.turns.command(id, command);
    Retry { id: ConversationId, exchange: Option<ExchangeId> } -> () = retry(&engine.turns, id, exchange).await?;
    ContinueReply { id: ConversationId, exchange: Option<ExchangeId> } -> () =
        continue_reply(&engine.turns, id, exchange).await?;
    Regenerate { id: ConversationId, prompt: MessageId, choice: Option<ModelChoice> } -> () =
        regenerate(engine, id, prompt, choice).await?;
    GoOnFrom { id: ConversationId, reply: MessageId } -> () = go_on_from(engine, id, reply).await?;
    ForgetOldest { id: ConversationId, exchange: Option<ExchangeId> } -> () =
        engine.turns.forget_oldest(id, exchange, TurnOptions::default()).await?;
    RememberAll { id: ConversationId } -> () = engine.conversations.remember_all(id)?;
    KeepText { id: ConversationId, exchange: ExchangeId } -> () = engine.turns.keep_text(id, exchange).await?;
    SwitchTo { id: ConversationId, message: MessageId } -> () = engine.turns.switch_to(id, message).await?;
    UndoAdaptation { id: ConversationId, exchange: ExchangeId } -> () =
        engine.conversations.undo_adaptation(id, exchange)?;

    // The list of conversations, and deleting anything
    Search { text: String, pages: u32 } -> SearchHits = engine.conversations.search(&text, pages)?;
    Rename { id: ConversationId, title: String } -> () = engine.conversations.rename(id, &title)?;
    PinConversation { id: ConversationId, pinned: bool } -> () = engine.conversations.pin(id, pinned)?;
    Deletions {} -> Vec<Deletion> = engine.trash.deletions();
    Delete { item: Deletable } -> () = engine.trash.delete(item).await?;
    UndoDelete { item: Deletable } -> () = engine.trash.undo(&item)?;
    FinishDelete { item: Deletable } -> () = engine.trash.finish(&item).await;

    // The inspector
    Inspect { request: InspectRequest } -> InspectResponse = client.inspector.inspect(request)?;
    Page { request: PageRequest } -> Page = client.inspector.page(&request)?;
    Timeline { exchange: ExchangeId, columns: u32 } -> Timeline = client.inspector.timeline(exchange, columns)?;
    SourceText { source: TextSource, until: Until } -> String = client.inspector.source_text(source, until)?;
    FindValue { source: TextSource, until: Until, lookup: ValueLookup } -> Option<FoundValue> =
        client.inspector.find_value(source, until, &lookup)?;
    ValueText { source: TextSource, until: Until, at: usize } -> String =
        client.inspector.value_text(source, until, at)?;
    Highlight { exchange: ExchangeId, until: Until, selection: Selection } -> Highlight =
        client.inspector.highlight(exchange, until, selection)?;
    Trail { exchange: ExchangeId, block: usize } -> Vec<TrailStep> = client.inspector.trail(exchange, block)?;
    RequestOutline { exchange: ExchangeId, path: String } -> RequestOutline =
        client.inspector.request_outline(exchange, &path)?;
    Curl { exchange: ExchangeId } -> String = client.inspector.curl(exchange)?;

    // Captures, taps, replays and faults
    Import { source: ImportSource } -> ImportOutcome = client.import.run(&engine.importer, &client.demo, source)?;
    SortDrop { paths: Vec<PathBuf> } -> SortedDrop = sort_drop(paths);
    ImportProgress {} -> Option<f64> = client.import.progress();
    Captures {} -> CaptureList = capture_list(engine)?;
    SearchCaptures { text: String, pages: u32 } -> CaptureHits = engine.captures.search(&text, pages)?;
    RenameCapture { id: CaptureId, name: String } -> () = engine.captures.rename(id, &name)?;
    Table { request: CapturePageRequest } -> CapturePage = client.table.page(&request)?;
    Run { request: RunPageRequest } -> RunPage = client.run.page(request)?;
    NextFinding { capture: CaptureId, from: Option<ExchangeId>, backwards: bool } -> Option<NextFinding> =
        client.run.next_finding(capture, from, backwards)?;
    Pin { exchange: ExchangeId, pinned: bool } -> () = engine.captures.pin(exchange, pinned)?;
    ListenDefaults {} -> ListenDefaults = listen_defaults();
    UpstreamAdvice { upstream: String } -> Option<String> = upstream_advice(&upstream);
    StartTap { upstream: String, port: u16 } -> ListenerInfo = start_tap(engine, &upstream, port)?;
    StartReplay { which: RecordingSet, port: u16, speed: f64 } -> ListenerInfo =
        start_replay(engine, which, port, speed)?;
    StopListener { port: u16 } -> () = engine.listeners.stop(|listener| listener.port == port).await;
    Arm { port: Option<u16>, faults: Faults } -> () = arm(engine, port, faults)?;

    // Resending
    BeginResend { exchange: ExchangeId } -> CaptureId = engine.resends.begin(exchange)?;
    Resend { capture: CaptureId, choices: ResendChoices } -> ResendView = client.resend.view(capture, &choices)?;
    VariantForm { capture: CaptureId, id: Option<VariantId> } -> VariantForm = client.resend.form(capture, id)?;
    SaveVariant { capture: CaptureId, replaces: Option<VariantId>, form: VariantForm } -> VariantId =
        client.resend.save(capture, replaces, form)?;
    RemoveVariant { capture: CaptureId, id: VariantId } -> () = engine.resends.remove_variant(capture, id)?;
    LeaveOutProviderTools { capture: CaptureId, ids: Vec<VariantId> } -> Vec<VariantId> =
        client.resend.leave_out_provider_tools(capture, &ids)?;
    SendBatch { capture: CaptureId, order: Order } -> () = client.resend.send(capture, &order).await?;
    StopBatch { capture: CaptureId } -> () = engine.resends.stop(|id| id == capture).await;

    // Demos
    Demos {} -> Vec<DemoRow> = engine.demos.list();
    DemoThreads { of: RecordingSet } -> Vec<DemoThread> = engine.demo_maker.threads(of)?;
    OutlineDemo { draft: DemoDraft } -> DemoOutline = engine.demo_maker.outline(&draft)?;
    PreviewDemo { draft: DemoDraft } -> DemoPreview = engine.demo_maker.preview(&draft)?;
    SaveDemo { draft: DemoDraft } -> PathBuf = engine.demos.keep(&engine.demo_maker.make(&draft)?, None)?;
    PlayDemo { file: Option<DemoFile> } -> Option<DemoView> = client.demo.play(file)?;
    SteerDemo { command: DemoCommand } -> DemoView = client.demo.command(command)?;
    CaptionDemo { text: String } -> DemoView = client.demo.caption(&text)?;

    // Sharing
    PreviewShare { of: ShareSource, draft: ShareDraft } -> DemoPreview = of.open(engine, &client.demo, &draft)?.preview()?;
    BugReport { exchange: ExchangeId, finding: usize } -> String = client.inspector.bug_report(exchange, finding)?;

    // Connections and storage
    Settings {} -> ConnectionSettings = engine.connections.settings().await?;
    SaveConnection { form: ConnectionForm, key: KeyChange } -> SavedConnection =
        save_connection(client, form, key).await?;
    KeyStatus { form: ConnectionForm } -> KeyStatus = key_status(engine, &form).await?;
    Probe { form: ConnectionForm, key: KeyChange } -> ProbeResult = engine.prober.probe(form, key).await?;
    ListModels { route: Route } -> Vec<String> = engine.connections.list_models(&route).await?;
    ListFormModels { form: ConnectionForm, key: KeyChange, agreed_url: String } -> ModelList =
        engine.connections.list_form_models(form, key, &agreed_url).await?;
    Budget {} -> BudgetUsage = engine.budget.usage()?;
    SetBudget { bytes: u64 } -> () = engine.budget.set(bytes)?;

    // MCP servers and mock tools
    Servers {} -> Vec<ServerView> = server_views(&engine.servers).await;
    KnownConfigs {} -> Vec<KnownConfig> = configs_on_this_machine();
    ImportServers { source: ImportSource } -> ImportedServers = import_servers(&engine.servers, source).await?;
    SaveServer { form: ServerForm, replaces: Option<String> } -> () =
        save_server(client, form, replaces.as_deref()).await?;
    RestartServer { name: String } -> () = restart_server(client, name).await?;
    /// `origin` is that of `blockstop web`, as the browser sees it.
    BeginSignIn { name: String, origin: Option<String> } -> Option<String> =
        client.sign_ins.begin(&engine.servers, name, origin.as_deref()).await?;
    FinishSignIn { name: String } -> () = client.sign_ins.finish(&engine.servers, &name).await?;
    SignOut { name: String } -> () = engine.servers.sign_out(&name).await?;
    AnswerForm { serial: u32, answer: FormAnswer } -> FieldProblems = engine.servers.calls.answer(serial, &answer);
    Offers { server: String } -> OfferList = engine.servers.offers_of(&server)?.list().await?;
    SuggestValues { pick: OfferPick, fields: Vec<String> } -> FieldValues =
        engine.servers.offers_of(&pick.server)?.suggest(&pick, &fields).await?;
    FetchOffer { pick: OfferPick } -> OfferContent = engine.servers.offers_of(&pick.server)?.fetch(&pick).await?;
    Mocks {} -> Vec<MockTool> = engine.mocks.list()?;
    SaveMock { mock: MockTool, replaces: Option<String> } -> () = save_mock(client, mock, replaces.as_deref())?;
}
