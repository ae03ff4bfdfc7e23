<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  interface Props {
    headers: [string, string][];
    body: string;
    /** The names of the headers whose values are saved already. */
    saved: string[];
  }
  let { headers = $bindable(), body = $bindable(), saved }: Props = $props();
</script>

<div class="column extras">
  {#each headers as header, at (at)}
    <div class="row">
      <input class="field mono" aria-label="Header name" placeholder="Name" spellcheck="false" bind:value={header[0]} />
      <input
        class="field mono"
        aria-label="Header value"
        type="password"
        placeholder={saved.includes(header[0]) ? "••••••••" : "Value"}
        bind:value={header[1]}
      />
      <button
        class="link"
        type="button"
        aria-label="Remove the header"
        onclick={() => (headers = headers.toSpliced(at, 1))}
      >
        <X size={14} />
      </button>
    </div>
  {/each}
  <div class="row">
    <button class="button" type="button" onclick={() => (headers = [...headers, ["", ""]])}>Add a header</button>
    <span class="small dim">Values are kept like the key.</span>
  </div>
  <textarea
    class="field mono"
    aria-label="Extra body fields"
    rows="3"
    spellcheck="false"
    placeholder={'{"reasoning_effort": "low"}'}
    bind:value={body}></textarea>
  <p class="small dim">A JSON object, merged into each request. Lists are joined, and null removes a field.</p>
</div>

<style>
  .extras {
    gap: 8px;
    padding-top: 4px;
  }
</style>
