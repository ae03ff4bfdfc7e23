<script lang="ts">
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import Square from "@lucide/svelte/icons/square";

  import ProblemLine from "../controls/ProblemLine.svelte";
  import { chat } from "./chat.svelte";
  import { EnterKey } from "./enterKey";
  import ToolsPopover from "./ToolsPopover.svelte";

  const enter = new EnterKey();
  let box: HTMLTextAreaElement | undefined = $state();
  const running = $derived(!["idle", "elsewhere"].includes(chat.phase.is));
  const opened = $derived(chat.head?.id);

  function keydown(event: KeyboardEvent): void {
    const meaning = enter.pressed(event);
    if (meaning !== "type") event.preventDefault();
    if (meaning === "send") void chat.sendDraft();
    if (event.key === "Escape" && !event.isComposing) chat.cancelEdit();
  }

  $effect(() => {
    void [opened, chat.editing, chat.turns];
    box?.focus();
  });

  $effect(() => {
    void chat.draft;
    if (!box) return;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  });
</script>

<footer>
  <ProblemLine />
  <div class="box">
    {#if chat.editing}
      <div class="row small editing">
        <span class="dim grow">Editing: the chat goes on from before that message.</span>
        <button class="link" onclick={() => chat.cancelEdit()}>Cancel</button>
      </div>
    {/if}
    <textarea
      aria-label="Message"
      placeholder="Message"
      rows="1"
      bind:this={box}
      bind:value={() => chat.draft, (draft) => chat.type(draft)}
      onkeydown={keydown}
      onkeyup={() => enter.released()}
      oncompositionend={(event) => enter.compositionEnded(event)}></textarea>
    <div class="row">
      {#if chat.head}<ToolsPopover head={chat.head} />{/if}
      <span class="dim small clip end" title="Tokens that the latest attempt read and wrote">
        {#if chat.head?.tokens}
          {chat.head.tokens[0].toLocaleString("en")} in · {chat.head.tokens[1].toLocaleString("en")} out
        {/if}
      </span>
      {#if running}
        <button class="button" onclick={() => chat.steer("stop")}><Square size={10} fill="currentColor" /> Stop</button>
      {:else}
        <button
          class={["button", { primary: chat.draft.trim() }]}
          disabled={!chat.draft.trim()}
          onclick={() => chat.sendDraft()}
        >
          <ArrowUp size={13} /> Send
        </button>
      {/if}
    </div>
  </div>
</footer>

<style>
  footer {
    flex: none;
    padding: 0 var(--margin) 20px;
  }

  .box {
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

  .editing {
    margin: -2px 2px 8px;
  }
</style>
