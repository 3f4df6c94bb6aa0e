import type { Store } from "./types.js";

export function drawManagers(el: HTMLElement, store: Store): unknown;
