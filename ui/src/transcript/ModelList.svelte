<!-- Each connection's own model, then those that the connections list. Any other id can be typed. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { api } from "../backend/api";
  import type { ModelChoice } from "../backend/types/ModelChoice";
  import type { RouteChoice } from "../backend/types/RouteChoice";
  import ComboBox from "../controls/ComboBox.svelte";
  import OptionList from "../controls/OptionList.svelte";

  /** A gateway lists hundreds, and typing finds the rest. */
  const MOST_ROWS = 50;

  const { routes, pick }: { routes: RouteChoice[]; pick: (choice: ModelChoice) => void } = $props();
  let typed = $state("");
  let active = $state(0);
  /** By the connection's place in `routes`. */
  const listed: string[][] = $state([]);

  const rows = $derived.by(() => {
    const all = [
      ...routes.map((from) => ({ from, model: null })),
      ...routes.flatMap((from, at) =>
        (listed[at] ?? []).filter((id) => id !== from.model).map((model) => ({ from, model })),
      ),
    ];
    const wanted = typed.trim();
    all.sort((one, other) => Number(one.from.route === "demo") - Number(other.from.route === "demo"));
    const found = all.filter(({ from, model }) =>
      `${from.service} ${model ?? from.model}`.toLowerCase().includes(wanted.toLowerCase()),
    );
    const from = routes.find(({ chosen, route }) => chosen && route !== "demo");
    const isNew = wanted !== "" && !found.some((row) => (row.model ?? row.from.model) === wanted);
    return [...found.slice(0, MOST_ROWS), ...(from && isNew ? [{ from, model: wanted }] : [])];
  });

  onMount(() => {
    routes.forEach(({ route }, at) => {
      if (route === "demo") return;
      api.listModels({ route }).then(
        (models) => (listed[at] = models),
        () => undefined,
      );
    });
  });

  function pickRow(row: (typeof rows)[number] | undefined): void {
    if (row) pick({ route: row.from.route, model: row.model });
  }
</script>

<div class="column models">
  <ComboBox
    label="Regenerate with"
    placeholder="Regenerate with…"
    list="models"
    count={rows.length}
    bind:text={typed}
    bind:active
    pick={(at) => pickRow(rows[at])}
  />
  <OptionList id="models" label="Models" {rows} {active} pick={pickRow}>
    {#snippet children({ from, model })}
      <span class="clip grow mono">{model ?? from.model}</span><span class="label clip">{from.service}</span>
    {/snippet}
  </OptionList>
  {#if rows.length === 0}<p class="empty" role="status">No connection lists such a model.</p>{/if}
</div>

<style>
  .models {
    width: 380px;
    max-height: min(340px, var(--bits-floating-available-height));
  }

  .label {
    max-width: 40%;
  }
</style>
