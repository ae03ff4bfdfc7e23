<!-- What an MCP server asks in the middle of a call. It gets nothing that is entered here before Accept. -->
<script lang="ts">
  import Server from "@lucide/svelte/icons/server";
  import { tick, untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Form } from "../backend/types/Form";
  import type { FormAnswer } from "../backend/types/FormAnswer";
  import { byName, byPosition, focusInvalid } from "../controls/fieldValues";
  import FormFields from "../controls/FormFields.svelte";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { reporting } from "../stores/problem.svelte";
  import { TabValue } from "../stores/tabValue";

  const props: { form: Form; exchange: number } = $props();
  const { serial, server, message, fields } = untrack(() => props.form);
  const key = untrack(() => `form ${props.exchange}.${serial}`);
  const kept = new TabValue<string[][]>(key);
  const draft = keepDraft(key, { values: kept.read() ?? fields.map(({ initial }) => [...initial]) });
  let problems: (string | undefined)[] = $state([]);
  let element: HTMLElement | undefined = $state();

  function set(at: number, values: string[]): void {
    draft.values[at] = values;
    problems[at] = undefined;
    kept.write(draft.values);
  }

  function send(answer: FormAnswer): void {
    void reporting(async () => {
      problems = byPosition(fields, await api.answerForm({ serial, answer }));
      if (problems.some(Boolean)) return tick().then(() => focusInvalid(element));
      dropDraft(key);
      kept.clear();
      document.querySelector<HTMLElement>("[aria-label=Message]")?.focus();
    });
  }

  function accept(event: SubmitEvent): void {
    event.preventDefault();
    send({ accept: byName(fields, draft.values) });
  }
</script>

<form aria-label="Form of {server}" tabindex="-1" data-waiting bind:this={element} onsubmit={accept}>
  <p class="row small dim asker">
    <Server size={13} /><span>The server <b>{server}</b> asks</span>
  </p>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <div class="column asked" tabindex={fields.length === 0 ? 0 : undefined}>
    {#if message}<p class="message">{message}</p>{/if}
    <FormFields {fields} values={draft.values} {problems} {set} />
    {#if props.form.call_is_guessed}
      <p class="small dim">It is running several calls, and has not said which of them this is for.</p>
    {/if}
  </div>
  <div class="row buttons">
    <button class="button" type="button" title="Close it with no answer" onclick={() => send("cancel")}>Cancel</button>
    <button class="button" type="button" title="Tell the server no" onclick={() => send("decline")}>Decline</button>
    <button class="button primary" title="Send this to {server}">Accept</button>
  </div>
</form>

<style>
  form {
    border-radius: 0 0 var(--radius-card) var(--radius-card);
  }

  .asker {
    gap: 6px;
    padding: 8px 12px 4px;
    overflow-wrap: anywhere;
    border-top: 1px solid var(--line);
  }

  /* The chat follows its end, so a long form would otherwise hide who asks. */
  .asked {
    max-height: max(160px, 100vh - 330px);
    gap: 12px;
    padding: 2px 12px 12px;
    overflow-y: auto;
    border-bottom: 1px solid var(--line);
    font-size: var(--size-ui);
  }

  .message {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    cursor: text;
  }

  .buttons {
    flex-wrap: wrap;
    justify-content: end;
    gap: 6px;
    padding: 8px 12px;
  }
</style>
