<!--
  A part of something long, which is drawn only near the view of its `.scroller`: WebKit's cost for a frame grows with
  all that is drawn. Elsewhere its plain text stands in, so that it can still be found and selected.
-->
<script lang="ts">
  import { type Snippet, untrack } from "svelte";

  import { inOwnFrame, inSpareFrame } from "../timing/spread";

  interface Props {
    /** If not, it is always drawn. */
    lazy: boolean;
    /** The height to expect, until it has been drawn. */
    estimate: () => number;
    measured?: (height: number) => void;
    children: Snippet;
    standIn: Snippet;
  }
  const { lazy, estimate, measured, children, standIn }: Props = $props();
  let isNear = $state(untrack(() => !lazy));
  let hasText = $state(false);
  let height: number | undefined = $state();

  function watch(part: HTMLElement): () => void {
    let callOff: (() => void) | undefined;
    function moved({ isIntersecting, boundingClientRect: box }: IntersectionObserverEntry): void {
      callOff?.();
      if (isIntersecting && box.bottom > 0 && box.top < innerHeight) isNear = true;
      else if (isIntersecting) callOff = inOwnFrame(() => (isNear = true));
      else if (isNear && !getSelection()?.containsNode(part, true)) [height, isNear] = [box.height, false];
    }
    const options = { root: part.closest(".scroller"), rootMargin: "800px 0px" };
    const observer = new IntersectionObserver((changes) => changes.slice(-1).forEach(moved), options);
    observer.observe(part);
    return () => {
      callOff?.();
      observer.disconnect();
    };
  }

  function measure(drawn: HTMLElement): () => void {
    const observer = new ResizeObserver(([size]) => size?.contentRect.height && measured?.(size.contentRect.height));
    observer.observe(drawn);
    return () => observer.disconnect();
  }
</script>

<div data-part {@attach lazy && watch}>
  {#if isNear || !lazy}
    <div class="drawn" {@attach lazy && measured && measure}>{@render children()}</div>
  {:else}
    <div data-stand-in style:height="{height ?? estimate()}px" {@attach () => inSpareFrame(() => (hasText = true))}>
      {#if hasText}{@render standIn()}{/if}
    </div>
  {/if}
</div>

<style>
  .drawn {
    display: flow-root;
  }

  [data-stand-in] {
    contain: strict;
    content-visibility: auto;
    white-space: pre-wrap;
  }
</style>
