<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { KeyChange } from "../backend/types/KeyChange";
  import type { Settings } from "../backend/types/Settings";
  import { chat } from "../chat/chat.svelte";
  import Toggle from "../controls/Toggle.svelte";
  import { settingsDialog } from "./settingsDialog.svelte";

  const props: { settings: Settings } = $props();
  let settings = $state(untrack(() => props.settings));
  let form = $state(untrack(() => ({ ...settings.form })));
  let key = $state("");
  let removesKey = $state(false);
  let error: string | null = $state(null);

  function host(url: string): string {
    try {
      return new URL(url.trim()).origin;
    } catch {
      return "";
    }
  }

  const moved = $derived(host(form.base_url) !== host(settings.form.base_url));
  const isVendors = $derived(host(form.base_url) === settings.vendor_url);
  const hasKey = $derived(settings.key !== "nowhere" && !moved && !removesKey);

  const keyNote = $derived.by((): string => {
    const memoryOnly = "in memory only, until you quit";
    if (hasKey && !key)
      return settings.key === "keychain"
        ? "A key is saved in the system keychain."
        : `A key is held ${memoryOnly}: no system keychain took it.`;
    const before = settings.key !== "nowhere" && moved ? "A new host clears the old key. " : "";
    const fallback =
      settings.has_environment_key && isVendors ? ` If left empty, ${settings.key_variable} is used.` : "";
    const place = settings.has_keychain
      ? "It goes to the system keychain."
      : `There is no system keychain here, so the key is held ${memoryOnly}.`;
    return before + place + fallback;
  });

  /** Agreeing to send the environment's key to one host is no agreement for the next. */
  function setUrl(url: string): void {
    if (host(url) !== host(form.base_url)) form.uses_environment_key = false;
    form.base_url = url;
  }

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    try {
      const change: KeyChange = key.trim() ? { set: key } : removesKey ? "remove" : "keep";
      const id = await api.saveConnection(form, change);
      if (form.id === null || chat.entries.length === 0) chat.change({ route: { saved: id } });
      settings = await api.settings();
      // The keychain was promised and did not take the key, which the user has to see.
      settingsDialog.open = key.trim() !== "" && settings.has_keychain && settings.key === "memory";
      [form, key, removesKey, error] = [{ ...settings.form }, "", false, null];
    } catch (refusal) {
      error = String(refusal);
    }
  }
</script>

<form onsubmit={save}>
  <p class="dim">Connect to Anthropic, or to any server that speaks its Messages API.</p>
  <label>
    Base URL
    <input class="mono" required spellcheck="false" bind:value={() => form.base_url, setUrl} />
  </label>
  <div class="pair">
    <label>
      Model
      <input class="mono" required spellcheck="false" bind:value={form.model} />
    </label>
    <label>
      Output limit
      <input
        class="mono"
        required
        type="number"
        min="1"
        max="4000000"
        title="The most tokens that one reply may have"
        bind:value={form.max_tokens}
      />
    </label>
  </div>
  <div>
    <label>
      API key
      <input
        class="mono"
        type="password"
        autocomplete="off"
        placeholder={hasKey ? "••••••••••••" : ""}
        bind:value={key}
        {@attach (input) => input.focus()}
      />
    </label>
    <div class="row small note">
      <p class="dim grow" role="status">{keyNote}</p>
      {#if hasKey}<button class="link" type="button" onclick={() => (removesKey = true)}>Remove</button>{/if}
    </div>
  </div>
  {#if settings.has_environment_key && !isVendors}
    <div class="row">
      <p class="grow">Send <span class="mono">{settings.key_variable}</span> to this host if no key is entered</p>
      <Toggle
        label="Send {settings.key_variable} to this host"
        on={form.uses_environment_key}
        set={(on) => (form.uses_environment_key = on)}
      />
    </div>
  {/if}
  {#if error}<p class="tone-bad" role="alert">{error}</p>{/if}
  <footer class="row">
    <p class="dim small clip grow" title={settings.data_folder}>Chats are stored in {settings.data_folder}</p>
    <button class="button" type="button" onclick={() => (settingsDialog.open = false)}>Cancel</button>
    <button class="button primary">Save</button>
  </footer>
</form>

<style>
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 14px;
    padding: 16px 20px 18px;
  }

  label {
    display: grid;
    gap: 4px;
    font-weight: 500;
  }

  input {
    width: 100%;
    height: 32px;
    padding: 0 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--bg);
    font-weight: 400;
  }

  input::-webkit-inner-spin-button {
    display: none;
  }

  .pair {
    display: grid;
    grid-template-columns: 1fr 110px;
    gap: 10px;
  }

  .note {
    margin-top: 6px;
  }

  footer {
    margin-top: 6px;
  }
</style>
