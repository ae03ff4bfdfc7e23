// A page that streams Markdown into streamdown, with one update a frame as in Blockstop.

import { code } from "@streamdown/code";
import { createElement } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { Streamdown } from "streamdown";

const { document, requestAnimationFrame } = globalThis;
const root = createRoot(document.body.appendChild(document.createElement("main")));

globalThis.stream = (text, charactersASecond, highlights) => {
  const plugins = highlights ? { code } : {};
  const started = performance.now();
  requestAnimationFrame(function frame() {
    const shown = text.slice(0, ((performance.now() - started) / 1000) * charactersASecond);
    flushSync(() => root.render(createElement(Streamdown, { plugins, isAnimating: shown !== text }, shown)));
    globalThis.scrollTo(0, document.body.scrollHeight);
    if (shown !== text) requestAnimationFrame(frame);
  });
};
