import { reporting } from "../stores/problem.svelte";

/** WebKit allows the write only during the click, so text that is still on its way goes in as a promise. */
export function copyText(text: string | Promise<string>): Promise<boolean> {
  const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
  return reporting(() => navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]));
}
