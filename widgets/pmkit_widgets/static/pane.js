// A framed view of a diagram, which zooms, pans, follows the step and saves.
import { button, download, h, svgOf } from "./dom.js";

export class Pane {
  zoom = 1;
  following = true;
  followsSideways = false;
  getFileArguments = () => [];

  /** `name` is the diagram's name in the kernel. */
  constructor(el, store, name, heading) {
    this.aside = h("span.pm-aside");
    this.viewport = h(".pm-viewport");
    const follow = button("follow", `Follow the step in ${heading}`, () => {
      follow.ariaPressed = this.following = !this.following;
      this.reveal(this.target);
    });
    follow.ariaPressed = true;
    const save = (format) =>
      button(format.toUpperCase(), `Save ${heading} as ${format.toUpperCase()}`, async () => {
        const texts = await store.ask("file", name, store.now.step, ...this.getFileArguments());
        if (texts) download(`${name}.${format}`, texts[format]);
      });
    const tools = h(
      ".pm-tools",
      {},
      follow,
      button("minus", `Zoom out of ${heading}`, () => this.scale(1 / 1.4)),
      button("plus", `Zoom in on ${heading}`, () => this.scale(1.4)),
      store.canSave(name) && ["svg", "dot"].map(save),
    );
    const header = h("header", {}, h("strong", {}, heading), this.aside, tools);
    this.frame = h(`section.pm-pane.pm-${name}`, { "aria-label": heading }, header, this.viewport);
    el.append(this.frame);
    this.viewport.addEventListener("pointerdown", (event) => this.pan(event));
    this.viewport.addEventListener(
      "wheel",
      (event) => {
        if (!event.ctrlKey) return;
        event.preventDefault();
        this.scale(Math.exp(-event.deltaY / 300));
      },
      { passive: false },
    );
    new ResizeObserver(() => this.reveal(this.target)).observe(this.viewport);
  }

  scale(factor) {
    const { viewport } = this;
    const middle = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
    this.zoom = Math.max(this.least ?? 0.15, Math.min(this.zoom * factor, this.most ?? 4));
    viewport.style.setProperty("--zoom", this.zoom);
    viewport.classList.toggle("zoomed", this.zoom > 1);
    viewport.scrollTop = middle * viewport.scrollHeight - viewport.clientHeight / 2;
    this.reveal(this.target);
  }

  pan(down) {
    const { viewport } = this;
    if (down.pointerType !== "mouse" || down.button || down.target === viewport) return;
    if (down.target.closest(".editable [data-entry]")) return; // That row is dragged instead.
    const [left, top, done] = [viewport.scrollLeft, viewport.scrollTop, new AbortController()];
    function drag({ clientX, clientY }) {
      const [dx, dy] = [clientX - down.clientX, clientY - down.clientY];
      if (Math.hypot(dx, dy) > 4) viewport.setPointerCapture(down.pointerId); // And so no click.
      if (viewport.hasPointerCapture(down.pointerId)) viewport.scrollTo(left - dx, top - dy);
    }
    viewport.addEventListener("pointermove", drag, { signal: done.signal });
    addEventListener("pointerup", () => done.abort(), { signal: done.signal });
  }

  /** Scrolls to an element if it is out of sight. It waits for the frame, to share its layout. */
  reveal(target, always = false) {
    this.target = target;
    if (target && (this.following || always)) this.destination = target;
    this.update();
  }

  /** Calls `onreveal` in the next frame, after any scrolling. */
  update() {
    cancelAnimationFrame(this.frameRequest);
    this.frameRequest = requestAnimationFrame(() => {
      const [box, view] = [this.destination, this.viewport].map((el) => el?.getBoundingClientRect());
      const zoom = this.viewport.currentCSSZoom ?? 1; // It scales a rectangle, but not `scrollTop`.
      const top = view.top + zoom * (this.viewport.querySelector(".pm-sticky")?.clientHeight ?? 0);
      if (box?.height && view.height && (box.top < top || box.bottom > view.bottom - 4)) {
        this.viewport.scrollTop += (box.top - top - (view.bottom - top - box.height) / 3) / zoom;
      }
      if (this.followsSideways && box?.width && (box.left < view.left || box.right > view.right))
        this.viewport.scrollLeft += (box.left - view.left - Math.max(0, view.width - box.width) / 2) / zoom;
      this.destination = null;
      this.onreveal?.(view);
    });
  }
}

/** Graphviz's SVG without its tooltips, paper and size, which are for the page to give. */
export function bare(markup) {
  const svg = svgOf(markup);
  for (const el of svg.querySelectorAll("title, .graph > polygon")) el.remove();
  for (const size of ["width", "height"]) svg.removeAttribute(size);
  return svg;
}
