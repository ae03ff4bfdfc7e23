<!-- A block of code. A line is highlighted once, when it is whole and the block has been in view for a moment. -->
<script lang="ts">
  import { onDestroy, untrack } from "svelte";

  import { contextMenu, copying } from "../controls/contextMenu";
  import CopyButton from "../controls/CopyButton.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import { Highlighter, type Token } from "./highlight";

  const { text, lang = "", closed }: { text: string; lang?: string; closed: boolean } = $props();
  /** Code that streams past in less than the first pause is not worth colouring until someone scrolls back to it. */
  const FIRST_PAUSE_MS = untrack(() => closed) ? 80 : 300;
  const PAUSE_MS = 80;
  /** Nor is code that comes too fast to read, until it slows down. */
  const RUSH_CHARACTERS_A_MS = 10;
  /** The rest of a longer block stays plain. */
  const MOST_CHARACTERS = 60_000;
  /** More colours at once would make a long frame. */
  const STEP_CHARACTERS = 3000;
  /** Of a longer block, only what is near the view is laid out. */
  const LONG_CHARACTERS = 20_000;

  const isLong = $derived(text.length > LONG_CHARACTERS);
  const runLength = $derived(text.length > 2 * MOST_CHARACTERS ? 8000 : 1000);
  const highlighter = new Highlighter();
  const language = $derived(lang.split(/\s/)[0]?.toLowerCase() ?? "");
  let done: { text: string; language: string; runs: Token[][] } = $state.raw({ text: "", language: "", runs: [] });
  let inView = $state(false);
  const whole = $derived(closed ? `${text}\n` : text);
  const holds = $derived(done.language === language && whole.startsWith(done.text));

  /** What has no colours, in runs of whole lines that stay the same as text is added or coloured. */
  const plain = $derived.by(() => {
    const runs: [key: number, text: string][] = [];
    for (let from = holds ? done.text.length : 0; from < text.length;) {
      const key = Math.floor(from / runLength);
      const to = text.indexOf("\n", (key + 1) * runLength - 1) + 1 || text.length;
      runs.push([key, text.slice(from, to)]);
      from = to;
    }
    return runs;
  });

  const lineCount = (run: string): number => run.split("\n").length - Number(run.endsWith("\n"));
  const colourable = $derived(text.slice(0, MOST_CHARACTERS));

  const catchUp: () => void = coalesce(async () => {
    if (!inView) return;
    const [known, wait] = [text.length, done.text ? PAUSE_MS : FIRST_PAUSE_MS];
    await pause(wait);
    // Text that came meanwhile has asked for another try.
    if (!inView || text.length - known > RUSH_CHARACTERS_A_MS * wait) return;
    const before = holds ? done : { text: "", runs: [] };
    const asked = language;
    const end = whole.lastIndexOf("\n", MOST_CHARACTERS) + 1;
    const step = whole.indexOf("\n", before.text.length + STEP_CHARACTERS) + 1 || end;
    const lines = whole.slice(before.text.length, Math.min(step, end));
    const tokens = lines && (await highlighter.read(asked, lines.slice(0, -1), before.text === ""));
    if (tokens) done = { text: before.text + lines, language: asked, runs: [...before.runs, tokens] };
    if (tokens && step < end) catchUp();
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
    };
  }

  onDestroy(() => highlighter.forget());
</script>

<div class="code" {@attach !isLong && watch} {@attach contextMenu(() => [copying("Copy the code", () => text)])}>
  {#if isLong}<i class="coloured" style:--lines={lineCount(colourable)} {@attach watch}></i>{/if}
  <div class="row label">
    <span class="clip grow">{lang}</span><CopyButton label="Copy the code" text={() => text} />
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard has to reach it) -->
  <pre class={["mono", { long: isLong }]} tabindex="0">{#if holds}{#each done.runs as run, at (at)}<span class="run"
          >{#each run as [piece, colour], at (at)}{#if colour && !colour.endsWith("foreground)")}<span
                style:color={colour}>{piece}</span
              >{:else}{piece}{/if}{/each}</span
        >{/each}{/if}{#each plain as [key, run] (key)}<span
        class="run plain"
        style:--lines={isLong ? lineCount(run) : null}>{run}</span
      >{/each}</pre>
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

  /* Each is laid out by itself, so a new line does not shape the whole block again. */
  .run {
    display: block;
  }

  /* It spans the lines that can get colours, and takes no room. */
  .coloured {
    display: block;
    height: calc(var(--lines) * 1lh);
    margin-bottom: calc(var(--lines) * -1lh);
    font-size: calc(var(--size-chat) - 2px);
    pointer-events: none;
  }

  .long .plain {
    width: max-content;
    min-width: 100%;
    height: calc(var(--lines) * 1lh);
    content-visibility: auto;
  }

  pre {
    margin: 0;
    padding: 4px 12px 10px;
    overflow-x: auto;
    font-size: calc(var(--size-chat) - 2px);
  }
</style>
