// Confirms the pipeline on an installed LLVM, or captures a back end from it.
import { button, fill, h } from "./dom.js";
import { panel } from "./panel.js";

const LOCAL_COMMANDS = [
  "sudo apt install llvm-22-dev clang-22 g++",
  "python3 -m venv .venv && .venv/bin/pip install ./llvm_pmkit-*.whl",
  ".venv/bin/pmkit confirm pipeline.toml",
  ".venv/bin/pmkit record program.c --passes 'default<O2>' -o run.pmrec",
];

export function installed(el, store, ask) {
  const which = h("select", { "aria-label": "Which LLVM" });
  const triple = h("input", { value: "x86_64-linux-gnu", "aria-label": "Triple", size: 22 });
  const levels = [0, 1, 2, 3].map((n) => h("option", { value: n, selected: n === 2 }, `-O${n}`));
  const level = h("select", { "aria-label": "Level" }, levels);
  const said = h("pre.pm-verdict", { role: "status" });
  const say = (text, tone = "") => (fill(said, text), (said.dataset.tone = tone));
  ask.onprogress = (message) => say(`${message}…`);

  const action = (face, request) =>
    button(face, face, async () => {
      if (controls.ariaBusy === "true") return;
      controls.ariaBusy = true;
      say("Asking LLVM…");
      await request().catch(({ message }) => say(message, "fault"));
      controls.ariaBusy = false;
    });
  const confirm = action("Confirm", async () => {
    const { agrees, text } = await ask("confirm_pipeline", which.value);
    say(text, agrees ? "shared" : "fault");
  });
  const capture = action("Capture", async () => {
    await ask("capture_back_end", which.value, triple.value.trim(), Number(level.value));
    say("Captured: it is the open pipeline. Undo goes back.", "shared");
  });
  triple.addEventListener("keydown", ({ key }) => key === "Enter" && capture.click());
  const about = (text) => h("i", {}, text);
  const controls = h(
    "fieldset.pm-installed",
    {},
    [h("strong", {}, "LLVM"), h(".pm-bar", {}, which)],
    [confirm, about("Runs this pipeline on it as empty passes, and compares every line with pmkit.")],
    [capture, h(".pm-bar", {}, triple, level, about("Records what that back end really declares."))],
  );
  const missing = about(
    "There is no llvm-config on the kernel's PATH. To confirm a pipeline or capture a back end, " +
      "install LLVM's development files (on Debian, llvm-22-dev) and a C++ compiler.",
  );
  const unavailable = h(
    ".pm-page",
    {},
    h("strong", {}, "This needs a real LLVM, which does not run in a browser."),
    about(
      "Confirming a pipeline, capturing a back end and recording a run need pmkit on your own " +
        "machine, with LLVM's development files and a C++ compiler. Download pmkit from this " +
        "site's front page, and then, on Debian or Ubuntu:",
    ),
    h("pre.pm-text", {}, LOCAL_COMMANDS.join("\n")),
    about("Share downloads this pipeline as TOML, and Upload opens what those commands write."),
  );
  controls.hidden = missing.hidden = unavailable.hidden = true;
  el.append(controls, missing, unavailable, said);

  // A verdict is about the pipeline that it was given.
  store.watch((now, before) => now.scene !== before.scene && controls.ariaBusy !== "true" && say(""));
  panel(
    el,
    store,
    () => ask("build_scene"),
    ({ names, best, in_browser }) => {
      which.replaceChildren(...names.map((name) => new Option(name, name, false, name === best)));
      controls.hidden = !names.length;
      missing.hidden = names.length > 0 || in_browser;
      unavailable.hidden = !in_browser;
    },
  );
}
