<!-- Saves one file for someone who has no Blockstop. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import { platform } from "../backend/platform";
  import type { ShareDraft } from "../backend/types/ShareDraft";
  import type { ShareFormat } from "../backend/types/ShareFormat";
  import type { ShareSource } from "../backend/types/ShareSource";
  import Segments from "../controls/Segments.svelte";
  import Toggle from "../controls/Toggle.svelte";
  import ReviewForm from "../demo/ReviewForm.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { keepDraft } from "../stores/formDrafts.svelte";

  const { of, title, format: first = "player" }: { of: ShareSource; title: string; format?: ShareFormat } = $props();
  const PURPOSES: Record<ShareFormat, string> = {
    player: "One HTML file that plays the stream in any browser, offline.",
    markdown: "A document to paste into an issue.",
    html: "A page to read, with no script in it.",
  };
  const SETUP = [
    ["system_prompt", "Include the system prompt"],
    ["tools", "Include the tool definitions"],
  ] as const;

  let format = $state(untrack(() => first));
  // What was typed outlasts a save, since the file dialog may have been cancelled.
  const typed = untrack(() =>
    keepDraft(`share of ${JSON.stringify([of, title])}`, {
      title,
      replacements: [["", ""]] as [string, string][],
      setup: { system_prompt: false, tools: false },
    }),
  );
  const draft = (kept: string[] | null): ShareDraft => ({ ...typed, format, kept });

  async function save(kept: string[] | null): Promise<void> {
    if (await platform.save({ share: { of, draft: draft(kept) } })) dialog.close("share");
  }
</script>

<ReviewForm
  bind:title={typed.title}
  bind:replacements={typed.replacements}
  version={JSON.stringify([typed.setup, format])}
  read={(kept) => api.previewShare({ of, draft: draft(kept) })}
  action="Save the file…"
  {save}
>
  <div class="labelled">
    <div class="row">
      <span class="grow">Format</span>
      <Segments label="Format" options={{ player: "Player", markdown: "Markdown", html: "HTML" }} bind:value={format} />
    </div>
    <p class="small dim">{PURPOSES[format]}</p>
  </div>
  {#each of === "demo" ? [] : SETUP as [part, label] (part)}
    <div class="row">
      <span class="grow">{label}</span>
      <Toggle {label} on={typed.setup[part]} set={(on) => (typed.setup[part] = on)} />
    </div>
  {/each}
  <p class="small dim">
    The file holds what is listed here, and its timing. Keys, headers, attachments and an agent's hidden reminders are
    never in it.
  </p>
</ReviewForm>

<style>
  p {
    font-weight: 400;
  }
</style>
