<!-- One server's state, tools and stderr. -->
<script lang="ts">
  import { api } from "../backend/api";
  import { messageOf } from "../backend/error";
  import { platform } from "../backend/platform";
  import type { ServerView } from "../backend/types/ServerView";
  import Fold from "../controls/Fold.svelte";
  import OutsideLink from "../controls/OutsideLink.svelte";
  import Toggle from "../controls/Toggle.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import { chat } from "../stores/chat.svelte";
  import { changeOption } from "../stores/chatOptions";
  import { trash } from "../stores/trash.svelte";

  const { server, notes, edit }: { server: ServerView; notes: string[]; edit: () => void } = $props();
  const { form, status, review, signed_out, in_memory, tools, log } = $derived(server);
  let error = $state("");
  /** The page on which the user is signing in. */
  let signInPage: string | null = $state(null);

  async function trying(work: (name: string) => Promise<unknown>): Promise<void> {
    error = "";
    await work(form.name).catch((why) => (error = messageOf(why)));
  }

  async function signIn(name: string): Promise<void> {
    const page = await api.beginSignIn({ name, origin: platform.origin });
    signInPage = page;
    try {
      if (page) await platform.openLink(page);
      await api.finishSignIn({ name });
    } finally {
      if (signInPage === page) signInPage = null;
    }
  }

  function start(): void {
    void trying((name) => api.restartServer({ name }));
  }
</script>

<div class="column">
  <div class="form">
    {#if notes.length > 0}
      <div class="small left-out" role="alert">
        <b>Not imported</b>
        {#each notes as note, at (at)}<p>{note}</p>{/each}
      </div>
    {/if}
    <div>
      <h3><b>{form.name}</b></h3>
      <p class="row" role="status">
        <ToneIcon tone={status.tone} />
        {#if review !== null}
          {form.is_http
            ? "Your calls would go to this address. Connect only if you trust it."
            : "This would run on your computer, with your rights. Run it only if you trust it."}
        {:else if signInPage}
          <!-- A browser may block a tab that opens some time after the click. -->
          Waiting for you to sign in… <OutsideLink link={signInPage}>Open the page again</OutsideLink>
        {:else}
          {status.text}
        {/if}
      </p>
    </div>
    <pre class="mono">{review ?? form.target}</pre>
    {#if in_memory}<p class="small dim">
        No system keychain took its values, so they are held only until you quit.
      </p>{/if}
    {#if error}<p class="alert" role="alert">{error}</p>{/if}
    {#if review === null}
      <div class="row">
        <span class="grow">Use it in this chat</span>
        <Toggle
          label="Use it in this chat"
          on={chat.header?.options.servers.includes(form.name) ?? false}
          set={(on) => changeOption({ server: { name: form.name, offered: on } })}
        />
      </div>
      <Fold summary="Tools ({tools.length})" open={status.tone !== "bad"}>
        {#each tools as [name, description] (name)}
          <p class="clip small" title={description}>
            <span class="mono">{name}</span>
            {#if description !== name}<span class="dim">{description}</span>{/if}
          </p>
        {:else}
          <p class="small dim">It has listed none.</p>
        {/each}
      </Fold>
      {#if !form.is_http}
        <Fold summary="Its stderr" open={status.tone === "bad"}>
          <pre class="mono" aria-label="Stderr" role="log">{log || "Nothing so far."}</pre>
        </Fold>
      {/if}
    {/if}
  </div>
  <footer class="row">
    <button class="button" onclick={edit}>Edit</button>
    <button class="button" onclick={() => trying((name) => trash.delete({ server: name }))}>Delete</button>
    <span class="grow"></span>
    {#if form.is_http && status.tone === "good"}<button
        class="button"
        onclick={() => trying((name) => api.signOut({ name }))}
      >
        Sign out
      </button>{/if}
    {#if signed_out}
      <button class="button primary" onclick={() => trying(signIn)}>Sign in</button>
    {:else if review !== null}
      <button class="button primary" onclick={start}>{form.is_http ? "Connect" : "Run this command"}</button>
    {:else}
      <button class="button" onclick={start}>{status.tone === "quiet" ? "Start" : "Restart"}</button>
    {/if}
  </footer>
</div>

<style>
  .left-out {
    display: grid;
    gap: 4px;
    padding: 8px 12px;
    border-radius: var(--radius-card);
    background: var(--live-tint);
  }

  pre {
    margin: 0;
    padding: 8px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--bg);
    white-space: pre-wrap;
  }
</style>
