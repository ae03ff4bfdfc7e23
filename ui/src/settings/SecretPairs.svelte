<!-- Names with values that go to the keychain: headers, or environment variables. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  interface Props {
    pairs: [string, string][];
    /** The names whose values are saved already. */
    saved: string[];
    noun: "Header" | "Variable";
  }
  let { pairs = $bindable(), saved, noun }: Props = $props();
</script>

{#each pairs as pair, at (at)}
  <div class="row">
    <input class="field mono" aria-label="{noun} name" placeholder="Name" spellcheck="false" bind:value={pair[0]} />
    <input
      class="field mono"
      aria-label="{noun} value"
      type="password"
      placeholder={saved.includes(pair[0]) ? "••••••••" : "Value"}
      bind:value={pair[1]}
    />
    <button
      class="link"
      type="button"
      aria-label="Remove the {noun.toLowerCase()}"
      onclick={() => (pairs = pairs.toSpliced(at, 1))}
    >
      <X size={14} />
    </button>
  </div>
{/each}
<div class="row">
  <button class="button" type="button" onclick={() => (pairs = [...pairs, ["", ""]])}>
    Add a {noun.toLowerCase()}
  </button>
  <span class="small dim">Values are kept like a key.</span>
</div>
