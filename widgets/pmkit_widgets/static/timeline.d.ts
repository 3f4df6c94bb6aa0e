import type { Store } from "./types.js";

export function timeline(el: HTMLElement, store: Store): unknown;
