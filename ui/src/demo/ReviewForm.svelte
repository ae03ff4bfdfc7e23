<!-- All that a file would hold, with the replacements made, before it is saved. -->
<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import X from "@lucide/svelte/icons/x";
  import { type Snippet, untrack } from "svelte";
  import { SvelteMap } from "svelte/reactivity";

  import { messageOf } from "../backend/error";
  import type { DemoPreview } from "../backend/types/DemoPreview";
  import { submitting } from "../controls/once";
  import Toggle from "../controls/Toggle.svelte";
  import { coalesce } from "../timing/coalesce";

  /** The keys of the requests to keep. Null is all. */
  type Kept = string[] | null;

  interface Props {
    title: string;
    replacements: [string, string][];
    /** The preview is fetched again when this changes. */
    version?: string;
    /** Which requests are listed. All of them are kept anew when this changes, but for those that were left out. */
    scope?: string;
    /** What stands above the list. */
    bar?: Snippet;
    /** What stands under a request that is kept. */
    under?: Snippet<[key: string]>;
    /** A request's number, if that is not its place in the list. */
    numberOf?: (key: string) => number | undefined;
    read: (kept: Kept) => Promise<DemoPreview>;
    action: string;
    save: (kept: Kept) => Promise<void>;
    /** More choices, and what is never in the file. */
    children: Snippet;
  }
  let {
    title = $bindable(),
    replacements = $bindable(),
    version,
    scope,
    bar,
    under,
    numberOf,
    read,
    action,
    save,
    children,
  }: Props = $props();
  /** The requests that were there when their scope was first read. */
  let seen: { scope?: string; keys: string[] } | null = $state.raw(null);
  const turned = new SvelteMap<string, boolean>();
  const chosen: Kept = $derived.by(() => {
    if (!seen || seen.scope !== scope) return null;
    return [...new Set([...seen.keys, ...turned.keys()])].filter((key) => turned.get(key) ?? true);
  });
  let preview: DemoPreview | null = $state.raw(null);
  let error: string | null = $state(null);

  const refresh = coalesce(async () => {
    const asked = scope;
    try {
      preview = await read(chosen);
      error = preview.problem;
      if (!seen || seen.scope !== asked) seen = { scope: asked, keys: preview.exchanges.map(([key]) => key) };
    } catch (why) {
      error = messageOf(why);
    }
  });

  $effect(() => {
    void JSON.stringify([replacements, turned.size > 0 && chosen, version, scope]);
    untrack(refresh);
  });
</script>

<form
  onsubmit={submitting(
    () => save(chosen),
    (why) => (error = why),
  )}
>
  <div class="column">
    <div class="form column grow">
      <label>Title <input class="field" required bind:value={title} {@attach (input) => input.select()} /></label>
      <div class="labelled">
        Replace throughout
        {#each replacements as pair, at (pair)}
          <div class="row pair">
            <input class="field compact" aria-label="Text {at + 1}" placeholder="Text" bind:value={pair[0]} />
            <input class="field compact" aria-label="Replacement {at + 1}" placeholder="With" bind:value={pair[1]} />
            <span class="label count" title="Times found">{pair[0] && `${preview?.found[pair[0]] ?? 0}×`}</span>
            <button
              class="link"
              type="button"
              aria-label="Remove replacement {at + 1}"
              onclick={() => replacements.splice(at, 1)}
            >
              <X size={14} />
            </button>
          </div>
        {/each}
        <button class="link small" type="button" onclick={() => replacements.push(["", ""])}>
          <Plus size={12} /> Another
        </button>
      </div>
      <p class="small dim">A text is found in any case, even where it is split across fragments.</p>
      {@render children()}
    </div>
    <div class="column finish">
      {#if error}<p class="alert small" role="alert">{error}</p>{/if}
      <button class="button primary end" disabled={!chosen?.length}>{action}</button>
    </div>
  </div>

  <div class="column review">
    {@render bar?.()}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
    <div class="contents grow" role="region" aria-label="What is in it" tabindex="0">
      {#each preview?.exchanges ?? [] as [key, parts], at (key)}
        {const kept = $derived(chosen?.includes(key) ?? turned.get(key) ?? true)}
        {const number = $derived(numberOf?.(key) ?? at + 1)}
        <div class="row label head">
          <span class="grow">Request {number}{kept ? "" : ", left out"}</span>
          <Toggle label="Keep request {number}" on={kept} set={(on) => turned.set(key, on)} />
        </div>
        {#if kept}
          {@render under?.(key)}
          <dl class="small">
            {#each parts as [what, text], at (at)}
              <dt class="dim clip" title={what}>{what}</dt>
              <dd>{text}</dd>
            {/each}
          </dl>
        {/if}
      {:else}
        <p class="empty">{preview ? "There is no reply here yet." : error ? "" : "Reading…"}</p>
      {/each}
    </div>
  </div>
</form>

<style>
  form {
    height: 560px;
    min-height: 0;
    display: grid;
    grid-template: minmax(0, 1fr) / 340px minmax(0, 1fr);
  }

  .form {
    display: flex;
  }

  .finish {
    flex: none;
    padding: 10px 20px 16px;
    gap: 10px;
  }

  .pair {
    gap: 6px;
  }

  .count {
    flex: 0 0 26px;
    text-align: right;
  }

  .review {
    border-left: 1px solid var(--line);
    background: var(--bg);
  }

  .contents {
    min-height: 0;
    padding: 0 20px 16px;
    overflow-y: auto;
  }

  .head {
    padding: 14px 0 6px;
    border-bottom: 1px solid var(--line);
  }

  dl {
    display: grid;
    grid-template-columns: 104px minmax(0, 1fr);
    gap: 6px 10px;
    margin: 8px 0 0;
  }

  dd {
    margin: 0;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    cursor: text;
  }
</style>
