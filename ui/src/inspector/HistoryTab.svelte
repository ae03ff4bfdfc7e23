<script lang="ts">
  import type { ChatHeader } from "../backend/types/ChatHeader";
  import { chat } from "../stores/chat.svelte";
  import { demoPlayer } from "../stores/demoPlayer.svelte";
  import TreePane from "./TreePane.svelte";

  const { header }: { header: ChatHeader } = $props();
</script>

<TreePane
  title="What the model would be sent next"
  label="Next request"
  source={demoPlayer.view
    ? { is: "replayed", moment: demoPlayer.view.moment }
    : { is: "history", conversation: header.id }}
  version={chat.revision}
  tail
>
  {#snippet note()}a failed reply is never sent{/snippet}
</TreePane>
