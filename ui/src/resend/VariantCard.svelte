<!-- One variant's replies: how many broke, a tile for each, and the findings by kind. -->
<script lang="ts">
  import { untrack } from "svelte";

  import type { CaptureId } from "../backend/types/CaptureId";
  import type { ReplyTile } from "../backend/types/ReplyTile";
  import type { VariantCard } from "../backend/types/VariantCard";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { captures } from "../stores/captures.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { resendState } from "../stores/resend.svelte";

  const { capture, card, isShown }: { capture: CaptureId; card: VariantCard; isShown: boolean } = $props();
  const choices = resendState(untrack(() => capture));
  const MOST_FINDINGS = 4;
  const facts = $derived([card.likely, card.time, card.spending?.cost].filter(Boolean).join(" · "));

  function include(included: boolean): void {
    const others = choices.left_out.filter((id) => id !== card.variant);
    choices.left_out = included ? others : [...others, card.variant];
  }

  function inspect({ exchange, status, has_calls }: ReplyTile): void {
    if (has_calls || status.tone === "live") inspector.showCalls(exchange);
    else inspector.show(exchange, status.tone === "bad" ? "findings" : "events");
  }

  function show(): void {
    choices.shown = { variant: card.variant, key: card.key };
  }
</script>

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_no_noninteractive_element_interactions (its name is a button that does the same) -->
<section class={{ shown: isShown }} aria-label={card.label} onclick={show}>
  <div class="row">
    <button class="grow" aria-pressed={isShown}><b>{card.label}</b></button>
    <input
      type="checkbox"
      aria-label="Send {card.label}"
      title="Send it in the next batch"
      bind:checked={() => !choices.left_out.includes(card.variant), include}
    />
  </div>
  <p class="small dim">{card.about}</p>
  <p class="rate">
    {#if card.replies > 0}
      <b>{card.broken} of {card.replies}</b> <span class="small dim">broken</span>
    {:else}
      <span class="dim">{card.tiles.length + card.unsent > 0 ? "No reply yet" : "Not sent yet"}</span>
    {/if}
  </p>
  {#if card.tiles.length + card.unsent > 0}
    <div class="tiles">
      {#each card.tiles as { exchange, status, has_calls } (exchange)}
        <button
          class="tile tone-{status.tone}"
          aria-label={status.text}
          aria-current={exchange === captures.selected}
          title={status.text}
          onclick={() => inspect({ exchange, status, has_calls })}
        >
          <ToneIcon tone={status.tone} />
        </button>
      {/each}
      {#each { length: card.unsent }}<i class="tile"></i>{/each}
    </div>
  {/if}
  {#if facts}
    <p
      class="small dim"
      title={["The share that breaks, at 95% confidence, and the median time.", card.spending?.detail].join("\n")}
    >
      {facts}
    </p>
  {/if}
  {#if card.comparison}<p class="small tone-{card.comparison.tone}">{card.comparison.text}</p>{/if}
  {#each card.findings.slice(0, MOST_FINDINGS) as { name, count, tone, message, exchange } (name)}
    <button class="small finding" title={message} onclick={() => inspector.show(exchange, "findings")}>
      <span class="clamped">
        {count}× <span class="mono tone-{tone}">{name}</span> <span class="dim">{message}</span>
      </span>
    </button>
  {:else}
    {#if card.replies > 0}<p class="small dim">No findings</p>{/if}
  {/each}
  {#if card.findings.length > MOST_FINDINGS}
    <p class="small dim">
      {card.findings
        .slice(MOST_FINDINGS)
        .map(({ count, name }) => `${count}× ${name}`)
        .join(", ")}
    </p>
  {/if}
  {#each card.notes as note (note)}<p class="small dim">{note}</p>{/each}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 3px;
    padding: 12px 14px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .shown {
    border-color: var(--accent);
  }

  .rate {
    margin-top: 6px;
    height: 33px;
    line-height: 33px;
    font-variant-numeric: tabular-nums;
  }

  .rate b {
    margin-right: 2px;
    font-size: 22px;
  }

  .tiles {
    display: grid;
    grid-template-columns: repeat(10, 20px);
    gap: 4px;
    margin: 5px 0 9px;
  }

  .tile {
    height: 20px;
    display: grid;
    place-items: center;
    border-radius: 4px;
    background: color-mix(in srgb, currentColor 15%, transparent);
    outline-offset: 1px;
  }

  button.tile:hover {
    background: color-mix(in srgb, currentColor 30%, transparent);
  }

  .tile[aria-current="true"] {
    box-shadow: 0 0 0 2px var(--accent);
  }

  i.tile {
    border: 1px dashed var(--ghost);
    background: none;
  }

  .clamped {
    display: -webkit-box;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
    overflow: hidden;
    overflow-wrap: anywhere;
  }

  .finding:hover .dim {
    color: var(--text);
  }
</style>
