<!-- Names the model that wrote an answer, and offers the others. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { Popover } from "bits-ui";

  import type { MessageId } from "../backend/types/MessageId";
  import { chat } from "../stores/chat.svelte";
  import { regenerateBeside } from "../stores/chatActions";
  import ModelList from "./ModelList.svelte";

  const { prompt, reply, model }: { prompt: MessageId; reply: MessageId; model: string } = $props();
  let button: HTMLElement | undefined = $state();
  let open = $state(false);
</script>

<button
  class="link label"
  title={open ? undefined : "Regenerate with another model"}
  aria-haspopup="dialog"
  aria-expanded={open}
  bind:this={button}
  onclick={() => (open = !open && chat.phase.is === "idle")}
>
  <span class="clip">{model || "Unknown model"}</span><ChevronDown size={12} />
</button>
<!-- A long chat has dozens of these, so the popover is made only when it is asked for. -->
{#if open && chat.header}
  <Popover.Root bind:open>
    <Popover.Portal>
      <Popover.Content
        class="floating"
        customAnchor={button}
        align="start"
        sideOffset={6}
        collisionPadding={8}
        role="dialog"
        aria-label="Regenerate with another model"
        onInteractOutside={(event) => button?.contains(event.target as Node) && event.preventDefault()}
      >
        <ModelList
          routes={chat.header.routes}
          pick={(choice) => {
            open = false;
            regenerateBeside(prompt, reply, choice);
          }}
        />
      </Popover.Content>
    </Popover.Portal>
  </Popover.Root>
{/if}

<style>
  button {
    flex: 0 1 auto;
    min-width: 0;
    gap: 2px;
    font-weight: 400;
  }
</style>
