<!-- The fields that an MCP server asks for. All their words are the server's, and are drawn as plain text. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";

  import type { FormField } from "../backend/types/FormField";

  interface Props {
    fields: FormField[];
    /** What was typed or chosen in each field, in their order. */
    values: string[][];
    problems?: (string | undefined)[];
    suggestions?: (string[] | undefined)[];
    set: (at: number, values: string[]) => void;
  }
  const { fields, values, problems = [], suggestions = [], set }: Props = $props();
  const id = $props.id();
  const MOST_SUGGESTIONS = 8;

  function choose(at: number, { takes_several, required }: FormField, value: string): void {
    const chosen = values[at] ?? [];
    if (!chosen.includes(value)) return set(at, takes_several ? [...chosen, value] : [value]);
    const others = chosen.filter((other) => other !== value);
    if (takes_several || !required) set(at, others);
  }

  function suggested(at: number): string[] {
    const all = suggestions[at] ?? [];
    const typed = values[at]?.[0] ?? "";
    const matching = all.filter((value) => all.includes(typed) || value.toLowerCase().includes(typed.toLowerCase()));
    return matching.slice(0, MOST_SUGGESTIONS);
  }

  /** The Enter that confirms Japanese input must not submit the form. */
  function keydown(event: KeyboardEvent): void {
    if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
  }
</script>

{#snippet chip(title: string, chosen: boolean, pick: () => void)}
  <button
    class="button"
    type="button"
    aria-pressed={chosen}
    title={title.length > 30 ? title : undefined}
    onclick={pick}
  >
    {#if chosen}<Check size={12} strokeWidth={2.6} />{/if}<span class="clip">{title}</span>
  </button>
{/snippet}

{#each fields as field, at (at)}
  {const problem = $derived(problems[at])}
  {const own = $derived(`${id}-${at}`)}
  <div class="entry column" data-invalid={problem ? "" : undefined}>
    <p>
      <span class="title" id="{own}-title">{field.title}</span>
      {#if field.required}<span class="label">Required</span>{/if}
      {#if field.takes_several}<span class="label">Choose {field.rule}</span>{/if}
    </p>
    {#if field.description}<p class="small dim">{field.description}</p>{/if}
    {#if field.choices.length > 0}
      <div class="chips" role="group" aria-labelledby="{own}-title">
        {#each field.choices as { value, title }, place (place)}
          {@render chip(title, values[at]?.includes(value) ?? false, () => choose(at, field, value))}
        {/each}
      </div>
    {:else}
      <input
        class="field"
        autocomplete="off"
        spellcheck="false"
        aria-labelledby="{own}-title"
        aria-required={field.required}
        aria-invalid={problem !== undefined}
        aria-describedby={problem && `${own}-problem`}
        placeholder={field.rule}
        bind:value={() => values[at]?.[0] ?? "", (text) => set(at, [text])}
        onkeydown={keydown}
      />
      {#if suggested(at).length > 0}
        <div class="chips" role="group" aria-label="Suggestions for {field.title}">
          {#each suggested(at) as value, place (place)}
            {@render chip(value, values[at]?.[0] === value, () => set(at, [value]))}
          {/each}
        </div>
      {/if}
    {/if}
    {#if problem}<p class="small tone-bad" id="{own}-problem" role="alert">{problem}</p>{/if}
  </div>
{/each}

<style>
  .entry {
    flex: none;
    gap: 4px;
    line-height: 1.35;
    overflow-wrap: anywhere;
  }

  .title {
    font-weight: 500;
  }

  .label {
    margin-left: 4px;
    font-weight: 400;
    white-space: nowrap;
  }

  .chips {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    max-height: 140px;
    overflow-y: auto;
  }

  .button {
    max-width: 100%;
    gap: 4px;
  }

  .button[aria-pressed="true"],
  .button[aria-pressed="true"]:hover {
    border-color: var(--accent);
    background: var(--accent-tint);
  }

  [aria-invalid="true"] {
    border-color: var(--bad);
  }
</style>
