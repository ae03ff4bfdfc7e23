<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import type { ConnectionForm } from "../backend/types/ConnectionForm";
  import type { ConnectionId } from "../backend/types/ConnectionId";
  import type { Dialect } from "../backend/types/Dialect";
  import type { KeyChange } from "../backend/types/KeyChange";
  import type { KeyStatus } from "../backend/types/KeyStatus";
  import type { ConnectionSettings } from "../backend/types/ConnectionSettings";
  import type { ModelList } from "../backend/types/ModelList";
  import type { Status } from "../backend/types/Status";
  import Fold from "../controls/Fold.svelte";
  import Menu from "../controls/Menu.svelte";
  import { submitting } from "../controls/once";
  import Toggle from "../controls/Toggle.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { trash } from "../stores/trash.svelte";
  import { coalesce } from "../timing/coalesce";
  import { draftKey } from "./draftKey";
  import Extras from "./Extras.svelte";
  import ModelField from "./ModelField.svelte";

  interface Props {
    saved: ConnectionForm;
    settings: ConnectionSettings;
    changed: (id: ConnectionId) => Promise<void>;
  }
  const { saved, settings, changed }: Props = $props();

  const start = untrack(() => saved);
  const draft = keepDraft(draftKey("connection", start), {
    form: start,
    key: "",
    removesKey: false,
    agreedUrl: start.base_url,
  });
  const form = draft.form;
  const hadExtras = form.headers.length > 0 || form.extra_body !== "";
  let keyStatus: KeyStatus | null = $state.raw(null);
  const facts = $derived.by(() => keyStatus?.facts);
  let status: Status | null = $state.raw(null);
  let listed: { of: string; list: ModelList } | null = $state.raw(null);

  const change: KeyChange = $derived(draft.key.trim() ? { set: draft.key } : draft.removesKey ? "remove" : "keep");
  const hasKey = $derived.by(() => facts?.has_key === true && !draft.removesKey);
  /** All that its list of models depends on. */
  const source = $derived(
    JSON.stringify([form.dialect, form.base_url, form.headers, form.uses_environment_key, change, draft.agreedUrl]),
  );

  function refuse(why: unknown): void {
    status = { tone: "bad", text: messageOf(why) };
  }

  async function trying(work: () => Promise<unknown>): Promise<void> {
    await work().catch(refuse);
  }

  const fetchKeyStatus = coalesce(() =>
    trying(async () => (keyStatus = await api.keyStatus({ form: { ...form, max_tokens: null } }))),
  );
  $effect(() => {
    void [form.base_url, form.dialect];
    fetchKeyStatus();
  });

  /** Agreeing to send the environment's credentials to one address is no agreement for the next. */
  function setUrl(url: string): void {
    form.base_url = url;
    form.uses_environment_key = false;
    // A preset's name would now describe some other server.
    if (form.id === null && form.name === saved.name) form.name = "";
  }

  function setDialect(dialect: Dialect): void {
    form.dialect = dialect;
    form.uses_environment_key = false;
  }

  /** A list that failed is asked for again, since its server may have started meanwhile. */
  async function listModels(): Promise<void> {
    const of = source;
    if (listed?.of === of && listed.list.problem === null) return;
    listed = null;
    const list = await api
      .listFormModels({ form, key: change, agreed_url: draft.agreedUrl })
      .catch((why) => ({ models: [], problem: messageOf(why), needs_consent: null }));
    if (of === source) listed = { of, list };
  }

  function agree(): void {
    draft.agreedUrl = form.base_url;
    void listModels();
  }

  async function test(): Promise<void> {
    status = { tone: "live", text: "Sending one short request…" };
    draft.agreedUrl = form.base_url;
    const probe = await api.probe({ form, key: change });
    status = { tone: probe.works ? "good" : "bad", text: probe.message };
    form.model ||= probe.models[0] ?? "";
  }

  async function save(): Promise<void> {
    const { id, key_refused } = await api.saveConnection({ form, key: change });
    dropDraft(draftKey("connection", start));
    if (key_refused) await changed(id);
    else dialog.close("settings");
  }

  function cancel(): void {
    dropDraft(draftKey("connection", start));
    dialog.close("settings");
  }
