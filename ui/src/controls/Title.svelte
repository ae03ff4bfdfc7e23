<!-- The title in a pane's header. A double click or the Rename command turns it into a field. -->
<script lang="ts">
  import { commands } from "../stores/commands.svelte";
  import { dialog } from "../stores/dialog.svelte";

  interface Props {
    title: string;
    /** Shown while there is no title, and so nothing to rename. */
    untitled?: string;
    grow?: boolean;
    rename: (title: string) => unknown;
  }

  const { title, untitled = "", grow = false, rename }: Props = $props();

  function finish(typed: string): void {
    if (dialog.get("rename") && typed.trim() && typed !== title) rename(typed);
    dialog.close("rename");
  }

  /** The menu that led here gives the focus back to its button first. */
  function selectSoon(input: HTMLInputElement): void {
    setTimeout(() => {
      input.focus();
      if (input.value === title) input.select();
    }, 50);
  }

  $effect(() => () => dialog.close("rename"));
</script>

{#if dialog.get("rename")}
  <input
    class="field compact grow"
    aria-label="Title"
    data-saves-on-blur
    value={title}
    onblur={({ currentTarget }) => finish(currentTarget.value)}
    onkeydown={({ key, keyCode, currentTarget }) => {
      if (key === "Escape") dialog.close("rename");
      if (key === "Enter" && keyCode !== 229) finish(currentTarget.value);
    }}
    {@attach selectSoon}
  />
{:else}
  <h1
    class={["clip", { grow }]}
    title={title ? "Double-click to rename" : undefined}
    ondblclick={() => title && commands.run("rename")}
  >
    <b>{title || untitled}</b>
  </h1>
{/if}

<style>
  /* A long title gives way before the buttons beside it do. */
  h1:not(.grow) {
    flex: 1000 1 0;
    max-width: max-content;
  }

  input.grow {
    flex-grow: 8;
  }

  .grow {
    min-width: 25%;
  }
</style>
