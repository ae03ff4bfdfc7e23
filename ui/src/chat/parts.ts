// The parts of the chat that the composer does not wait for. They bring the widget library.

export { default as Menu } from "../controls/Menu.svelte";
export { default as ModelPopover } from "./ModelPopover.svelte";
export { default as OfferPicker } from "./OfferPicker.svelte";
export { default as ToolsPopover } from "./ToolsPopover.svelte";
export { default as Transcript } from "./Transcript.svelte";
