<!-- The field above an `OptionList` that it filters. The arrows move through the rows. -->
<script lang="ts">
  interface Props {
    label: string;
    placeholder: string;
    /** The list's id. */
    list: string;
    count: number;
    text: string;
    active: number;
    pick: (row: number) => void;
  }
  let { label, placeholder, list, count, text = $bindable(), active = $bindable(), pick }: Props = $props();

  function keydown(event: KeyboardEvent): void {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing || event.keyCode === 229) return;
    if (by || event.key === "Enter") event.preventDefault();
    if (by) active = (active + by + count) % (count || 1);
    if (event.key === "Enter") pick(active);
  }
</script>

<input
  role="combobox"
  aria-label={label}
  aria-controls={list}
  aria-expanded={count > 0}
  aria-activedescendant={count > 0 ? `${list}-${active}` : undefined}
  {placeholder}
  spellcheck="false"
  bind:value={text}
  oninput={() => (active = 0)}
  onkeydown={keydown}
  {@attach (input) => input.focus({ preventScroll: true })}
/>

<style>
  input {
    flex: none;
    padding: 12px 16px;
    border-bottom: 1px solid var(--line);
    font-size: 14px;
    outline: none;
  }
</style>
