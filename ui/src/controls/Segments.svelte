<!-- One of a few choices, all in view. -->
<script lang="ts" generics="Value extends string">
  import { RadioGroup } from "bits-ui";

  interface Props {
    label: string;
    options: Partial<Record<Value, string>>;
    value: Value;
    disabled?: boolean;
  }
  let { label, options, value = $bindable(), disabled = false }: Props = $props();
</script>

<RadioGroup.Root
  class="segments"
  orientation="horizontal"
  aria-label={label}
  {disabled}
  bind:value={() => value, (next) => (value = next as Value)}
>
  {#each Object.entries(options) as [option, text] (option)}
    <RadioGroup.Item value={option} type="button">{text}</RadioGroup.Item>
  {/each}
</RadioGroup.Root>

<style>
  :global {
    .segments {
      flex: none;
      display: flex;
      padding: 2px;
      border-radius: var(--radius-card);
      background: var(--raised);
    }

    .segments button {
      padding: 2px 9px;
      border: 1px solid transparent;
      border-radius: var(--radius);
      color: var(--dim);
      font-size: var(--size-small);
      font-weight: 400;
      white-space: nowrap;
    }

    .segments [data-state="checked"] {
      border-color: var(--ghost);
      background: var(--bg);
      color: var(--text);
    }
  }
</style>
