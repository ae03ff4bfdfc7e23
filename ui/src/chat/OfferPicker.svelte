<!-- The prompts and resources of the chat's MCP servers, above the composer. A message that starts with `/` searches
  them, and so does the button, which leaves the message as it is. -->
<script lang="ts">
  import Braces from "@lucide/svelte/icons/braces";
  import FileText from "@lucide/svelte/icons/file-text";
  import MessageSquareText from "@lucide/svelte/icons/message-square-text";
  import Slash from "@lucide/svelte/icons/slash";
  import { SvelteMap } from "svelte/reactivity";

  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import type { Offer } from "../backend/types/Offer";
  import type { OfferId } from "../backend/types/OfferId";
  import type { OfferList } from "../backend/types/OfferList";
  import OptionList from "../controls/OptionList.svelte";
  import { composer } from "../stores/composer.svelte";
  import OfferDetail from "./OfferDetail.svelte";

  interface Row {
    server: string;
    offer: Offer;
    /** What a search looks in. */
    words: string;
  }
  const { servers, focusMessage }: { servers: string[]; focusMessage: () => void } = $props();
  const MOST_ROWS = 100;

  let openedBy: "slash" | "button" | null = $state(null);
  let search = $state("");
  let active = $state(0);
  let picked: Row | null = $state.raw(null);
  let panel: HTMLElement | undefined = $state();
  const lists = new SvelteMap<string, OfferList>();

  const afterSlash = (text: string): string | null => /^\/(.*)$/.exec(text)?.[1] ?? null;
  const query = $derived(openedBy === "slash" ? afterSlash(composer.text) : openedBy && search);
  const awaited = $derived(servers.filter((server) => !lists.has(server)));
  const problems = $derived(servers.flatMap((server) => lists.get(server)?.problems ?? []));
  const all: Row[] = $derived(
    servers.flatMap((server) =>
      (lists.get(server)?.offers ?? []).map((offer) => {
        const words = [offer.title, offer.address, offer.description, server].join(" ").toLowerCase();
        return { server, offer, words };
      }),
    ),
  );
  const matching = $derived.by(() => {
    const wanted = (query ?? "").toLowerCase().split(/\s+/);
    const found = all.filter(({ words }) => wanted.every((word) => words.includes(word)));
    const isNamed = ({ offer }: Row): boolean => wanted.every((word) => offer.title.toLowerCase().includes(word));
    return [...found.filter(isNamed), ...found.filter((row) => !isNamed(row))];
  });
  const rows = $derived(matching.slice(0, MOST_ROWS));
  /** A message may just start with a path. */
  const isPlainMessage = $derived(openedBy === "slash" && query !== "" && rows.length + awaited.length === 0);
  const isShown = $derived(query !== null && !isPlainMessage);

  function kindOf(id: OfferId): { Icon: typeof Braces; kind: string } {
    if ("prompt" in id) return { Icon: MessageSquareText, kind: "Prompt" };
    return "resource" in id ? { Icon: FileText, kind: "Resource" } : { Icon: Braces, kind: "Template" };
  }

  function open(by: "slash" | "button"): void {
    [openedBy, search, active, picked] = [by, "", 0, null];
    lists.clear();
    for (const server of servers) {
      void api
        .offers({ server })
        .catch((error) => ({ offers: [], problems: [messageOf(error)] }))
        .then((list) => lists.set(server, list));
    }
  }

  function close(): void {
    openedBy = null;
    focusMessage();
  }

  function back(): void {
    picked = null;
    if (openedBy === "slash") focusMessage();
  }

  /** A prompt's text takes the place of the search, or follows what was typed. */
  function insert(text: string): void {
    const typed = openedBy === "slash" && query !== null ? "" : composer.text;
    composer.type(typed.trim() && text ? `${typed.trimEnd()}\n\n${text}` : text || typed);
    close();
  }

  /** For the composer to call just before its text becomes `text`. */
  export function typing(text: string): void {
    [active, picked] = [0, null];
    if (afterSlash(text) === null) openedBy = null;
    else if (!composer.text.startsWith("/")) open("slash");
  }

  /** Returns whether the key was meant for this. `isEnter` is false for the Enter of an input method. */
  export function pressed(event: KeyboardEvent, isEnter: boolean): boolean {
    if (!isShown || event.isComposing) return false;
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Escape") close();
    else if (picked) return isEnter;
    else if (by) active = (active + by + rows.length) % (rows.length || 1);
    else if (isEnter) picked = rows[active] ?? null;
    else return false;
    event.preventDefault();
    return true;
  }

  /** For the field that searches it. */
  export function activeId(): string | undefined {
    return isShown && !picked && rows.length > 0 ? `offers-${active}` : undefined;
  }

  function closeIfOutside({ target }: PointerEvent): void {
    if (target instanceof Element && !panel?.closest("footer")?.contains(target)) openedBy = null;
  }
