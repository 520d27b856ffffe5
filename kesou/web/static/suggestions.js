// Suggestions below the search box.

const input = document.querySelector("#q");
const list = document.querySelector("#suggestions");
const PAUSE_MS = 80;
const LONGEST_PREFIX = 40;
let timer;
let request;

input.setAttribute("role", "combobox");
input.setAttribute("aria-autocomplete", "list");
input.setAttribute("aria-controls", list.id);
show([]);

function show(suggestions) {
  list.replaceChildren(...suggestions.map(optionFor));
  list.hidden = !suggestions.length;
  input.setAttribute("aria-expanded", String(!list.hidden));
  input.removeAttribute("aria-activedescendant");
}

function optionFor(text, place) {
  const option = document.createElement("li");
  option.id = `suggestion-${place}`;
  option.setAttribute("role", "option");
  option.textContent = text;
  return option;
}

function cancel() {
  clearTimeout(timer);
  request?.abort();
}

function close() {
  cancel();
  show([]);
}

function suggestSoon() {
  cancel();
  if (!input.value.trim() || input.value.length > LONGEST_PREFIX) return show([]);
  timer = setTimeout(async () => {
    request = new AbortController();
    try {
      const answer = await fetch(`/api/suggest?${new URLSearchParams({ q: input.value })}`, { signal: request.signal });
      show((await answer.json()).suggestions ?? []);
    } catch (error) {
      if (error.name !== "AbortError") show([]);
    }
  }, PAUSE_MS);
}

// The arrows walk a ring of the options and, after the last, what was typed.
function move(step) {
  cancel();
  const options = [...list.children];
  const place = options.findIndex((option) => option.hasAttribute("aria-selected"));
  if (place < 0) list.dataset.typed = input.value;
  options[place]?.removeAttribute("aria-selected");
  const next = place < 0 && step < 0 ? options.at(-1) : options[place + step];
  next?.setAttribute("aria-selected", "true");
  input.setAttribute("aria-activedescendant", next?.id ?? "");
  input.value = next?.textContent ?? list.dataset.typed;
}

// While an input method is composing, the keys and the space below the box belong to its candidates.
input.addEventListener("input", (event) => (event.isComposing ? close() : suggestSoon()));
input.addEventListener("compositionend", suggestSoon);
input.addEventListener("blur", close);
input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || event.keyCode === 229 || list.hidden || !(step || event.key === "Escape")) return;
  event.preventDefault();
  if (step) return move(step);
  if (list.querySelector("[aria-selected]")) input.value = list.dataset.typed;
  close();
});

list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would lose focus and close the list
list.addEventListener("click", (event) => {
  if (event.target === list) return;
  input.value = event.target.textContent;
  input.form.submit();
});
