<!-- Where a resend's next batch goes, how large it is and what it costs; or how far the running one is. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Capture } from "../backend/types/Capture";
  import type { ResendView } from "../backend/types/ResendView";
  import Menu, { type Choice } from "../controls/Menu.svelte";
  import { submitting } from "../controls/once";
  import { dialog } from "../stores/dialog.svelte";
  import { refreshCaptures } from "../stores/navigation";
  import { problem, reporting } from "../stores/problem.svelte";
  import { resendState } from "../stores/resend.svelte";

  interface Props {
    capture: Capture;
    view: ResendView;
    /** The view's cost is that of the latest choices. */
    isCurrent: boolean;
  }
  const { capture, view, isCurrent }: Props = $props();
  const choices = resendState(untrack(() => capture.id));

  const picked = $derived(
    view.connections.find(({ route }) => JSON.stringify(route) === JSON.stringify(choices.route)),
  );
  const connections: Choice[] = $derived([
    ...view.connections.map(({ route, name, host }) => ({
      text: name,
      detail: host === name ? "" : host,
      chosen: route === picked?.route,
      pick: () => (choices.route = route),
    })),
    { text: `Add a connection for ${view.api}…`, pick: addConnection },
  ]);
  const tools = $derived(view.provider_tools.join(", "));
  /** Consent is for these tools at this connection, and for one batch. */
  let allowed: string | null = $state(null);
  const consent = $derived(JSON.stringify([tools, picked?.route]));
  const needsConsent = $derived(tools !== "" && allowed !== consent);
  const requests = $derived(view.chosen.length * Math.trunc(choices.times || 0));

  let now = $state(Date.now());
  const waitsUntil = $derived(view.progress?.waits_until ?? 0);
  const waiting = $derived(Math.ceil((waitsUntil - now) / 1000));
  $effect(() => {
    now = Date.now();
    if (waitsUntil <= Date.now()) return;
    const timer = setInterval(() => (now = Date.now()), 250);
    return () => clearInterval(timer);
  });

  /** The connections that there were when the user asked to add one. */
  let known: string[] | null = null;

  function addConnection(): void {
    known = view.connections.map(({ route }) => JSON.stringify(route));
    dialog.open({ is: "settings", page: "connections", adds: view.new_connection ?? undefined });
  }

  $effect(() => {
    const added = view.connections.find(({ route }) => known?.includes(JSON.stringify(route)) === false);
    if (added) [choices.route, known] = [added.route, null];
  });

  async function send(): Promise<void> {
    if (!picked || !isCurrent || capture.running) return;
    const order = {
      route: picked.route,
      variants: view.chosen,
      times: Math.trunc(choices.times),
      allows_provider_tools: allowed === consent,
    };
    problem.message = null;
    await api.sendBatch({ capture: capture.id, order });
    allowed = null;
    await refreshCaptures();
  }

  async function leaveOutTools(): Promise<void> {
    choices.left_out.push(...(await api.leaveOutProviderTools({ capture: capture.id, ids: view.chosen })));
  }
</script>

<form onsubmit={submitting(send, (why) => (problem.message = why))}>
  {#if view.progress}
    {const { ended, total } = $derived(view.progress)}
    <div class="row wraps">
      <span class="figures" role="status">{ended} of {total}</span>
      <progress class="grow" aria-label="Replies so far" max={total} value={ended}></progress>
      {#if waiting > 0}<span class="small tone-live figures">The server is busy: waiting {waiting} s</span>{/if}
      <button class="button" type="button" onclick={() => reporting(() => api.stopBatch({ capture: capture.id }))}>
        Stop
      </button>
    </div>
  {:else if capture.running}
    <p class="row wraps tone-live" role="status">Another Blockstop is sending.</p>
  {:else}
    <div class="row wraps">
      <label class="row">
        <input class="field compact figures" type="number" min="1" aria-label="Times" bind:value={choices.times} />
        {view.chosen.length > 1 ? "of each to" : choices.times === 1 ? "time to" : "times to"}
      </label>
      <Menu label="Where the requests go" choices={connections}>{picked?.name ?? "Pick a connection"}</Menu>
      <span class={["small note", view.refusal ? "tone-bad" : "dim"]} role="status">
        {view.refusal ?? view.estimate?.detail ?? ""}
      </span>
      <button class="button primary end" disabled={!picked || view.refusal !== null || needsConsent}>
        {requests > 1 && !view.refusal ? `Send ${requests}` : "Send"}
        {#if view.estimate?.cost}· {view.estimate.cost}{/if}
      </button>
    </div>
    {#if tools}
      <div class="row wraps tools">
        <p class="note">The provider would run its own tools for each request: <span class="mono">{tools}</span>.</p>
        <label class="row small">
          <input type="checkbox" bind:checked={() => allowed === consent, (on) => (allowed = on ? consent : null)} />
          Let it run them
        </label>
        <button class="button" type="button" onclick={() => reporting(leaveOutTools)}>Leave them out</button>
      </div>
    {/if}
  {/if}
  {#if view.problem}<p class="alert" role="alert">{view.problem}</p>{/if}
</form>

<style>
  form {
    flex: none;
    padding: 10px var(--gutter);
    border-bottom: 1px solid var(--line);
  }

  form > * + * {
    margin-top: 10px;
  }

  .wraps {
    flex-wrap: wrap;
  }

  .figures {
    font-variant-numeric: tabular-nums;
  }

  label {
    flex: none;
  }

  input[type="number"] {
    width: 46px;
    text-align: right;
  }

  .note {
    flex: 1 1 110px;
    overflow-wrap: anywhere;
  }

  .tools {
    gap: 8px 14px;
    padding: 8px 12px;
    border-radius: var(--radius-card);
    background: var(--live-tint);
  }

  .tools .note {
    flex-basis: 280px;
  }
</style>
