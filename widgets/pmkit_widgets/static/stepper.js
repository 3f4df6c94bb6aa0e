// The buttons and the scrubber, and what the step says.
import { button, fill, h, icon, setText } from "./dom.js";

const STRIDES = {
  key: "Key events",
  every: "Every event",
  pass: "Passes",
  function: "Functions",
  result: "One analysis",
  fault: "Faults",
};

export function stepper(el, store) {
  const play = button("play", "Play", () => store.play());
  const stride = h(
    "select",
    {
      "aria-label": "Step by",
      title: "Step by",
      onchange: () => store.set("stride", stride.value),
    },
    Object.entries(STRIDES).map(([value, name]) => h("option", { value }, name)),
  );
  const planning = button("Scheduling", "Scheduling", () => store.go(0));
  const running = button("Running", "Running", () => store.go(store.scene.start));
  const scrubber = h("input", {
    type: "range",
    "aria-label": "Step",
    oninput: () => store.go(+scrubber.value),
  });
  const counter = h("span.pm-counter");
  const fault = button(
    "⚠ Fault",
    "Next fault",
    async () => (await store.seek(1, "fault")) || store.seek(-1, "fault"),
  );
  fault.dataset.tone = "fault";
  const [headline, sentence, log] = [
    h("span.pm-headline"),
    h("p.pm-sentence", { role: "status" }),
    h("code", { tabindex: -1 }),
  ];
  const logged = h(".pm-log", {}, h("span", {}, "LLVM logs"), log);
  const cause = h("span.pm-cause");
  const card = h(".pm-card", {}, headline, sentence, logged);
  const notes = h(".pm-notes", { tabindex: 0, role: "note" });
  const buttons = h(
    ".pm-joined",
    {},
    button("first", "First step", () => store.go(0)),
    button("back", "Step back", () => store.seek(-1)),
    button("forward", "Step forward", () => store.seek(1), { "data-main": true }),
    button("last", "Last step", () => store.go(Infinity)),
  );
  const phases = h(".pm-joined", {}, planning, running);
  el.append(h(".pm-bar", {}, buttons, play, stride, phases, scrubber, counter, fault), card, notes);

  function phrase(part, { analyses }) {
    if (typeof part === "string") return part;
    const [name, key] = part;
    return h(analyses.some((result) => result.key === key) ? "b.pm-result" : "b", {}, name);
  }

  store.watch((now, before) => {
    const { scene, step, event } = now;
    if (now.playing !== before.playing) {
      fill(play, icon(now.playing ? "pause" : "play"));
      play.title = play.ariaLabel = now.playing ? "Pause" : "Play";
    }
    if (now.stride !== before.stride) stride.value = now.stride;
    if (now.result !== before.result)
      stride.querySelector("[value=result]").disabled = now.result < 0;
    if (now.result < 0 && now.stride === "result") return store.set("stride", "key");
    if (now.span !== before.span) {
      const run = step >= scene.start;
      planning.ariaPressed = !run;
      running.ariaPressed = run;
      planning.hidden = scene.start === 0;
      running.disabled = scene.start === scene.length;
      scrubber.min = run ? scene.start : 0;
      scrubber.max = (run ? scene.length : scene.start) - 1;
      fault.hidden = !scene.spans.some(({ faulty }) => faulty);
      counter.style.minWidth = `${2 * scene.length.toLocaleString("en").length + 1.5}ch`;
      fill(
        notes,
        scene.notes.map((note) => h("p", {}, note)),
      );
    }
    if (event && event === before.event) return;
    scrubber.value = step;
    setText(
      counter,
      [step, Math.max(0, scene.length - 1)].map((n) => n.toLocaleString("en")).join(" / "),
    );
    setText(headline, event?.headline[0] ?? (scene.crash ? "Crash" : "Empty"));
    card.dataset.tone = event?.headline[1] ?? (scene.crash ? "fault" : "");
    card.classList.toggle("inferred", Boolean(event?.inferred));
    const goToCause = () => store.go(event.cause.step);
    fill(
      cause,
      event?.cause?.text,
      event?.cause?.step != null && button("Show", "Go to the cause", goToCause),
    );
    const said = event?.say.map((part) => phrase(part, scene)) ?? scene.crash ?? "The pipeline adds no pass.";
    fill(sentence, said, event?.cause && [" ", cause]);
    setText(log, event?.log || "nothing for this step");
    logged.classList.toggle("silent", !event?.log);
  });
}