</script>

<form class="column" onsubmit={submitting(save, refuse)}>
  <div class="form">
    <div class="pair">
      <label>Name <input class="field" placeholder="Optional" bind:value={form.name} /></label>
      <div class="labelled api">
        API
        <Menu
          label="API"
          choices={settings.dialects.map(([dialect, text]) => ({
            text,
            chosen: dialect === form.dialect,
            pick: () => setDialect(dialect),
          }))}
        >
          {settings.dialects.find(([dialect]) => dialect === form.dialect)?.[1]}
        </Menu>
      </div>
    </div>
    <label>
      Base URL <input class="field mono" required spellcheck="false" bind:value={() => form.base_url, setUrl} />
    </label>
    <div>
      <label>
        API key
        <input
          class="field mono"
          type="password"
          autocomplete="off"
          placeholder={hasKey ? "••••••••••••" : ""}
          bind:value={draft.key}
          {@attach (input) => input.focus()}
        />
      </label>
      <div class="row small note">
        <p class={["grow", facts?.older_in_keychain ? "tone-live" : "dim"]}>
          {hasKey && !draft.key ? keyStatus?.about_saved : keyStatus?.about_new}
        </p>
        {#if hasKey}<button class="link" type="button" onclick={() => (draft.removesKey = true)}>Remove</button>{/if}
      </div>
    </div>
    {#if facts?.environment && !facts.is_vendors}
      <div class="row">
        <p class="grow">With no key entered, use {facts.environment} for this host</p>
        <Toggle
          label="Use {facts.environment} for this host"
          on={form.uses_environment_key}
          set={(on) => (form.uses_environment_key = on)}
        />
      </div>
    {/if}
    {#if facts?.signs}
      <label>
        AWS profile <input
          class="field mono"
          placeholder="The environment, then the default profile"
          bind:value={form.aws_profile}
        />
      </label>
    {/if}
    <div class="pair">
      <ModelField bind:value={form.model} list={listed?.of === source ? listed.list : null} load={listModels} {agree} />
      <label class="limit">
        Output limit
        <input
          class="field mono"
          type="number"
          placeholder="Automatic"
          min="1"
          max="4000000"
          title="The most tokens that one reply may have"
          bind:value={
            () => form.max_tokens, (tokens) => (form.max_tokens = Math.max(0, Math.floor(tokens ?? 0)) || null)
          }
        />
      </label>
    </div>
    <Fold summary="Extra headers and body fields" open={hadExtras}>
      <Extras bind:headers={form.headers} bind:body={form.extra_body} saved={saved.headers.map(([name]) => name)} />
    </Fold>
  </div>
  {#if status}
    <p class="row status" role="status"><ToneIcon tone={status.tone} />{status.text}</p>
  {/if}
  <footer class="row">
    <button class="button" type="button" disabled={status?.tone === "live"} onclick={() => trying(test)}>Test</button>
    {#if form.id !== null}
      {const id = $derived(form.id)}
      <button class="button" type="button" onclick={() => trying(() => trash.delete({ connection: id }))}>
        Delete
      </button>
    {/if}
    <button class="button end" type="button" onclick={cancel}>Cancel</button>
    <button class="button primary">Save</button>
  </footer>
</form>

<style>
  .pair {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 10px;
  }

  .pair :global(.button) {
    height: 32px;
    justify-content: space-between;
    font-weight: 400;
  }

  .api {
    width: 210px;
  }

  .limit {
    width: 100px;
  }

  .note {
    margin-top: 6px;
  }

  .status {
    flex: none;
    padding: 0 20px 12px;
    overflow-wrap: anywhere;
  }
</style>
