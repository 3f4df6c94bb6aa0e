// Everything that follows the step, laid out together.
import { analyses } from "./analyses.js";
import { code } from "./code.js";
import { button, h } from "./dom.js";
import { openExportDialog } from "./exporting.js";
import { finder } from "./finder.js";
import { legend } from "./legend.js";
import { drawManagers } from "./managers.js";
import { startPresentation } from "./presentation.js";
import { stepper } from "./stepper.js";
import { timeline } from "./timeline.js";

export function stage(el, store) {
  const [screen, panes] = [h(".pm-screen"), h(".pm-panes")];
  el.classList.add("pm-stage");
  el.append(screen);
  stepper(screen, store);
  const actions = [button("Present", "Present", () => startPresentation(el, store))];
  if (store.editable) actions.push(button("Export", "Export", () => openExportDialog(el, store)));
  screen.querySelector(".pm-bar").append(h(".pm-joined", {}, actions));
  screen.append(panes);
  drawManagers(panes, store);
  analyses(panes, store);
  store.watch(({ scene }) => panes.classList.toggle("with-code", Boolean(scene.code)));
  code(panes, store);
  timeline(panes, store);
  const header = h(".pm-aside");
  panes.querySelector(".pm-timeline .pm-aside").replaceWith(header);
  finder(header, store);
  legend(el, store);
  return { screen, panes };
}
