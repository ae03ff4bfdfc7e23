<!-- Tools of the user's own making, which give a fixed answer or ask for one. -->
<script lang="ts">
  import { api } from "../backend/api";
  import type { Mock } from "../backend/types/Mock";
  import { chat } from "../chat/chat.svelte";
  import DeleteButton from "../controls/DeleteButton.svelte";
  import Segments from "../controls/Segments.svelte";
  import ListAndForm from "./ListAndForm.svelte";

  const BLANK: Mock = {
    name: "",
    description: "",
    schema: '{\n  "type": "object",\n  "properties": {}\n}',
    answer: "",
  };
  let mocks: Mock[] = $state.raw([]);
  let replaces: string | null = $state(null);
  let mock: Mock = $state({ ...BLANK });
  let status: [text: string, failed: boolean] | null = $state.raw(null);

  function show(shown: Mock | undefined): void {
    [mock, replaces, status] = [{ ...(shown ?? BLANK) }, shown?.name ?? null, null];
  }

  async function save(next: Mock | null): Promise<void> {
    try {
      await api.saveMock(next, replaces);
      const isNew = next !== null && next.name !== replaces;
      if (isNew) chat.permit([next.name], "allow");
      mocks = await api.mocks();
      show(mocks.find(({ name }) => name === next?.name) ?? mocks[0]);
      status = next && [isNew ? "Saved, and offered in this chat." : "Saved.", false];
    } catch (why) {
      status = [String(why), true];
    }
  }

  void api.mocks().then((listed) => ((mocks = listed), show(listed[0])));
</script>

<ListAndForm title="Mock tools">
  {#snippet add()}<button class="button" onclick={() => show(undefined)}>Add</button>{/snippet}
  {#snippet list()}
    {#each mocks as each (each.name)}
      <button class="list-item row" aria-current={each.name === replaces} onclick={() => show(each)}>
        <span class="mono clip">{each.name}</span>
      </button>
    {/each}
  {/snippet}
  <form
    class="column"
    onsubmit={(event) => {
      event.preventDefault();
      void save(mock);
    }}
  >
    <div class="form">
      <label>
        Name <input class="field mono" required spellcheck="false" placeholder="look_up_order" bind:value={mock.name} />
      </label>
      <label>
        Description <input
          class="field"
          required
          placeholder="What the model is told that it does"
          bind:value={mock.description}
        />
      </label>
      <label>
        Input schema <textarea class="field mono" rows="7" spellcheck="false" bind:value={mock.schema}></textarea>
      </label>
      <div class="row">
        <span class="labelled grow">Answer</span>
        <Segments
          label="Answer"
          options={{ fixed: "Always the same", typed: "I type it" }}
          bind:value={
            () => (mock.answer === null ? "typed" : "fixed"), (kind) => (mock.answer = kind === "typed" ? null : "")
          }
        />
      </div>
      {#if mock.answer !== null}<textarea
          class="field mono"
          rows="2"
          aria-label="The fixed answer"
          spellcheck="false"
          bind:value={mock.answer}></textarea>{/if}
      {#if status?.[1]}<p class="alert" role="alert">{status[0]}</p>{/if}
    </div>
    <footer class="row">
      {#if replaces !== null}<DeleteButton question="Delete this tool?" remove={() => save(null)} />{/if}
      <span class="small dim end" role="status">{status?.[1] === false ? status[0] : ""}</span>
      <button class="button primary">Save</button>
    </footer>
  </form>
</ListAndForm>
