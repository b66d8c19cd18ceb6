"use strict";
const { proteins, names } = JSON.parse(document.getElementById("data").textContent);
const PAGE_ROWS = 100;
const ACCESSION = /^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})$/;
const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const depthOf = (number) => number.split(".").filter((part) => part !== "-").length;

// Children are nodes or plain text, so nothing from the input is ever read as markup.
function element(tag, attributes, ...children) {
  const node = ["svg", "path", "rect"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const link = (href, text) => element("a", { href, target: "_blank", rel: "noreferrer" }, text);
const enzymeLink = (number) => link(`https://enzyme.expasy.org/EC/${number}`, number);
const uniprotLink = (id) => (ACCESSION.test(id) ? link(`https://www.uniprot.org/uniprotkb/${id}`, id) : id);
const eachNumber = (protein, show) => protein.numbers.map((scored) => element("div", {}, show(...scored)));

// Heading, cell, and sort key if that differs from the cell.
const COLUMNS = [
  ["ID", (p) => p.id],
  ["Length", (p) => p.length],
  ["Call", (p) => p.call],
  ["EC", (p) => eachNumber(p, enzymeLink), (p) => p.numbers[0]?.[0]],
  ["Name", (p) => eachNumber(p, (number) => names[number]), (p) => names[p.numbers[0]?.[0]]],
  ["Confidence", (p) => eachNumber(p, (_, value) => value.toFixed(2)), (p) => p.numbers[0]?.[1]],
  ["Reference", (p) => (p.match ? uniprotLink(p.match[0]) : ""), (p) => p.match?.[0]],
  ["Identity %", (p) => p.match?.[1].toFixed(0) ?? "", (p) => p.match?.[1]],
  ["Source", (p) => p.source],
];

function drawBars(id, labels, values) {
  const counts = labels.map(() => 0);
  for (const index of values) counts[index] += 1;
  labels.forEach((label, index) => {
    const bar = element("div", { style: `width:${(100 * counts[index]) / Math.max(1, ...counts)}%` });
    byId(id).append(element("span", {}, label), bar, element("span", {}, count(counts[index])));
  });
}

function drawSummary() {
  const called = (call) => proteins.filter((p) => p.call === call);
  const enzymes = called("enzyme");
  byId("totals").textContent =
    `${count(proteins.length)} proteins: ${count(enzymes.length)} enzymes, ` +
    `${count(called("non-enzyme").length)} non-enzymes, ${count(called("skipped").length)} skipped.`;
  drawBars(
    "classes",
    [1, 2, 3, 4, 5, 6, 7].map((main) => `${main} ${names[`${main}.-.-.-`]}`),
    enzymes.flatMap((p) => [...new Set(p.numbers.map(([number]) => number[0] - 1))]),
  );
  drawBars(
    "depths",
    ["Complete number", "Sub-subclass", "Subclass", "Class only", "Class unknown"],
    enzymes.map((p) => 4 - Math.max(0, ...p.numbers.map(([number]) => depthOf(number)))),
  );
  const tenths = enzymes.flatMap((p) => p.numbers.map(([, value]) => 9 - Math.min(9, Math.floor(10 * value))));
  const shown = tenths.reduce((most, tenth) => Math.max(most, tenth + 1), 5);
  const range = (_, index) => `${((9 - index) / 10).toFixed(1)} to ${((10 - index) / 10).toFixed(1)}`;
  drawBars("confidences", Array.from({ length: shown }, range), tenths);
}

function smallTable(title, headings, rows) {
  if (!rows.length) return "";
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, line("th", headings), rows.map((row) => line("td", row)));
  return element("div", {}, element("h2", {}, title), table);
}

function track(protein) {
  const heights = Array.from(atob(protein.track), (byte) => byte.charCodeAt(0));
  const step = protein.length / heights.length;
  const outline = heights.map((height, bin) => `V${255 - height}H${(bin + 1) * step}`).join("");
  const motifs = protein.motifs.map(([, start, end]) =>
    element("rect", { x: start - 1, width: end - start + 1, height: 255 }),
  );
  const frame = { viewBox: `0 0 ${protein.length} 255`, preserveAspectRatio: "none", role: "img" };
  return [
    element("svg", frame, motifs, element("path", { d: `M0 255${outline}V255Z` })),
    element("div", { class: "axis" }, ["1", "Attention, on a log scale", protein.length].map((text) => element("span", {}, text))),
  ];
}

function details(protein) {
  const { match } = protein;
  const facts = [
    protein.enzyme === null ? "" : `Enzyme probability ${protein.enzyme.toFixed(2)}. `,
    match ? ["Aligns to ", uniprotLink(match[0]), ` with ${match[1]}% identity over ${match[2]}% of its length. `] : "",
    protein.note && `Note: ${protein.note}.`,
  ];
  const candidates = protein.candidates.map(([number, value]) => [enzymeLink(number), value.toFixed(3), names[number]]);
  const motifs = (protein.motifs ?? []).map(([, start, end, peak, residue, scale, score, residues]) => [
    `${start}\u2013${end}`, residue + peak, scale, score.toFixed(1), element("code", {}, residues),
  ]);
  const tables = [
    smallTable("Candidates", ["EC", "Probability", "Name"], candidates),
    smallTable("Motifs", ["Range", "Peak", "Scale", "Score", "Residues"], motifs),
  ];
  const parts = [element("p", {}, facts.flat()), protein.track ? track(protein) : "", element("div", { class: "evidence" }, tables)];
  return element("tr", { class: "details" }, element("td", { colspan: COLUMNS.length }, ...parts));
}

function proteinRow(protein) {
  const cells = COLUMNS.map(([, show]) => element("td", {}, show(protein)));
  const row = element("tr", { class: "protein", tabindex: 0 }, cells);
  const toggle = (event) => {
    if (event.target.closest("a")) return;
    if (row.nextSibling?.className === "details") row.nextSibling.remove();
    else row.after(details(protein));
  };
  row.onclick = toggle;
  row.onkeydown = (event) => event.key === "Enter" && toggle(event);
  return row;
}

let matching = proteins;
let first = 0;

// Only one page of rows is ever in the document, which keeps large proteomes quick.
function showPage(start) {
  first = start;
  const page = matching.slice(first, first + PAGE_ROWS);
  byId("proteins").tBodies[0].replaceChildren(...page.map(proteinRow));
  byId("shown").textContent = page.length
    ? `${count(first + 1)}\u2013${count(first + page.length)} of ${count(matching.length)}`
    : "No matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= matching.length;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const call = byId("call").value;
  matching = proteins.filter((p) => (!call || p.call === call) && words.every((word) => p.text.includes(word)));
  showPage(0);
}

function sortBy(heading, key) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const { compare } = new Intl.Collator("en", { numeric: true });
  proteins.sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (typeof a === "number" ? a - b : compare(a, b));
  });
  filter();
}

for (const p of proteins) {
  const numbers = p.numbers.map(([number]) => `${number} ${names[number]}`);
  p.text = [p.id, ...numbers, p.match?.[0], p.source].join(" ").toLowerCase();
}
for (const [title, show, key = show] of COLUMNS) {
  const heading = element("th", {}, element("button", {}, title));
  heading.onclick = () => sortBy(heading, key);
  byId("proteins").tHead.rows[0].append(heading);
}
byId("search").oninput = byId("call").onchange = filter;
byId("previous").onclick = () => showPage(first - PAGE_ROWS);
byId("next").onclick = () => showPage(first + PAGE_ROWS);
drawSummary();
filter();
