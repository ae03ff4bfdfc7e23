<script lang="ts">
  import Segments from "../controls/Segments.svelte";
  import { appearance, TEXT_SIZES } from "../stores/appearance.svelte";
</script>

<div class="form">
  <div class="labelled">
    Theme
    <div class="row">
      <Segments
        label="Theme"
        options={{ system: "System", light: "Light", dark: "Dark" }}
        bind:value={() => appearance.value.theme, (theme) => appearance.change({ theme })}
      />
    </div>
  </div>
  <div class="labelled">
    Text size
    <div class="row">
      <Segments
        label="Text size"
        options={TEXT_SIZES}
        bind:value={() => appearance.value.text_size, (text_size) => appearance.change({ text_size })}
      />
    </div>
  </div>
  <p class="sample">Messages and replies are this size.</p>
</div>

<style>
  .sample {
    padding: 12px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-card);
    background: var(--bg);
    font-size: var(--size-chat);
  }
</style>
