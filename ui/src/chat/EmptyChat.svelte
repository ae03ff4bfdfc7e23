<script lang="ts">
  import ArrowRight from "@lucide/svelte/icons/arrow-right";

  import Logo from "../controls/Logo.svelte";
  import { chat } from "../stores/chat.svelte";
  import { send } from "../stores/chatActions";
  import { commands } from "../stores/commands.svelte";
  import Setups from "./Setups.svelte";
</script>

<div class="column grow scroll">
  {#if chat.header}
    {const { options, suggestions, setups } = $derived(chat.header)}
    <section class="column">
      <Logo size={40} />
      <h2>Watch each tool call arrive</h2>
      {#if options.route === "demo"}
        <p class="dim">
          This is the demo agent: a script, not a model. It streams over real HTTP and runs real tools on
          {options.folder ? "your folder" : "Blockstop's manual"}.
        </p>
        <div class="column prompts">
          {#each suggestions as prompt (prompt)}
            <button class="row" onclick={() => send(prompt)}>
              <span class="grow">{prompt}</span>
              <ArrowRight size={14} class="dim" />
            </button>
          {/each}
        </div>
        <div class="row small ways">
          <button class="link accent" onclick={() => commands.run("settings")}>Connect your own model</button><button
            class="link accent"
            onclick={() => commands.run("demos")}
          >
            Play a demo
          </button>
        </div>
      {:else}
        <p class="dim">
          Send a message. {options.folder
            ? "The model can search, read and, with your approval, write in your folder."
            : "To let the model work with your files, pick a folder in the tools menu below."}
        </p>
      {/if}
      {#if setups.length > 0}
        <div class="setups" role="group" aria-label="Set-ups">
          <h3 class="label">Start from a set-up</h3>
          <Setups {setups} />
        </div>
      {/if}
    </section>
  {/if}
</div>

<style>
  .scroll {
    overflow-y: auto;
    padding: var(--gutter) var(--margin);
  }

  section {
    flex: none;
    width: 100%;
    max-width: 420px;
    margin: auto;
    align-items: center;
    gap: 8px;
    text-align: center;
  }

  h2 {
    margin-top: 6px;
    font-size: 18px;
    font-weight: 600;
    letter-spacing: -0.01em;
  }

  .prompts {
    width: 100%;
    margin: 14px 0 8px;
    gap: 8px;
  }

  .prompts button {
    padding: 9px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .prompts button:hover {
    border-color: var(--accent);
  }

  .setups {
    margin-top: 14px;
  }

  h3 {
    margin-bottom: 6px;
  }

  .ways {
    gap: 20px;
  }
</style>
