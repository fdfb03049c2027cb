"use strict";
document.documentElement.classList.add("scripted");

const table = document.getElementById("hosts");
const search = document.querySelector("nav input");
const tagButtons = [...document.querySelectorAll("nav button")];
const headings = [...table.tHead.rows[0].cells];
const hosts = [...table.tBodies].map((body) => ({
  body,
  text: body.textContent.toLowerCase(),
  tags: body.dataset.tags.split(" "),
  keys: [...body.rows[0].cells].map((cell) => cell.dataset.sort ?? cell.textContent.trim()),
}));
// Numeric, so that gpu-10 follows gpu-9 and ROCm 10.0 follows 7.14.
const collator = new Intl.Collator("en", { numeric: true });
let tag = null;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const host of hosts) {
    host.body.hidden = (tag !== null && !host.tags.includes(tag)) || !words.every((word) => host.text.includes(word));
  }
  for (const button of tagButtons) button.setAttribute("aria-pressed", button.dataset.tag === tag);
  const shown = hosts.filter((host) => !host.body.hidden).length;
  document.querySelector("output").textContent = `${shown} of ${hosts.length} shown`;
}

function sort(column) {
  const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  hosts.sort((one, other) => sign * collator.compare(one.keys[column], other.keys[column]));
  table.append(...hosts.map((host) => host.body));
}

search.addEventListener("input", filter);
headings.forEach((heading, column) => heading.addEventListener("click", () => sort(column)));
for (const button of tagButtons) {
  button.addEventListener("click", () => {
    tag = tag === button.dataset.tag ? null : button.dataset.tag;
    filter();
  });
}
for (const { body } of hosts) {
  body.rows[0].addEventListener("click", () => {
    body.querySelector("button").setAttribute("aria-expanded", body.classList.toggle("open"));
  });
}
filter();
