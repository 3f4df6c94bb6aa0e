// A form for the fields of a pass or a function. `set(name, value)` asks for the edit.
import { button, h } from "./dom.js";
import { commitText, ignoreRepeat } from "./inputs.js";

// `update(change)` applies `change` to the latest value, which a commit can alter before a redraw.
function chips(name, values, options, update, prompt = "add…") {
  const without = (all, value) => all.filter((other) => other !== value);
  const moveEarlier = (value) => (all) =>
    without(all, value).toSpliced(Math.max(0, all.indexOf(value) - 1), 0, value);
  const chip = (value, index) =>
    h(
      "span.pm-chip",
      {},
      index > 0 &&
        button(
          "back",
          `Move ${value} earlier in ${name}`,
          ignoreRepeat(() => update(moveEarlier(value))),
        ),
      h("span", {}, value),
      button(
        "close",
        `Remove ${value} from ${name}`,
        ignoreRepeat(() => update((all) => without(all, value))),
      ),
    );
  const attributes = { "aria-label": `Add to ${name}`, "data-id": name };
  const append = (value, typed) => update((all) => [...without(all, value), value], typed);
  const option = (value) => h("option", { value }, value);
  if (!options) {
    const input = h("input.pm-adder", { ...attributes, placeholder: prompt });
    return [values.map(chip), commitText(input, (value) => append(value, true))];
  }
  const free = options.filter((option) => !values.includes(option));
  return [
    values.map(chip),
    h(
      "select.pm-adder",
      { ...attributes, onchange: ({ target }) => append(target.value) },
      h("option", { value: "" }, prompt),
      free.map(option),
    ),
  ];
}

/** Loops or regions, each a name or `{name, [field]: inner}`. */
function nests(field, values, update, taken, owner = "", path = "") {
  const noun = field.slice(0, -1);
  const split = (value) => (typeof value === "string" ? [value, []] : [value.name, value[field]]);
  const nest = (value, index) => {
    let [name, inner] = split(value);
    const locate = (all) => all.findIndex((other) => split(other)[0] === name);
    const put = (change, typed) =>
      update((all) => {
        if (locate(all) < 0) return all;
        const [next, nested] = change(...split(all[locate(all)]));
        const changed = all.with(locate(all), { name: next, [field]: nested });
        name = next;
        return changed;
      }, typed);
    const input = h("input", {
      value: name,
      size: name.length + 1,
      "aria-label": `Name of ${noun} ${name}`,
      "data-id": `${field}${path}/${index}`,
    });
    async function rename(text) {
      const previous = name;
      const accepted = await put((_, nested) => [text, nested], true);
      if (!accepted) name = previous;
      return accepted;
    }
    const updateInner = (change, typed) => put((own, nested) => [own, change(nested)], typed);
    const remove = ignoreRepeat(() => update((all) => all.filter((_, at) => at !== locate(all))));
    return h(
      "span.pm-chip.pm-nest",
      {},
      commitText(input, rename),
      nests(field, inner, updateInner, taken, name, `${path}/${index}`),
      button("close", `Remove ${noun} ${name}`, remove),
    );
  };
  function add() {
    let number = 1;
    while (taken().includes(`"${noun}${number}"`)) number++;
    update((all) => [...all, noun + number]);
  }
  return [
    values.map(nest),
    button(owner ? "+ inner" : `+ ${noun}`, `Add a ${noun}${owner && ` inside ${owner}`}`, add, {
      "data-id": `add ${field}${path}`,
    }),
  ];
}

const INPUTS = {
  flag: ({ name, value }, update) =>
    h("input", {
      type: "checkbox",
      checked: Boolean(value),
      "aria-label": name,
      "data-id": name,
      onchange: ({ target }) => update(() => target.checked),
    }),
  text: ({ name, value }, update) =>
    commitText(h("input", { value, "aria-label": name, "data-id": name }), (text) =>
      update(() => text, true),
    ),
  code: ({ name, value }, update) =>
    commitText(
      h(
        "textarea",
        {
          rows: Math.min(value.split("\n").length + 1, 14),
          spellcheck: "false",
          placeholder: "entry:\n  return 0",
          title: "Ctrl+Enter applies it",
          "aria-label": name,
          "data-id": name,
        },
        value,
      ),
      (text) => update(() => text, true),
    ),
  choice: ({ name, value, options }, update) =>
    h(
      "select",
      { "aria-label": name, "data-id": name, onchange: ({ target }) => update(() => target.value) },
      options.map((option) => h("option", { selected: option === value }, option)),
    ),
  list: ({ name, value, options }, update) => chips(name, value, options, update),
  units: (field, update) => [
    INPUTS.flag(field, update),
    chips(
      "changed units",
      field.value.length ? field.value : [],
      field.options,
      (change) =>
        update((value) => {
          const units = change(value.length ? value : []);
          return units.length ? units : true;
        }),
      "only…",
    ),
  ],
  nests: (field, update) =>
    nests(field.name, field.value, update, () => JSON.stringify(field.value)),
};

/** `reload()` redraws the form after a refused edit, unless that would discard typed text. */
export function form(fields, set, reload) {
  const input = (field) =>
    INPUTS[field.type](field, async (change, typed) => {
      const previous = field.value;
      const accepted = await set(field.name, (field.value = change(previous)));
      if (!accepted) field.value = previous;
      if (!accepted && !typed) reload();
      return accepted;
    });
  const flags = fields.filter(({ type }) => type === "flag");
  const row = (field) => [h("code", {}, field.name), h("", {}, input(field))];
  const box = (field) => h("label", {}, input(field), h("code", {}, field.name));
  return h(
    ".pm-form",
    {},
    fields.filter((field) => !flags.includes(field)).map(row),
    h(".pm-flags", {}, flags.map(box)),
  );
}
