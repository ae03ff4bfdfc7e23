// Answers the window's components from the file's data, in place of Rust.

import { openLink } from "../backend/browserLinks";
import type { Platform } from "../backend/platform";
import type { GrowingText } from "../backend/types/GrowingText";
import type { PlayerCall } from "../backend/types/PlayerCall";
import type { PlayerData } from "../backend/types/PlayerData";
import type { Request } from "../backend/types/Request";
import type { TextSource } from "../backend/types/TextSource";
import { pageOf } from "./pageOf";
import { positionAt } from "./track";

function refuse(): Promise<never> {
  return Promise.reject(new Error("A player cannot do that."));
}

function drawnOf(call: PlayerCall, source: TextSource, moment: number): GrowingText | undefined {
  if (source.is === "result") return call.result?.drawn;
  if (source.is === "raw") return call.raw;
  return call.snapshots.findLast(({ growth }) => positionAt(growth, moment) >= 0) ?? call.snapshots[0];
}

/** All of it, whatever the moment. */
function textOf(call: PlayerCall, source: TextSource): string {
  const [exact, drawn] = source.is === "result" ? [call.result?.exact, call.result?.drawn] : [call.exact, call.raw];
  return exact ?? drawn?.text.replaceAll("↵", "\n") ?? "";
}

/** A source's `exchange` is the position of its request, and `until` is a moment of that. */
export function filePlatform({ requests }: PlayerData): Platform {
  async function request({ name, args }: Request): Promise<unknown> {
    if (name !== "page" && name !== "sourceText") return refuse();
    const { source, until } = name === "page" ? args.request : args;
    const call = "block" in source && requests[source.exchange]?.calls.find(({ block }) => block === source.block);
    const drawn = call && drawnOf(call, source, until ?? Infinity);
    if (!call || !drawn) return refuse();
    return name === "page" ? pageOf(drawn, args.request, source.is === "raw") : textOf(call, source);
  }

  return {
    origin: null,
    tabStorage: null,
    reservedKeys: [],
    keepsContextMenu: true,
    pickFolder: null,
    request,
    openLink,
    listen: () => undefined,
    launchFiles: refuse,
    pickFiles: refuse,
    save: refuse,
    present: refuse,
    setTheme: refuse,
  };
}
