<!-- What happened to a request, in a chat. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import type { NoticeCard } from "../backend/types/NoticeCard";
  import ToneIcon from "../controls/ToneIcon.svelte";

  const { notice, inspect, children }: { notice: NoticeCard; inspect?: () => void; children?: Snippet } = $props();
</script>

<section class={{ failed: notice.failed }} aria-label={notice.title}>
  <div class="row">
    <ToneIcon tone={notice.failed ? "bad" : "quiet"} />
    <b class="grow">{notice.title}</b>
    {#if inspect}<button class="link" onclick={inspect}>Inspect</button>{/if}
  </div>
  <p class="dim">{notice.detail}</p>
  {@render children?.()}
</section>

<style>
  section {
    padding: 10px 12px 10px 10px;
    border: 1px dashed var(--ghost);
    border-radius: var(--radius-card);
    font-size: 12.5px;
  }

  .failed {
    border-color: var(--bad-line);
    background: var(--bad-tint);
  }

  p {
    margin: 2px 0 0 21px;
    cursor: text;
  }
</style>
