<script lang="ts">
  import type { Head } from "../backend/types/Head";
  import { chat } from "../chat/chat.svelte";
  import { show } from "../demo/show.svelte";
  import TreePane from "./TreePane.svelte";

  const { head }: { head: Head } = $props();
</script>

<TreePane
  title="What the model would be sent next"
  label="Next request"
  source={show.view ? { is: "replayed", moment: show.view.moment } : { is: "history", conversation: head.id }}
  version={chat.revision}
  tail
>
  {#snippet note()}finished things only{/snippet}
</TreePane>
