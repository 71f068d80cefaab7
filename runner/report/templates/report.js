"use strict";

const GROUP = 100;
const STEP = 500;
const form = document.getElementById("filters");
const list = document.getElementById("rows");
const more = document.getElementById("more");
const { words, operation, status, shown } = form.elements;

// A row is an element or, until it is first shown, its markup from a <noscript>.
const live = [...list.querySelectorAll("li")];
const deferred = [...list.querySelectorAll("noscript")].map((group) => group.textContent);
let rows = null;
let matches = null;
let count = live.length;
let cause = null;

const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'" };
const ROW = /<li [^>]*class="([^"]*)">[^]*?<b>([^]*?)<\/(?:summary|div)>[^]*?<\/li>/g;

function readRows() {
  const all = live.map((element) => ({
    element,
    classes: element.className,
    text: element.querySelector("summary, div").textContent.toLowerCase(),
  }));
  for (const group of deferred) {
    for (const [markup, classes, heading] of group.matchAll(ROW)) {
      const text = heading.replace(/<[^>]*>|&[#\w]+;/g, (found) => ENTITIES[found] ?? "");
      all.push({ markup, classes, text: text.toLowerCase() });
    }
  }
  return all;
}

function elementOf(row) {
  if (!row.element) {
    const template = document.createElement("template");
    template.innerHTML = row.markup;
    row.element = template.content.firstChild;
  }
  return row.element;
}

function match() {
  rows ??= readRows();
  const terms = words.value.toLowerCase().split(/\s+/);
  const prefix = operation.value && `${operation.value.toLowerCase()}:`;
  matches = rows.filter(
    ({ classes, text }) =>
      classes.includes(status.value) &&
      text.startsWith(prefix) &&
      (cause ? text.endsWith(cause) : terms.every((term) => text.includes(term))),
  );
}

function showMore() {
  const end = Math.min(count + STEP, matches.length);
  for (; count < end; count = Math.min(count + GROUP, end)) {
    const group = document.createElement("ol");
    group.append(...matches.slice(count, count + GROUP).map(elementOf));
    list.append(group);
  }
  describe(matches.length);
}

function describe(total) {
  const all = `${total.toLocaleString("en")} ${total === 1 ? "row" : "rows"}`;
  shown.value = count < total ? `${count.toLocaleString("en")} of ${all}` : all;
  more.hidden = count >= total;
}

function filter() {
  match();
  list.replaceChildren();
  count = 0;
  showMore();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  if (event.target === words) cause = null;
  filter();
});
more.addEventListener("click", () => {
  if (!matches) match();
  showMore();
});
for (const link of document.querySelectorAll("#causes a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    words.value = link.firstChild.textContent;
    cause = ` ${link.firstChild.textContent.toLowerCase()}`;
    operation.value = "";
    status.value = "error";
    filter();
    form.scrollIntoView({ block: "nearest" });
  });
}

form.hidden = false;
describe(Number(list.dataset.total));
