<script lang="ts">
  import CircleQuestionMark from "@lucide/svelte/icons/circle-question-mark";

  import type { CallStep } from "../backend/types/CallStep";
  import type { StepState } from "../backend/types/StepState";
  import type { Tone } from "../backend/types/Tone";
  import ToneIcon from "../controls/ToneIcon.svelte";

  const { steps }: { steps: CallStep[] } = $props();
  const TONES: Record<StepState, Tone | null> = {
    ahead: null,
    active: "live",
    passed: "good",
    failed: "bad",
    ended: "quiet",
    unknown: null,
  };
  const WORDS: Record<StepState, string> = {
    ahead: "not reached",
    active: "now",
    passed: "passed",
    failed: "failed",
    ended: "the call ended here",
    unknown: "not recorded",
  };
</script>

<ol class="small" aria-label="Steps">
  {#each steps as { name, state }, at (at)}
    {const tone = $derived(TONES[state])}
    {const label = $derived(`${name}: ${WORDS[state]}`)}
    <li class={state} aria-label={label} title={label}>
      {#if tone}<ToneIcon {tone} />{:else if state === "unknown"}<CircleQuestionMark size={13} />{:else}<i></i>{/if}
      <span>{name}</span>
    </li>
  {/each}
</ol>

<style>
  ol {
    container-type: inline-size;
    display: flex;
    gap: 6px;
    margin: 0;
    padding: 0;
    list-style: none;
  }

  li {
    display: flex;
    align-items: center;
    gap: 4px;
    white-space: nowrap;
  }

  li:not(:last-child) {
    flex: auto;
  }

  li:not(:last-child)::after {
    content: "";
    flex: 1;
    margin-left: 3px;
    border-top: 1px solid var(--line);
  }

  i {
    flex: none;
    width: 7px;
    height: 7px;
    margin: 3px;
    border: 1px solid var(--ghost);
    border-radius: 50%;
  }

  .ahead,
  .unknown {
    color: var(--dim);
  }

  .active {
    color: var(--live);
  }

  .failed {
    color: var(--bad);
  }

  @container (width < 490px) {
    .ahead span,
    :is(.passed, .unknown):has(~ :not(.ahead)) span {
      display: none;
    }
  }
</style>
