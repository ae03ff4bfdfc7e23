<!-- The parts of the recorded request, to edit into a variant. -->
<script lang="ts">
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { CaptureId } from "../backend/types/CaptureId";
  import type { VariantForm } from "../backend/types/VariantForm";
  import type { VariantId } from "../backend/types/VariantId";
  import Menu from "../controls/Menu.svelte";
  import { submitting } from "../controls/once";
  import Segments from "../controls/Segments.svelte";
  import { dialog } from "../stores/dialog.svelte";
  import { dropDraft, keepDraft } from "../stores/formDrafts.svelte";
  import { resendState } from "../stores/resend.svelte";

  interface Props {
    capture: CaptureId;
    /** Null for a new one. */
    from: VariantId | null;
    start: VariantForm;
    recorded: VariantForm;
  }
  const props: Props = $props();
  const { capture, from, start, recorded } = untrack(() => props);
  const key = `variant ${capture} ${from}`;
  const form = keepDraft(key, start);
  const choices = resendState(capture);

  const differs = (ours: unknown, theirs: unknown): boolean => JSON.stringify(ours) !== JSON.stringify(theirs);
  const marked = (text: string, isChanged: boolean): string => (isChanged ? `${text} •` : text);
  const isToolChanged = (at: number): boolean => differs(form.tools[at], recorded.tools[at]);

  type Part = "tools" | "system" | "options";
  let part: Part = $state(start.tools.length > 0 ? "tools" : "system");
  let toolAt = $state(start.first_tool);
  const tool = $derived(form.tools[toolAt]);
  const parts = $derived({
    ...(tool && { tools: marked("Tools", differs(form.tools, recorded.tools)) }),
    system: marked("System prompt", differs(form.system, recorded.system)),
    options: marked("Options", form.options.trim() !== "" || form.without_provider_tools),
  });
  let models: string[] = $state.raw([]);
  let error = $state("");

  if (choices.route !== null && choices.route !== "demo") {
    api.listModels({ route: choices.route }).then(
      (listed) => (models = listed),
      () => undefined,
    );
  }

  function close(): void {
    dropDraft(key);
    dialog.close("variant");
  }

  async function save(): Promise<void> {
    const variant = await api.saveVariant({ capture, replaces: from, form });
    choices.left_out = choices.left_out.filter((id) => id !== variant);
    // The one that was edited has replies, and stays beside its copy.
    if (from !== null && variant !== from) choices.left_out.push(from);
    choices.shown = { variant, key: null };
    close();
  }
</script>

<form class="column" onsubmit={submitting(save, (why) => (error = why))}>
  <div class="form grow">
    <div class="row pair">
      <label class="grow">
        Name <input class="field" placeholder="Optional" bind:value={form.name} />
      </label>
      <label class="grow">
        Model <input class="field mono" spellcheck="false" placeholder={recorded.model} bind:value={form.model} />
      </label>
      {#if models.length > 0}
        <Menu
          label="Listed models"
          choices={models.map((text) => ({ text, chosen: text === form.model, pick: () => (form.model = text) }))}
        >
          {models.length} listed
        </Menu>
      {/if}
    </div>
    <div class="row">
      <Segments label="What to change" options={parts} bind:value={part} />
      {#if part === "tools" && tool}
        <span class="end"></span>
        <Menu
          label="Which tool"
          choices={form.tools.map(({ name }, at) => ({
            text: name,
            detail: isToolChanged(at) ? "changed" : "",
            chosen: at === toolAt,
            pick: () => (toolAt = at),
          }))}
        >
          Tool: {tool.name}
        </Menu>
      {/if}
    </div>
    {#if part === "tools" && tool}
      <label>
        Description of {tool.name}
        <textarea class="field" rows={tool.schema === null ? 17 : 6} bind:value={tool.description}></textarea>
      </label>
      {#if tool.schema !== null}
        <label>
          Schema <textarea class="field mono" rows="11" spellcheck="false" bind:value={tool.schema}></textarea>
        </label>
      {/if}
    {:else if part === "system"}
      {#each recorded.system as before, at (at)}
        <label>
          {recorded.system.length > 1 ? `Part ${at + 1} of ${recorded.system.length}` : "System prompt"}
          <textarea
            class="field"
            rows={recorded.system.length === 1 || before.length > 600 ? 17 : 2}
            placeholder="None"
            bind:value={form.system[at]}></textarea>
        </label>
      {/each}
    {:else}
      <label>
        Merged into the body
        <textarea
          class="field mono"
          rows="9"
          spellcheck="false"
          placeholder={'{"temperature": 0}'}
          bind:value={form.options}></textarea>
        <span class="small dim note">Objects are merged, lists are joined, and null removes a member.</span>
      </label>
      <label class="check">
        <input type="checkbox" bind:checked={form.without_provider_tools} />
        Leave out the tools that the provider runs itself
      </label>
    {/if}
  </div>
  <footer class="row">
    <p class="small tone-bad grow" role="alert">{error}</p>
    <button class="button" type="button" onclick={close}>Cancel</button>
    <button class="button primary">{from === null ? "Add" : "Save"}</button>
  </footer>
</form>

<style>
  form {
    height: 600px;
  }

  .pair {
    align-items: end;
    gap: 12px;
  }

  .pair :global(.button) {
    height: 32px;
  }

  .note,
  .form .check {
    font-weight: 400;
  }

  .form .check {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  footer {
    flex: none;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
    overflow-wrap: anywhere;
  }
</style>
