<!-- TeX, drawn by KaTeX with the commands that link, load or style turned off. What it cannot draw stays as typed. -->
<script lang="ts">
  import type { MathsToken } from "./maths";

  const { token }: { token: MathsToken } = $props();

  function draw(element: HTMLElement): void {
    const { raw, text, display } = token;
    element.textContent = raw;
    void Promise.all([import("katex"), import("katex/dist/katex.min.css")])
      .then(([katex]) =>
        katex.render(text, element, { displayMode: display, trust: false, strict: false, maxSize: 20, maxExpand: 500 }),
      )
      .catch(() => (element.textContent = raw));
  }
</script>

<span class={{ display: token.display }} {@attach draw}></span>

<style>
  .display {
    display: block;
    overflow: auto hidden;
  }
</style>
