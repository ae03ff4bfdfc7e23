<!-- The thread of a run, and the range of its requests, that a demo is made of. -->
<script lang="ts">
  import type { DemoThread } from "../backend/types/DemoThread";
  import type { OutlineRequest } from "../backend/types/OutlineRequest";
  import Menu, { type Choice } from "../controls/Menu.svelte";

  interface Props {
    threads: DemoThread[];
    requests: OutlineRequest[];
    thread: number | null;
    from: number | null;
    to: number | null;
    pickThread: (thread: number | null) => void;
  }
  let { threads, requests, thread, from = $bindable(), to = $bindable(), pickThread }: Props = $props();
  const ALL = "All requests";
  const first = $derived(from ?? requests.at(0)?.number);
  const last = $derived(to ?? requests.at(-1)?.number);

  const choices = (chosen: number | undefined, pick: (number: number) => void): Choice[] =>
    requests.map(({ number, summary }) => ({
      text: `${number} · ${summary}`,
      chosen: number === chosen,
      pick: () => pick(number),
    }));

  function startAt(number: number): void {
    from = number;
    if (to !== null && to < number) to = null;
  }

  function endAt(number: number): void {
    to = number;
    if (from !== null && from > number) from = null;
  }
</script>

{#if threads.length > 0 || requests.length > 1}
  <div class="bar small">
    {#if threads.length > 0}
      <span class="dim">Thread</span>
      <Menu
        label="Thread"
        choices={[
          ...threads.map(({ title, detail }, at) => ({
            text: title,
            detail,
            chosen: thread === at + 1,
            pick: () => pickThread(at + 1),
          })),
          { text: ALL, chosen: thread === null, pick: () => pickThread(null) },
        ]}
      >
        {thread === null ? ALL : threads[thread - 1]?.title}
      </Menu>
    {/if}
    {#if requests.length > 1}
      <div class={["row range", { end: threads.length > 0 }]}>
        <span class="dim">Requests</span>
        <Menu label="First request" choices={choices(first, startAt)}>{first}</Menu>
        <span class="dim">to</span>
        <Menu label="Last request" choices={choices(last, endAt)}>{last}</Menu>
      </div>
    {/if}
  </div>
{/if}

<style>
  .bar {
    padding: 0 20px;
  }

  .range {
    flex: none;
  }

  .end {
    padding-left: 12px;
  }
</style>
