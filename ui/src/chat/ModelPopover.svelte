<!-- This conversation's own connection, model, limits and system prompt. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { Popover } from "bits-ui";
  import { untrack } from "svelte";

  import { api } from "../backend/api";
  import type { Effort } from "../backend/types/Effort";
  import type { ChatHeader } from "../backend/types/ChatHeader";
  import Menu, { type Choice } from "../controls/Menu.svelte";
  import Segments from "../controls/Segments.svelte";
  import { changeOption } from "../stores/chatOptions";
  import { commands } from "../stores/commands.svelte";
  import { leaveField } from "../stores/formDrafts.svelte";
  import { screen } from "../stores/screen.svelte";
  import { coalesce } from "../timing/coalesce";
  import { pause } from "../timing/pause";
  import SaveSetup from "./SaveSetup.svelte";
  import Setups from "./Setups.svelte";

  const { header }: { header: ChatHeader } = $props();
  const { options, abilities } = $derived(header);
  const EFFORTS: Record<Effort, string> = { low: "Low", medium: "Medium", high: "High", xhigh: "Higher", max: "Max" };

  let open = $state(false);
  let models: string[] = $state.raw([]);
  const id = untrack(() => header.id);
  /** Read only while its field is not in use: the patches of a running turn must not write over what is being typed. */
  let system = $state("");
  let savedSystem = "";
  let systemField: HTMLElement | undefined = $state();
  const storedSystem = $derived(options.system);
  const setup = $derived(header.setups.find(({ in_use }) => in_use));
  const label = $derived(header.routes.find(({ chosen }) => chosen)?.label);
  const route = $derived(JSON.stringify(options.route));
  const routes: Choice[] = $derived(
    header.routes.map(({ route, label, chosen }) => ({
      text: label,
      chosen,
      pick: () => changeOption({ route }),
    })),
  );
  const efforts = $derived(
    Object.fromEntries([["usual", "Default"], ...(abilities.efforts ?? []).map((effort) => [effort, EFFORTS[effort]])]),
  );

  $effect(() => {
    const asked = route;
    models = [];
    if (open && asked !== '"demo"')
      api.listModels({ route: JSON.parse(asked) }).then(
        (listed) => asked === route && (models = listed),
        () => undefined,
      );
  });

  $effect(() => {
    const stored = storedSystem;
    if (document.activeElement !== untrack(() => systemField)) system = savedSystem = stored;
  });

  function saveSystem(): void {
    if (screen.conversation !== id || system === savedSystem) return;
    savedSystem = system;
    changeOption({ system });
  }

  const saveSoon = coalesce(() => pause(500).then(saveSystem));

  /** The field shows at once what will be sent, which may be what it showed before. */
  function changeTemperature(field: HTMLInputElement): void {
    if (field.validity.rangeOverflow) field.value = field.max;
    if (field.validity.rangeUnderflow) field.value = field.min;
    changeOption({ temperature: field.value === "" ? null : field.valueAsNumber });
  }

  function openSettings(): void {
    setOpen(false);
    commands.run("settings");
  }

  function setOpen(next: boolean): void {
    if (next) system = savedSystem = options.system;
    else leaveField();
    open = next;
  }
</script>

<Popover.Root bind:open={() => open, setOpen}>
  <Popover.Trigger class="button menu-button" title={open ? undefined : "Model and system prompt"}>
    <span class="clip">{setup ? `${setup.name} · ${header.model}` : label}</span><ChevronDown size={13} class="dim" />
  </Popover.Trigger>
  <Popover.Portal>
    <Popover.Content class="floating" align="end" sideOffset={6} collisionPadding={8} role="dialog" aria-label="Model">
      <div class="form">
        {#if header.setups.length > 0}
          <div class="labelled" role="group" aria-label="Set-ups">
            Set-ups
            <div class="setups"><Setups setups={header.setups} deletable /></div>
          </div>
        {/if}
        <div class="labelled">
          Connection
          <div class="row">
            <Menu label="Connection" choices={routes}>{label}</Menu>
            <button class="link accent small end" onclick={openSettings}>
              {routes.length > 1 ? "Edit connections…" : "Connect a model…"}
            </button>
          </div>
        </div>
        {#if options.route !== "demo"}
          <div class="row pair">
            <label class="grow">
              Model
              <input
                class="field mono"
                spellcheck="false"
                placeholder={header.usual_model}
                data-saves-on-blur
                value={options.model}
                onchange={({ currentTarget }) => changeOption({ model: currentTarget.value })}
              />
            </label>
            {#if models.length > 0}
              <Menu
                label="Listed models"
                choices={models.map((model) => ({
                  text: model,
                  chosen: model === header.model,
                  pick: () => changeOption({ model }),
                }))}
              >
                {models.length} listed
              </Menu>
            {/if}
          </div>
          <div class="row pair">
            <label class="limit">
              Output limit
              <input
                class="field mono"
                type="number"
                min="1"
                max={abilities.max_output}
                placeholder={String(header.usual_max_tokens ?? "Automatic")}
                data-saves-on-blur
                value={options.max_tokens}
                onchange={({ currentTarget }) =>
                  changeOption({
                    max_tokens: currentTarget.value === "" ? null : currentTarget.valueAsNumber,
                  })}
              />
            </label>
            {#if header.highest_temperature !== null}
              <label class="limit">
                Temperature
                <input
                  class="field mono"
                  type="number"
                  min="0"
                  max={header.highest_temperature}
                  step="any"
                  placeholder="Default (0 to {header.highest_temperature})"
                  data-saves-on-blur
                  value={header.temperature}
                  onchange={({ currentTarget }) => changeTemperature(currentTarget)}
                />
              </label>
            {/if}
          </div>
        {/if}
        {#if abilities.efforts?.length}
          <div class="labelled">
            Thinking effort
            <div class="row">
              <Segments
                label="Thinking effort"
                options={efforts}
                bind:value={
                  () => (options.effort && options.effort in efforts ? options.effort : "usual"),
                  (effort) => changeOption({ effort: effort === "usual" ? null : (effort as Effort) })
                }
              />
            </div>
          </div>
        {/if}
        <label>
          System prompt
          <textarea
            class="field"
            rows="4"
            placeholder="Instructions for this conversation"
            data-saves-on-blur
            bind:this={systemField}
            bind:value={system}
            oninput={saveSoon}
            onblur={saveSystem}></textarea>
        </label>
        <SaveSetup setups={header.setups} />
      </div>
    </Popover.Content>
  </Popover.Portal>
</Popover.Root>

<style>
  .form {
    width: 440px;
    max-height: var(--bits-floating-available-height);
    padding: 14px;
  }

  .form :global(.button) {
    height: 32px;
    font-weight: 400;
  }

  .pair {
    align-items: end;
  }

  .limit {
    width: calc(50% - 4px);
  }

  .setups {
    margin-bottom: -6px;
  }
</style>
