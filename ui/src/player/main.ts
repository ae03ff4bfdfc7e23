// The player: one file that plays a recording with no Blockstop behind it.

import "../style/tokens.css";
import "../style/base.css";
import "./fonts.css";

import { mount } from "svelte";

import { setPlatform } from "../backend/platform";
import type { PlayerData } from "../backend/types/PlayerData";
import { filePlatform } from "./filePlatform";
import { Playback } from "./playback.svelte";
import Player from "./Player.svelte";

const data: PlayerData = JSON.parse(document.getElementById("data")?.textContent ?? "");
setPlatform(filePlatform(data));
mount(Player, { target: document.body, props: { data, playback: new Playback(data.requests) } });
