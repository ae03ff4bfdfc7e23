<!-- One prompt or resource: its fields, and then what it would add to the message. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import { onDestroy, tick, untrack } from "svelte";

  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import type { Offer } from "../backend/types/Offer";
  import type { OfferContent } from "../backend/types/OfferContent";
  import type { OfferPick } from "../backend/types/OfferPick";
  import { byName, byPosition, focusInvalid } from "../controls/fieldValues";
  import FormFields from "../controls/FormFields.svelte";
  import { screen } from "../stores/screen.svelte";
  import { coalesce } from "../timing/coalesce";

  const props: { server: string; offer: Offer; back: () => void; insert: (text: string) => void } = $props();
  const { server, offer } = untrack(() => props);
  const { fields } = offer;
  const isPrompt = "prompt" in offer.id;

  const values: string[][] = $state(fields.map(() => []));
  let problems: (string | undefined)[] = $state([]);
  let suggestions: (string[] | undefined)[] = $state.raw([]);
  let content: OfferContent | null = $state.raw(null);
  let error = $state("");
  let isBusy = $state(false);
  let form: HTMLElement | undefined = $state();
  let isLeft = false;
  onDestroy(() => (isLeft = true));

  const pick = (): OfferPick => ({ server, id: offer.id, title: offer.title, values: byName(fields, values) });

  const suggest = coalesce(async () => {
    const named = await api.suggestValues({ pick: pick(), fields: fields.map(({ name }) => name) }).catch(() => ({}));
    suggestions = byPosition<string[]>(fields, named);
  });

  function set(at: number, next: string[]): void {
    const narrowsOthers = [values[at]?.[0], next[0]].some((value) => suggestions[at]?.includes(value ?? ""));
    values[at] = next;
    problems[at] = undefined;
    if (narrowsOthers) suggest();
  }

  async function fetchContent(): Promise<void> {
    problems = fields.map(({ required }, at) => (required && !values[at]?.[0] ? "Fill this in." : undefined));
    if (problems.some(Boolean)) return tick().then(() => focusInvalid(form));
    const fetched = await api.fetchOffer({ pick: pick() });
    if (isLeft) return;
    // The message box shows a text well enough.
    if (fetched.files.length + fetched.left_out.length === 0) return props.insert(fetched.text);
    content = fetched;
  }

  async function addToMessage({ text, files }: OfferContent): Promise<void> {
    const id = screen.conversation;
    if (id === null) return;
    for (const { attachment, base64 } of files) await api.attach({ id, name: attachment.name, base64 });
    if (!isLeft) props.insert(text);
  }

  async function advance(): Promise<void> {
    if (isBusy) return;
    [isBusy, error] = [true, ""];
    await (content ? addToMessage(content) : fetchContent()).catch((why) => (error = messageOf(why)));
    isBusy = false;
  }

  function back(): void {
    error = "";
    if (content && fields.length > 0) content = null;
    else props.back();
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void advance();
  }

  if (fields.length > 0) suggest();
  else void advance();

  $effect(() => {
    void content;
    form?.querySelector<HTMLElement>("input, .primary")?.focus();
  });
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions (it only hears its own controls' keys) -->
<form
  class="column"
  bind:this={form}
  onsubmit={submit}
  onkeydown={({ key, isComposing }) => key === "Escape" && !isComposing && back()}
>
  <div class="row top">
    <button class="link" type="button" aria-label="Back" onclick={back}><ChevronLeft size={16} /></button>
    <b class="clip grow" title={offer.title}>{offer.title}</b>
    <span class="label clip">{server}</span>
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div class="column body" role="group" aria-label={offer.title} tabindex={content ? 0 : undefined}>
    {#if content}
      {#if content.text}<p class="text">{content.text}</p>{/if}
      {#each content.files as { attachment, base64, preview }, at (at)}
        <div>
          {#if isPrompt || attachment.name !== offer.title}<p class="label name">{attachment.name}</p>{/if}
          {#if preview !== null}
            <pre class="mono text">{preview}</pre>
          {:else if attachment.media_type.startsWith("image/")}
            <img src="data:{attachment.media_type};base64,{base64}" alt={attachment.name} />
          {:else}
            <p class="dim">A PDF of {attachment.bytes.toLocaleString("en")} bytes</p>
          {/if}
        </div>
      {/each}
      {#each content.left_out as why, at (at)}<p class="small tone-live">{why}</p>{/each}
    {:else}
      <p class="small dim">{offer.description || offer.address}</p>
      <FormFields {fields} {values} {problems} {suggestions} {set} />
    {/if}
  </div>
  {#if error}<p class="alert small" role="alert">{error}</p>{/if}
  <div class="row bottom">
    <span class="small dim clip grow" role="status" title={offer.address}>
      {#if isBusy && !content}Asking {server}…{:else if !isPrompt}<span class="mono">{offer.address}</span>{/if}
    </span>
    <button class="button primary" aria-disabled={isBusy}>
      {#if isPrompt}Add to the message{:else if content}Attach{:else}Read{/if}
    </button>
  </div>
</form>

<style>
  .top,
  .bottom {
    flex: none;
    padding: 8px 12px;
  }

  .top {
    gap: 4px;
    padding-left: 8px;
    border-bottom: 1px solid var(--line);
  }

  .top .label {
    max-width: 35%;
  }

  .bottom {
    border-top: 1px solid var(--line);
  }

  .body {
    gap: 12px;
    padding: 12px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  .name {
    margin-bottom: 4px;
  }

  .text {
    margin: 0;
    white-space: pre-wrap;
    cursor: text;
  }

  .alert {
    flex: none;
    max-height: 15vh;
    margin: 0 12px 8px;
    overflow-y: auto;
  }

  img {
    display: block;
    max-width: 100%;
    max-height: 200px;
    border-radius: var(--radius);
  }

  [aria-disabled="true"] {
    opacity: 0.45;
  }
</style>
