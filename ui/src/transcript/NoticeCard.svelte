<script lang="ts">
  import { api } from "../backend/api";
  import type { NoticeAction } from "../backend/types/NoticeAction";
  import type { NoticeCard } from "../backend/types/NoticeCard";
  import { chat } from "../stores/chat.svelte";
  import { beginEdit, inChat, startTurn, steer } from "../stores/chatActions";
  import { commands } from "../stores/commands.svelte";
  import { inspector } from "../stores/inspector.svelte";
  import { openBlankChat } from "../stores/navigation";
  import Notice from "./Notice.svelte";

  const { notice }: { notice: NoticeCard } = $props();
  const { exchange, edits } = $derived(notice);

  function retry(): void {
    void startTurn((id) => api.retry({ id, exchange }));
  }

  function edit(): void {
    steer("stop");
    if (edits !== null) beginEdit(edits);
  }

  const actions: Record<NoticeAction, [label: string, act: () => unknown]> = {
    retry: ["Retry", retry],
    retry_higher: ["Retry with a higher limit", retry],
    resume: ["Go on", retry],
    continue: ["Continue", () => startTurn((id) => api.continueReply({ id, exchange }))],
    keep_text: ["Keep the text", () => exchange !== null && inChat((id) => api.keepText({ id, exchange }))],
    forget: ["Leave out the oldest messages", () => startTurn((id) => api.forgetOldest({ id, exchange }))],
    new_chat: ["New chat", () => openBlankChat()],
    edit: ["Edit", edit],
    undo: ["Undo", () => exchange !== null && inChat((id) => api.undoAdaptation({ id, exchange }))],
    settings: ["Settings", () => commands.run("settings")],
  };
  const offered = $derived(["idle", "waiting"].includes(chat.phase.is) ? notice.actions : []);
</script>

<Notice {notice} inspect={exchange === null ? undefined : () => inspector.show(exchange, "calls")}>
  {#if offered.length > 0}
    <div class="row actions">
      {#each offered as action, at (action)}
        {const [label, act] = $derived(actions[action])}
        <button class={["button", { primary: at === 0 && offered.length > 1 }]} onclick={act}>{label}</button>
      {/each}
    </div>
  {/if}
</Notice>

<style>
  .actions {
    flex-wrap: wrap;
    margin: 10px 0 2px 21px;
  }
</style>
