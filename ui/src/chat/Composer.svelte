<script lang="ts">
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import Paperclip from "@lucide/svelte/icons/paperclip";
  import Square from "@lucide/svelte/icons/square";

  import { api } from "../backend/api";
  import ProblemLine from "../controls/ProblemLine.svelte";
  import Spending from "../controls/Spending.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { appearance } from "../stores/appearance.svelte";
  import { chat } from "../stores/chat.svelte";
  import { cancelEdit, detach, inChat, sendDraft, steer } from "../stores/chatActions";
  import { commands } from "../stores/commands.svelte";
  import { composer } from "../stores/composer.svelte";
  import Files from "../transcript/Files.svelte";
  import ContextMeter from "./ContextMeter.svelte";
  import { EnterKey } from "./enterKey";
  import type OfferPicker from "./OfferPicker.svelte";
  import { pastedFiles } from "./paste";

  const { parts }: { parts: typeof import("./parts") | null } = $props();
  const enter = new EnterKey();
  let box: HTMLTextAreaElement | undefined = $state();
  let picker: OfferPicker | undefined = $state();
  const running = $derived(!["idle", "elsewhere"].includes(chat.phase.is));
  const troubled = $derived(
    chat.header?.servers.filter(({ picked, status }) => picked && ["bad", "asking"].includes(status.tone)) ?? [],
  );
  const servers = $derived(chat.header?.servers.filter(({ picked }) => picked).map(({ name }) => name) ?? []);
  const opened = $derived(chat.header?.id);
  const edited = $derived(composer.editing?.message);

  function keydown(event: KeyboardEvent): void {
    const meaning = enter.pressed(event);
    if (meaning !== "type") event.preventDefault();
    if (picker?.pressed(event, meaning === "send")) return;
    if (meaning === "send") void sendDraft();
    if (event.key === "Escape" && !event.isComposing) cancelEdit();
  }

  function type(text: string): void {
    picker?.typing(text);
    composer.type(text);
  }

  function paste(event: ClipboardEvent): void {
    const files = pastedFiles(event);
    void inChat(async (id) => {
      for (const { name, base64 } of await files) await api.attach({ id, name, base64 });
    });
  }

  $effect(() => {
    void [opened, edited, chat.turnsStarted];
    box?.focus();
  });

  const isUsable = $derived(opened !== undefined);
  $effect(() => {
    if (isUsable) requestAnimationFrame(() => performance.mark("usable"));
  });

  $effect(() => {
    void [composer.text, appearance.value];
    if (!box) return;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  });
</script>

<footer data-composer>
  <ProblemLine />
  {#each troubled as { name, status } (name)}
    <p class="row small trouble" role="status">
      <ToneIcon tone={status.tone} /><span class="clip grow" title={status.text}><b>{name}</b>: {status.text}</span>
      <button class="link accent" onclick={() => commands.run("servers")}>Servers</button>
    </p>
  {/each}
  <div class="box">
    {#if composer.editing}
      <div class="row small editing">
        <span class="dim grow">Editing: the chat goes on from before that message.</span>
        <button class="link" onclick={() => cancelEdit()}>Cancel</button>
      </div>
    {/if}
    {#if composer.files.length > 0}
      <div class="files">
        <Files files={composer.files} remove={detach} />
      </div>
    {/if}
    <textarea
      aria-label="Message"
      aria-controls={picker?.activeId() && "offers"}
      aria-activedescendant={picker?.activeId()}
      placeholder={servers.length > 0 ? "Message, or / for prompts" : "Message"}
      rows="1"
      bind:this={box}
      bind:value={() => composer.text, type}
      onkeydown={keydown}
      onpaste={paste}
      onkeyup={() => enter.released()}
      oncompositionend={(event) => enter.compositionEnded(event)}></textarea>
    <div class="row">
      <button
        class="button icon"
        aria-label="Attach files"
        title="Attach images, PDFs or text files"
        onclick={() => commands.run("attach")}
      >
        <Paperclip size={13} />
      </button>
      {#if servers.length > 0 && parts}
        {#key opened}<parts.OfferPicker {servers} focusMessage={() => box?.focus()} bind:this={picker} />{/key}
      {/if}
      {#if chat.header && parts}<parts.ToolsPopover header={chat.header} />{/if}
      {#if chat.header}<ContextMeter header={chat.header} />{:else}<span class="end"></span>{/if}
      {#if running}
        <button class="button" onclick={() => steer("stop")}><Square size={10} fill="currentColor" /> Stop</button>
      {:else}
        <button
          class={["button", { primary: composer.canSend }]}
          disabled={!composer.canSend}
          onclick={() => sendDraft()}
        >
          <ArrowUp size={13} /> Send
        </button>
      {/if}
    </div>
  </div>
  <div class="row total">
    {#if chat.header?.spending}<Spending title="This chat:" spending={chat.header.spending} />{/if}
  </div>
</footer>

<style>
  footer {
    flex: none;
    padding: 0 var(--margin);
  }

  .total {
    justify-content: end;
    height: 26px;
    padding: 0 12px;
  }

  .box {
    position: relative;
    padding: 12px 12px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--pane);
  }

  .box:has(textarea:focus) {
    border-color: var(--ghost);
  }

  textarea {
    display: block;
    width: 100%;
    max-height: 35vh;
    margin-bottom: 12px;
    padding: 0 2px;
    font-size: var(--size-chat);
    outline: none;
    resize: none;
  }

  .box:has(:global(.offers)) textarea {
    max-height: 15vh;
  }

  .files,
  .trouble {
    margin-bottom: 8px;
  }

  .editing {
    margin: -2px 2px 8px;
  }
</style>
