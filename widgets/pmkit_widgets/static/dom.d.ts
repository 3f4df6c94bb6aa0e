type Attributes = Record<string, unknown>;

export function h<Element extends HTMLElement = HTMLElement>(
  spec: string,
  attributes?: Attributes,
  ...children: unknown[]
): Element;
export function fill(el: Element, ...children: unknown[]): void;
export function svgOf(markup: string): SVGSVGElement;
export function button(
  face: string,
  name: string,
  onclick: (event: MouseEvent) => unknown,
  attributes?: Attributes,
): HTMLButtonElement;
export function searchBox(name: string, oninput: () => unknown): HTMLInputElement;
export function download(name: string, content: string | Blob): void;
