// The inputs of a task's card. card.py judges each answer, and escapes the HTML that it sends.
import { watchConnection } from "./connection.js";
import { fill, h } from "./dom.js";
import { syncMetadata } from "./notebook.js";
import { asker } from "./requests.js";

/**
 * @typedef {{kind: "number" | "one" | "set" | "list", options: string[]}} Control
 * @typedef {object} CardState
 * @property {Control | null} control
 * @property {unknown} value The last answer.
 * @property {string} verdict
 * @property {string} revealed
 * @property {string} note
 * @property {[number, number]} hints How many are shown, and how many there are.
 * @property {boolean | null} solution Whether it is shown. Null if there is none.
 * @property {string} open The label of the button that opens the workbench.
 * @property {boolean} reset
 */

/** @type {(label: string, onclick: () => void, attributes?: object) => HTMLElement} */
const createCardButton = (label, onclick, attributes = {}) =>
  h("button", { type: "button", "data-id": label, onclick, ...attributes }, label);

/**
 * @param {Control} control
 * @param {unknown} value
 * @param {(answer: unknown) => void} submit
 */
function createAnswerForm({ kind, options }, value, submit) {
  const form = h("form.pm-card-row", { "aria-label": "Your answer" });
  const check = h("button", { type: "submit", "data-id": "check", "data-main": true }, "Check");
  const input = /** @type {HTMLInputElement} */ (
    h("input", { type: "number", min: 0, required: true, "aria-label": "Your answer" })
  );
  input.value = typeof value === "number" ? String(value) : "";
  let chosen = [value ?? []].flat().map(String);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(kind === "number" ? input.valueAsNumber : chosen);
  });

  // In JupyterLab, Enter in the input causes no implicit submission.
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    check.click();
  });

  /** @param {string} option */
  function chooseOption(option) {
    if (kind === "one") submit(option);
    if (kind === "set" && chosen.includes(option)) chosen = chosen.filter((it) => it !== option);
    else chosen = kind === "one" ? [option] : [...chosen, option];
    drawForm();
  }

  function removeLast() {
    chosen = chosen.slice(0, -1);
    drawForm();
  }

  function drawForm() {
    const buttons = options.map((option) =>
      createCardButton(option, () => chooseOption(option), {
        "data-id": `option ${option}`,
        ...(kind === "list" ? {} : { "aria-pressed": chosen.includes(option) }),
      }),
    );
    const prompt =
      kind === "set" && h("output.pm-card-note", {}, "Select all that apply, or none.");
    const list = [
      h("output", {}, chosen.join(" → ") || "Click them in order."),
      createCardButton("Remove the last", removeLast),
    ];
    fill(
      form,
      prompt,
      kind === "number" && input,
      buttons,
      kind === "list" && list,
      kind !== "one" && check,
    );
  }

  drawForm();
  return form;
}

/** @param {string} css */
export function createCard(css) {
  /** @param {{model: any, el: HTMLElement, signal: AbortSignal}} context */
  async function render({ model: proxy, el, signal }) {
    // anywidget's proxy hides the state of the connection.
    const model = await proxy.widget_manager.get_model(proxy.get("_id"));
    const id = "pmkit-card-stylesheet";
    if (!document.getElementById(id)) document.head.append(h("style", { id }, css));
    const ask = asker(model);
    const [answer, actions] = [h("div"), h(".pm-card-row")];
    const [verdict, revealed, note] = [h("div", { role: "status" }), h("div"), h(".pm-card-note")];
    const warning = h(".pm-card-note");
    const fieldset = h("fieldset.pm-card-panel", {}, answer, verdict, note, actions, revealed);
    el.append(fieldset, warning);
    /** @type {Promise<unknown>} */
    let pending = Promise.resolve();
    const saveState = syncMetadata(model);
    saveState?.flushers.push(async () => {
      if (!fieldset.hasAttribute("disabled")) await pending;
      await model.state_change;
    });
    if (!saveState) warning.textContent = "This editor saves only answers that are given in code.";
    watchConnection(model, (connection) => {
      fieldset.toggleAttribute("disabled", connection !== "connected");
      warning.textContent = connection === "dead" ? "The kernel stopped. Run the cell again." : "";
    });

    /** @type {(name: string, ...args: unknown[]) => void} */
    const send = (name, ...args) => {
      pending = ask(name, ...args).catch((error) => {
        warning.textContent = error.message;
      });
    };
    /** @type {string | undefined} */
    let drawnValue;

    function drawCard() {
      /** @type {CardState} */
      const state = model.get("_state");
      const [shownCount, hintCount] = state.hints;
      // A request for a hint must not discard a half-entered answer.
      const value = JSON.stringify(state.value);
      if (state.control && value !== drawnValue)
        fill(
          answer,
          createAnswerForm(state.control, state.value, (it) => send("answer", it)),
        );
      drawnValue = value;
      verdict.innerHTML = state.verdict;
      revealed.innerHTML = state.revealed;
      note.innerHTML = state.note;
      const hintLabel = hintCount > 1 ? `Hint ${shownCount + 1} of ${hintCount}` : "Hint";
      const solutionLabel = state.solution ? "Hide the solution" : "Show the solution";
      fill(
        actions,
        state.open &&
          createCardButton(state.open, () => send("open"), { "data-main": !state.control }),
        state.reset && createCardButton("Start again", () => send("reset")),
        shownCount < hintCount &&
          createCardButton(hintLabel, () => send("hint"), {
            "data-id": "hint",
            class: "pm-card-link",
          }),
        state.solution !== null &&
          createCardButton(solutionLabel, () => send("solution"), {
            "data-id": "solution",
            class: "pm-card-link",
          }),
      );
    }

    model.on("change:_state", drawCard);
    signal.addEventListener("abort", () => model.off("change:_state", drawCard));
    drawCard();
  }
  return { render };
}
