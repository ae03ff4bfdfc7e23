<!-- A resend: what to send next, its variants side by side, and the details of one. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { ResendView } from "../backend/types/ResendView";
  import { chat } from "../stores/chat.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { reportingUnlessGone } from "../stores/problem.svelte";
  import { resendState } from "../stores/resend.svelte";
  import { coalesce } from "../timing/coalesce";
  import SendBar from "./SendBar.svelte";
  import VariantCard from "./VariantCard.svelte";
  import VariantDetails from "./VariantDetails.svelte";

  const { capture }: { capture: Capture } = $props();
  const id = untrack(() => capture.id);
  const choices = resendState(id);
  let view: ResendView | null = $state.raw(null);
  /** The choices that `view` was made for. */
  let answered = $state("");

  const wanted = $derived(
    JSON.stringify({
      route: choices.route,
      times: Math.min(Math.max(0, Math.trunc(choices.times) || 0), 1e6),
      left_out: choices.left_out,
    }),
  );
  const shown = $derived.by(() => {
    const own = view?.cards.filter(({ variant }) => variant === choices.shown?.variant) ?? [];
    return own.find(({ key }) => key === choices.shown?.key) ?? own.at(-1) ?? view?.cards[0];
  });

  const fetchView = coalesce(() =>
    reportingUnlessGone(async () => {
      const asked = wanted;
      view = await api.resend({ capture: id, choices: JSON.parse(asked) });
      answered = asked;
    }),
  );
  // The header changes with the connections.
  $effect(() => {
    void [capture, wanted, chat.header];
    untrack(fetchView);
  });
</script>

{#if view}
  <SendBar {capture} {view} isCurrent={answered === wanted} />
  <div class="scroller grow">
    <div class="row">
      <p class="small dim grow">From {view.source}. Blockstop runs no tool.</p>
      <button class="button" onclick={() => dialog.open({ is: "variant", capture: id, from: null })}>
        <Plus size={13} /> Add a variant
      </button>
    </div>
    <div class="cards" style:max-width="{view.cards.length * 480}px">
      {#each view.cards as card (card.key)}
        <VariantCard capture={id} {card} isShown={card === shown && view.cards.length > 1} />
      {/each}
    </div>
    {#if shown}
      <VariantDetails capture={id} card={shown} variants={view.variants} />
    {/if}
  </div>
{/if}

<style>
  .scroller {
    min-height: 0;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    grid-auto-rows: max-content;
    gap: 14px;
    padding: 14px var(--gutter) 32px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  .cards {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(268px, 100%), 1fr));
    gap: 12px;
  }
</style>
