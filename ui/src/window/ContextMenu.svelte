<!--
  The menu of a right click. It is not the library's, which takes the focus: that would hide a field's selection, and
  end a rename or close a popover.
-->
<script lang="ts">
  import { on } from "svelte/events";

  import { platform } from "../backend/platform";
  import type { Choice } from "../controls/choice";
  import { choicesAt } from "../controls/contextMenu";
  import { fieldAt, fieldChoices, selectionChoices } from "./textChoices";

  interface OpenMenu {
    groups: Choice[][];
    x: number;
    y: number;
    /** What had the focus. */
    origin: Element | null;
  }

  const MARGIN = 6;
  let menu: OpenMenu | null = $state.raw(null);
  let current: Choice | null = $state.raw(null);
  /** Following the pointer with the focus would clear the selection that is about to be copied. */
  let usesKeys = $state(false);
  let list: HTMLElement | undefined = $state();
  const possible: Choice[] = $derived.by(() => menu?.groups.flat().filter(({ disabled }) => !disabled) ?? []);

  /** Says whether the event is dealt with. */
  function open(target: Element, x: number, y: number): boolean {
    const field = fieldAt(target);
    const forText = field ? fieldChoices(field) : selectionChoices(target);
    // A browser's own menu pastes without asking, and checks spelling, searches and translates.
    if (platform.keepsContextMenu && forText.length > 0) return false;
    const groups = [forText, ...(field ? [] : choicesAt(target))].filter((group) => group.length > 0);
    if (groups.length === 0) return false;
    field?.focus();
    menu = { groups, x, y, origin: document.activeElement };
    current = null;
    usesKeys = false;
    return true;
  }

  function close(): void {
    if (list?.contains(document.activeElement) && menu?.origin instanceof HTMLElement) {
      menu.origin.focus({ preventScroll: true });
    }
    menu = null;
  }

  function pick(choice: Choice | null): void {
    if (!choice || choice.disabled) return;
    close();
    void choice.pick();
  }

  function moveTo(at: number): void {
    current = possible.at(at % possible.length) ?? null;
  }

  function rightClick(event: MouseEvent): void {
    if (!(event.target instanceof Element) || (event.shiftKey && platform.keepsContextMenu)) return;
    if (menu || open(event.target, event.clientX, event.clientY)) event.preventDefault();
  }

  function openByKey(event: KeyboardEvent): void {
    const isMenuKey = event.key === "ContextMenu" || (event.key === "F10" && event.shiftKey);
    const focused = document.activeElement;
    if (!isMenuKey || !focused) return;
    const target = focused.querySelector("[aria-selected=true]") ?? focused;
    const { left, top, height } = target.getBoundingClientRect();
    if (!open(target, left + 16, top + Math.min(height, 32))) return;
    event.preventDefault();
    usesKeys = true;
    moveTo(0);
  }

  function keydown(event: KeyboardEvent): void {
    if (!menu) return openByKey(event);
    if (event.ctrlKey || event.metaKey || event.altKey) return close();
    event.preventDefault();
    event.stopImmediatePropagation();
    usesKeys = true;
    const at = current ? possible.indexOf(current) : -1;
    const to = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) moveTo(to);
    else if (event.key === "Enter" || event.key === " ") pick(current);
    else if (event.key === "Escape" || event.key === "Tab") close();
    else if (event.key.length === 1) {
      const fromNext = [...possible.slice(at + 1), ...possible];
      current = fromNext.find(({ text }) => text.toLowerCase().startsWith(event.key.toLowerCase())) ?? current;
    }
  }

  /** A dialog or a popover would take these for the user's leaving it. */
  function keepInside(event: Event): void {
    const isInside = event.target instanceof Node && list?.contains(event.target);
    const goesInside = event instanceof FocusEvent && list?.contains(event.relatedTarget as Node | null);
    if (isInside || goesInside) event.stopPropagation();
    if (isInside && event.type === "mousedown") event.preventDefault();
    if (!isInside && (event.type === "pointerdown" || event.type === "wheel")) close();
  }

  $effect(() => {
    if (!menu) return;
    const types = ["pointerdown", "mousedown", "wheel", "focusin", "focusout"];
    const stops = types.map((type) => on(window, type, keepInside, { capture: true }));
    return () => stops.forEach((stop) => stop());
  });

  /** A screen reader follows the focus, or from a field that keeps it, its active descendant. */
  function announce(item: HTMLElement): (() => void) | undefined {
    const field = menu?.origin && fieldAt(menu.origin);
    if (!field) return void item.focus();
    const had = field.ariaActiveDescendantElement;
    field.ariaActiveDescendantElement = item;
    return () => (field.ariaActiveDescendantElement = had);
  }

  /** It opens down and to the right, unless there is no room there. */
  function place(element: HTMLElement): void {
    if (!menu) return;
    const { width, height } = element.getBoundingClientRect();
    const zoom = width / element.offsetWidth;
    const start = (at: number, size: number, whole: number): string =>
      `${Math.max(MARGIN, at + size + MARGIN > whole ? at - size : at) / zoom}px`;
    element.style.left = start(menu.x, width, innerWidth);
    element.style.top = start(menu.y, height, innerHeight);
  }
</script>

<svelte:window oncontextmenu={rightClick} onkeydowncapture={keydown} onblur={close} onresize={close} />

{#if menu}
  <div class="floating menu" role="menu" aria-label="Context menu" bind:this={list} {@attach place}>
    {#each menu.groups as group, at (group)}
      {#if at > 0}<hr />{/if}
      {#each group as choice (choice)}
        <button
          class="row menu-item"
          role="menuitem"
          tabindex="-1"
          aria-label={choice.text}
          aria-disabled={choice.disabled}
          data-disabled={choice.disabled ? "" : null}
          data-highlighted={choice === current ? "" : null}
          onpointermove={() => (current = choice.disabled ? null : choice)}
          onclick={() => pick(choice)}
          {@attach choice === current && usesKeys && announce}
        >
          <span class="clip grow">{choice.text}</span>
          {#if choice.detail}<span class="dim small">{choice.detail}</span>{/if}
        </button>
      {/each}
    {/each}
  </div>
{/if}

<style>
  div.floating.menu {
    position: fixed;
    top: 0;
    left: 0;
    z-index: 100;
    width: max-content;
    min-width: 180px;
    max-height: calc(100% - 12px);
    /* An open dialog turns these off for the rest of the page. */
    pointer-events: auto;
  }

  button {
    width: 100%;
    padding-block: 4px;
    gap: 20px;
    outline: none;
  }

  .grow {
    flex-basis: auto;
  }

  hr {
    margin: 4px 8px;
    border: 0;
    border-top: 1px solid var(--line);
  }
</style>
