<script lang="ts">
  import { api } from "../backend/api";
  import { coalesce } from "../backend/coalesce";
  import { reporting } from "../backend/problem.svelte";
  import type { ServerView } from "../backend/types/ServerView";
  import { chat } from "../chat/chat.svelte";
  import Menu from "../controls/Menu.svelte";
  import ToneIcon from "../controls/ToneIcon.svelte";
  import ListAndForm from "./ListAndForm.svelte";
  import ServerForm from "./ServerForm.svelte";
  import ServerImport from "./ServerImport.svelte";
  import ServerPage from "./ServerPage.svelte";

  let servers: ServerView[] | null = $state.raw(null);
  let name: string | null = $state(null);
  let doing: "add" | "edit" | "import" | null = $state(null);
  let notes: string[] = $state.raw([]);
  const shown = $derived.by(() => servers?.find(({ form }) => form.name === name) ?? servers?.[0]);

  const load = coalesce(() => reporting(async () => (servers = await api.servers())));
  $effect(() => {
    void chat.head;
    load();
    // A server's stderr is no change to anything that is watched.
    const timer = setInterval(load, 1000);
    return () => clearInterval(timer);
  });

  async function show(next: string | null, said: string[] = []): Promise<void> {
    servers = await api.servers();
    [name, doing, notes] = [next, null, said];
  }
</script>

<ListAndForm title="MCP servers">
  {#snippet add()}
    <Menu
      label="Add a server"
      choices={[
        { text: "Paste or import a config…", pick: () => (doing = "import") },
        { text: "Fill in a form…", pick: () => (doing = "add") },
      ]}
    >
      Add
    </Menu>
  {/snippet}
  {#snippet list()}
    {#each servers ?? [] as { form, status, tools } (form.name)}
      <button
        class="list-item row"
        aria-current={form.name === shown?.form.name && doing !== "add" && doing !== "import"}
        title={status.text}
        onclick={() => show(form.name)}
      >
        <ToneIcon tone={status.tone} /><span class="clip grow">{form.name}</span><span class="small dim">
          {tools.length || ""}
        </span>
      </button>
    {/each}
  {/snippet}
  {#if doing === "add" || doing === "edit"}
    {#key doing}<ServerForm saved={doing === "edit" ? shown?.form : undefined} done={show} />{/key}
  {:else if shown && doing === null}
    {#key shown.form.name}<ServerPage
        server={shown}
        {notes}
        edit={() => (doing = "edit")}
        gone={() => show(null)}
      />{/key}
  {:else if servers}
    <ServerImport done={show} byForm={() => (doing = "add")} />
  {/if}
</ListAndForm>
