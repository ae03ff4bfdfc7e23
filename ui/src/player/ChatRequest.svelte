<!-- What one request adds to the chat, as far as it has come. -->
<script lang="ts">
  import type { PlayerRequest } from "../backend/types/PlayerRequest";
  import Markdown from "../markdown/Markdown.svelte";
  import CallSummary from "../transcript/CallSummary.svelte";
  import FoldedText from "../transcript/FoldedText.svelte";
  import Notice from "../transcript/Notice.svelte";
  import Prompt from "../transcript/Prompt.svelte";
  import Sources from "../transcript/Sources.svelte";
  import Thinking from "../transcript/Thinking.svelte";
  import { clipBlocks } from "./clip";
  import { endOf, type Playback } from "./playback.svelte";
  import { valueAt } from "./track";

  interface Props {
    request: PlayerRequest;
    at: number;
    playback: Playback;
    inspect: (block: number | null) => void;
  }
  const { request, at, playback, inspect }: Props = $props();
  const hasBegun = $derived(playback.momentOf(at) >= 0);
  // What lies ahead stays drawn, and hidden, so that a long jump builds nothing.
  const moment = $derived(hasBegun ? playback.momentOf(at) : endOf(request));
  const hasEnded = $derived(moment === endOf(request));
  const shown = $derived(playback.inspected === at ? playback.blocks : null);
</script>

<section data-request={at} hidden={!hasBegun} aria-label={request.label}>
  {#if request.prompt !== null}<div class="prompt"><Prompt text={request.prompt} /></div>{/if}
  <button class="row label heading" title="Inspect this request" onclick={() => inspect(null)}>
    <span>{request.label}</span><i></i>
    {#if request.about !== playback.requests[at - 1]?.about}<span class="clip">{request.about}</span>{/if}
  </button>
  {#if request.setup.length > 0}
    <div>
      {#each request.setup as { label, text }, nth (nth)}<FoldedText summary={label} {text} mono />{/each}
    </div>
  {/if}
  {#each request.entries as { from, void: isVoid, item }, nth (nth)}
    <div class={{ void: isVoid && hasEnded }} hidden={from > moment}>
      {#if isVoid && hasEnded}<p class="label">Set aside when the reply started again</p>{/if}
      {#if item.is === "text"}
        {const length = $derived(valueAt(item.markdown.length, moment) ?? 0)}
        <Markdown blocks={clipBlocks(item.markdown, length)} />
        {#if hasEnded}<Sources citations={item.citations} />{/if}
      {:else if item.is === "thinking"}
        {const length = $derived(valueAt(item.length, moment) ?? 0)}
        <Thinking text={item.text.slice(0, length)} open={length < item.text.length} />
      {:else if item.is === "opaque"}
        <p class="small dim mono">{item.label}</p>
      {:else}
        {const call = $derived(request.calls.find(({ block }) => block === item.block))}
        {const stage = $derived(call && valueAt(call.stage, moment))}
        {#if call && stage}
          <CallSummary
            name={stage.name}
            glimpse={valueAt(call.glimpse, moment) ?? ""}
            status={{ tone: stage.tone, text: valueAt(call.status, moment) ?? "" }}
            result={(stage.result && call.result?.glimpse) ?? undefined}
            counts={stage.growing}
            shown={shown?.includes(call.block) ?? false}
            inspect={() => inspect(call.block)}
          />
        {/if}
      {/if}
    </div>
  {/each}
  {#if hasEnded && request.failure}<div><Notice notice={request.failure} /></div>{/if}
</section>

<style>
  section > div {
    margin-top: 10px;
  }

  section > .prompt {
    display: flex;
    justify-content: end;
    margin: 16px 0 0 10%;
  }

  .heading {
    width: 100%;
    margin-top: 14px;
    padding: 2px 0;
    white-space: nowrap;
  }

  .heading:hover {
    color: var(--text);
  }

  i {
    flex: 1;
    border-top: 1px solid var(--line);
  }

  .void {
    padding-left: 10px;
    border-left: 2px dashed var(--ghost);
    color: var(--dim);
  }
</style>
