<!-- A block of code. A line is highlighted once, when it is whole and the block has been in view for a moment. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { coalesce } from "../backend/coalesce";
  import CopyButton from "../controls/CopyButton.svelte";
  import { Highlighter, type Token } from "./highlight";

  const { text, lang = "", closed }: { text: string; lang?: string; closed: boolean } = $props();
  /** Code that streams past in less than the first pause is not worth colouring until someone scrolls back to it. */
  const [FIRST_PAUSE_MS, PAUSE_MS] = [untrack(() => closed) ? 80 : 300, 80];
  /** The rest of a longer block stays plain. */
  const MOST_CHARACTERS = 60_000;

  const highlighter = new Highlighter();
  const language = $derived(lang.split(/\s/)[0]?.toLowerCase() ?? "");
  let done: { text: string; language: string; runs: Token[][] } = $state.raw({ text: "", language: "", runs: [] });
  let inView = $state(false);
  const whole = $derived(closed ? `${text}\n` : text);
  const holds = $derived(done.language === language && whole.startsWith(done.text));

  const catchUp = coalesce(async () => {
    await new Promise((resolve) => setTimeout(resolve, done.text ? PAUSE_MS : FIRST_PAUSE_MS));
    if (!inView) return;
    const [before, asked] = [holds ? done : { text: "", runs: [] }, language];
    const lines = whole.slice(before.text.length, whole.lastIndexOf("\n", MOST_CHARACTERS) + 1);
    const tokens = lines && (await highlighter.read(asked, lines.slice(0, -1), before.text === ""));
    if (tokens) done = { text: before.text + lines, language: asked, runs: [...before.runs, tokens] };
  });

  $effect(() => {
    if (inView && language && whole) catchUp();
  });

  function watch(block: HTMLElement): () => void {
    const observer = new IntersectionObserver((changes) => (inView = changes.at(-1)?.isIntersecting ?? false));
    observer.observe(block);
    return () => {
      observer.disconnect();
      inView = false;
      highlighter.forget();
    };
  }
</script>

<div class="code" {@attach watch}>
  <div class="row label">
    <span class="clip grow">{lang}</span><CopyButton label="Copy the code" text={() => text} />
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <pre
    class="mono"
    tabindex="0">{#if holds}{#each done.runs as run, at (at)}{#each run as [piece, colour], at (at)}{#if colour && !colour.endsWith("foreground)")}<span
              style:color={colour}>{piece}</span
            >{:else}{piece}{/if}{/each}{/each}{/if}{text.slice(holds ? done.text.length : 0)}</pre>
</div>

<style>
  .code {
    --code-token-keyword: var(--literal);
    --code-token-constant: var(--number);
    --code-token-string: var(--string);
    --code-token-string-expression: var(--string);
    --code-token-function: var(--key);
    --code-token-link: var(--key);
    --code-token-comment: var(--dim);
    --code-token-punctuation: var(--dim);
    --code-token-inserted: var(--good);
    --code-token-deleted: var(--bad);
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--pane);
  }

  .label {
    padding: 6px 12px 0;
  }

  pre {
    margin: 0;
    padding: 4px 12px 10px;
    overflow-x: auto;
  }
</style>
