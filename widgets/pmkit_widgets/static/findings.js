// What `check` finds, each with its fixes, and what `fix` makes of the whole.
import { parseCfg } from "./code.js";
import { fill, h } from "./dom.js";
import { applier, line, stepLink } from "./lines.js";
import { panel } from "./panel.js";
import { createReportButton } from "./reporting.js";

const TONES = { error: "fault", warning: "invalidated", note: "" };

export function findings(el, store, ask) {
  const [bar, list] = [h(".pm-bar", {}, h("i", {}, "Checking…")), h(".pm-answer")];
  el.append(bar, list);

  function drawPicture(markup) {
    const picture = parseCfg(markup);
    picture.style.width = `min(100%, ${picture.viewBox.baseVal.width}px)`;
    return picture;
  }

  const change = (text) => h("code", { "data-tone": text[0] === "+" ? "shared" : "fault" }, text);
  const remedy = ({ summary, safe, assumes, code, token }, label = safe ? "Fix" : "Possible fix") =>
    h(
      ".pm-fix",
      {},
      h(
        "",
        {},
        h("p", {}, h("strong", {}, `${label}: `), summary),
        code.map(change),
        assumes.map((what) => h("p", {}, h("i", {}, `This is correct only if ${what}.`))),
      ),
      token && applier(ask, token, `Apply: ${summary}`),
    );

  const finding = ({ severity, code, message, location, step, notes, fixes, picture, svg }, index) =>
    h(
      "details.pm-finding",
      { open: severity !== "note", "data-tone": TONES[severity] },
      h(
        "summary",
        { tabindex: 0 },
        h("span.pm-headline", {}, severity),
        h("span", {}, location && h("strong", {}, `${location}: `), message, " ", h("code", {}, code)),
      ),
      step != null && h("p", {}, stepLink(store, step)),
      h(
        "ul.pm-lines",
        {},
        notes.map((note) => line(store, note)),
      ),
      svg && h(".pm-picture", { tabindex: 0, role: "img", "aria-label": picture }, drawPicture(svg)),
      picture && h("pre.pm-patch", { tabindex: 0, role: "region", "aria-label": "Before and after" }, picture),
      fixes.map((fix) => remedy(fix)),
      createReportButton(ask, index + 1),
    );

  function draw({ summary, whole, patch, findings: found }) {
    const offered = found.flatMap(({ fixes }) => fixes.map(({ token }) => token));
    fill(
      bar,
      h("strong.pm-spring", { role: "status" }, `${summary}.`),
      whole && applier(ask, whole.token, "Fix every error", "Fix every error"),
    );
    fill(
      list,
      whole && !offered.includes(whole.token) && remedy(whole, "All errors at once"),
      found.map(finding),
      patch && h("pre.pm-patch", { tabindex: 0, role: "region", "aria-label": "Patch" }, patch),
    );
  }
  panel(el, store, () => ask("build_scene"), draw);
}
