<!-- A model's name, typed or picked from those that its server lists. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { Popover } from "bits-ui";

  import type { ModelList } from "../backend/types/ModelList";
  import OptionList from "../controls/OptionList.svelte";

  interface Props {
    value: string;
    /** Null until it has arrived. */
    list: ModelList | null;
    load: () => void;
    /** The user lets the form's secrets go to its host. */
    agree: () => void;
  }
  let { value = $bindable(), list, load, agree }: Props = $props();

  let open = $state(false);
  let active = $state(-1);
  let input: HTMLElement | null = $state(null);
  const models = $derived(list?.models ?? []);
  const matching = $derived(models.filter((model) => model.toLowerCase().includes(value.trim().toLowerCase())));
  const rows = $derived(matching.length === 0 || models.includes(value) ? models : matching);
  const note = $derived.by(() => {
    if (list === null) return "Listing the models…";
    return list.problem ?? (matching.length === 0 ? "None of these has that name. You can still use it." : null);
  });

  function show(): void {
    if (!open) load();
    open = true;
    active = -1;
  }

  function pick(model: string): void {
    value = model;
    open = false;
  }

  function keydown(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const model = open && event.key === "Enter" ? rows[active] : undefined;
    if (event.key === "Tab") open = false;
    if (event.isComposing || (!by && model === undefined)) return;
    event.preventDefault();
    if (model !== undefined) pick(model);
    else if (!open) show();
    else if (by) active = (Math.max(active, by < 0 ? 0 : -1) + by + rows.length) % (rows.length || 1);
  }

  const keep = (event: Event): void => event.preventDefault();
</script>

<label>
  Model
  <input
    class="field mono"
    role="combobox"
    aria-controls="models"
    aria-expanded={open && rows.length > 0}
    aria-activedescendant={open && rows[active] ? `models-${active}` : undefined}
    required
    autocomplete="off"
    spellcheck="false"
    placeholder="Pick or type one"
    bind:this={input}
    bind:value
    onclick={show}
    oninput={show}
    onkeydown={keydown}
  />
  <ChevronDown size={13} class="dim" />
</label>

<Popover.Root bind:open>
  <Popover.Portal>
    <Popover.Content
      class="floating"
      customAnchor={input}
      align="start"
      sideOffset={4}
      collisionPadding={8}
      trapFocus={false}
      onOpenAutoFocus={keep}
      onCloseAutoFocus={keep}
      onInteractOutside={(event) => event.target === input && keep(event)}
      onmousedown={keep}
    >
      <div class="column panel">
        {#if note}<p class="small dim" role="status">{note}</p>{/if}
        {#if list?.needs_consent}
          <button class="link accent small" onclick={agree}>Send the key to {list.needs_consent} and ask again</button>
        {/if}
        <OptionList id="models" label="Listed models" {rows} {active} {pick}>
          {#snippet children(model)}
            <span class="clip grow mono" title={model}>{model}</span>
            {#if model === value}<Check size={14} aria-label="chosen" />{/if}
          {/snippet}
        </OptionList>
      </div>
    </Popover.Content>
  </Popover.Portal>
</Popover.Root>

<style>
  label {
    position: relative;
  }

  label :global(svg) {
    position: absolute;
    inset: auto 10px 10px auto;
    pointer-events: none;
  }

  input {
    padding-right: 28px;
  }

  .panel {
    width: var(--bits-floating-anchor-width);
    max-height: min(184px, var(--bits-floating-available-height));
  }

  p,
  .link {
    padding: 8px 12px 0;
    overflow-wrap: anywhere;
  }

  .panel > :last-child {
    padding-bottom: 8px;
  }
</style>
