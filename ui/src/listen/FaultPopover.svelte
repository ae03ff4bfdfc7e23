<!-- Arms the fault injector of the chat, or of the tap or replay on `port`. -->
<script lang="ts">
  import Zap from "@lucide/svelte/icons/zap";
  import { Popover } from "bits-ui";

  import { api } from "../backend/api";
  import type { FaultKind } from "../backend/types/FaultKind";
  import type { Faults } from "../backend/types/Faults";
  import Segments from "../controls/Segments.svelte";
  import Toggle from "../controls/Toggle.svelte";
  import { reporting } from "../stores/problem.svelte";

  const { port = null, armed }: { port?: number | null; armed: string | null } = $props();
  const NONE: Faults = { fault: null, split: false, delay_ms: 0, once: true };

  let open = $state(false);
  let fault: FaultKind | "none" = $state("cut");
  let point: "input" | "byte" = $state("input");
  let byte = $state(1000);
  let split = $state(false);
  let delay = $state(0);
  let always = $state(false);

  async function arm(faults: Faults): Promise<void> {
    open = !(await reporting(() => api.arm({ port, faults })));
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    void arm({
      fault: fault === "none" ? null : [fault, point === "input" ? point : { byte }],
      split,
      delay_ms: delay,
      once: !always,
    });
  }
</script>

<Popover.Root bind:open>
  <Popover.Trigger
    class={["button", { "tone-live": armed }]}
    aria-label={armed ? "Armed" : "Fault"}
    title={armed ? `Armed: ${armed}` : "Make the next response fail"}
  >
    <Zap size={13} fill={armed ? "currentColor" : "none"} />
    <span class="words">{armed ? "Armed" : "Fault"}</span>
  </Popover.Trigger>
  <Popover.Portal>
    <Popover.Content class="floating" align="end" sideOffset={6} collisionPadding={8} role="dialog" aria-label="Faults">
      <form class="column" onsubmit={submit}>
        <p class="dim small">{armed ? `Armed: ${armed}.` : "Break the next response, to see how its client copes."}</p>
        <div class="row">
          <span class="grow">Fault</span>
          <Segments
            label="Fault"
            options={{ cut: "Cut", stall: "Stall", error: "Provider error", none: "None" }}
            bind:value={fault}
          />
        </div>
        {#if fault !== "none"}
          <div class="row">
            <span class="grow">Where</span>
            <Segments label="Where" options={{ input: "In a tool input", byte: "At a byte" }} bind:value={point} />
            {#if point === "byte"}<input
                class="field mono compact"
                type="number"
                min="0"
                max="536870912"
                required
                aria-label="Byte"
                bind:value={byte}
              />{/if}
          </div>
        {/if}
        <label class="row">
          <span class="grow">Wait before each chunk, in ms</span>
          <input class="field mono compact" type="number" min="0" max="600000" required bind:value={delay} />
        </label>
        <div class="row">
          <span class="grow">Split into single bytes</span><Toggle
            label="Split into single bytes"
            on={split}
            set={(on) => (split = on)}
          />
        </div>
        <div class="row">
          <span class="grow">Every response, not just one</span><Toggle
            label="Every response"
            on={always}
            set={(on) => (always = on)}
          />
        </div>
        <div class="row">
          <span class="grow"></span>
          {#if armed}<button class="button" type="button" onclick={() => arm(NONE)}>Disarm</button>{/if}
          <button class="button primary">Arm</button>
        </div>
      </form>
    </Popover.Content>
  </Popover.Portal>
</Popover.Root>

<style>
  form {
    width: 372px;
    padding: 12px 14px;
    gap: 10px;
  }

  input {
    width: 80px;
  }
</style>
