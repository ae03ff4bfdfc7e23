<script lang="ts">
  import SecretPairs from "./SecretPairs.svelte";

  interface Props {
    headers: [string, string][];
    body: string;
    /** The names of the headers whose values are saved already. */
    saved: string[];
  }
  let { headers = $bindable(), body = $bindable(), saved }: Props = $props();
</script>

<div class="column extras">
  <SecretPairs bind:pairs={headers} {saved} noun="Header" />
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