</script>

<svelte:window onpointerdown={closeIfOutside} />

<button
  class="button icon"
  aria-label="Prompts and resources"
  aria-expanded={isShown}
  title="Prompts and resources of this chat's MCP servers (/)"
  onclick={() => (isShown ? close() : open("button"))}
>
  <Slash size={13} style="scale: 0.6 1" strokeWidth={2.6} />
</button>

{#if isShown}
  <section class="floating column offers" aria-label="Prompts and resources" bind:this={panel}>
    {#if picked}
      {#key picked}<OfferDetail server={picked.server} offer={picked.offer} {back} {insert} />{/key}
    {:else}
      {#if openedBy === "button"}
        <input
          role="combobox"
          aria-label="Search prompts and resources"
          aria-controls="offers"
          aria-expanded={rows.length > 0}
          aria-activedescendant={activeId()}
          placeholder="Search prompts and resources"
          spellcheck="false"
          bind:value={() => search, (text) => ([search, active] = [text, 0])}
          onkeydown={(event) => pressed(event, event.key === "Enter" && event.keyCode !== 229)}
          {@attach (input) => input.focus()}
        />
      {/if}
      <OptionList id="offers" label="Prompts and resources" {rows} {active} pick={(row) => (picked = row)}>
        {#snippet children({ server, offer: { id, title, description, address } })}
          {const { Icon, kind } = $derived(kindOf(id))}
          <Icon size={15} class="dim" />
          <span class="column grow words" title={address}>
            <span class="row">
              <span class="clip grow">{title}</span>
              <span class="label clip">{servers.length > 1 ? `${server} · ${kind}` : kind}</span>
            </span>
            <span class="clip small dim">{description || address}</span>
          </span>
        {/snippet}
      </OptionList>
      <div class="notes small dim" role="status">
        {#each problems as problem, at (at)}<p class="tone-bad">{problem}</p>{/each}
        {#if awaited.length > 0}
          <p>Asking {awaited.join(", ")}…</p>
        {:else if matching.length > rows.length}
          <p>{(matching.length - rows.length).toLocaleString("en")} more. Type to narrow them down.</p>
        {:else if all.length === 0 && problems.length === 0}
          <p>This chat's servers have no prompts or resources.</p>
        {:else if all.length > 0 && rows.length === 0}
          <p>None has all of those words.</p>
        {/if}
      </div>
    {/if}
  </section>
{/if}

<style>
  .offers {
    position: absolute;
    inset: auto -1px calc(100% + 7px);
    max-height: min(440px, 56vh);
    overflow: hidden;
  }

  input {
    flex: none;
    padding: 10px 14px;
    border-bottom: 1px solid var(--line);
    outline: none;
  }

  .words {
    line-height: 1.35;
  }

  .label {
    flex: none;
    max-width: 45%;
  }

  .notes:has(p) {
    flex: none;
    max-height: 20vh;
    padding: 8px 14px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }

  :global(#offers) + .notes:has(p) {
    border-top: 1px solid var(--line);
  }
</style>
