<!-- TeX, drawn by KaTeX with the commands that link, load or style turned off. What it cannot draw stays as typed. -->
<script lang="ts">
  const { formula }: { formula: { tex: string; source: string; display: boolean } } = $props();
  // A block that grows is sent anew, and a formula in it that is the same must not be drawn again.
  const { tex, source, display } = $derived(formula);

  function draw(element: HTMLElement): void {
    const text = tex;
    const raw = source;
    const displayMode = display;
    element.textContent = raw;
    void Promise.all([import("katex"), import("katex/dist/katex.min.css")])
      .then(([katex]) =>
        katex.render(text, element, { displayMode, trust: false, strict: false, maxSize: 20, maxExpand: 500 }),
      )
      .catch(() => (element.textContent = raw));
  }
</script>

<span class={["maths", { display }]} {@attach draw}></span>

<style>
  .display {
    display: block;
    overflow: auto hidden;
  }
</style>
