function (report) {
  "use strict";
  // Only one page of rows is ever in the document, which keeps 10,000 columns quick.
  const NAME = 0, VERDICT = 1, PRINTED_ROWS = 300;
  const section = report.querySelector(".fr-listing");
  const { texts, keys, pageRows } = JSON.parse(section.dataset.cells);
  const table = section.querySelector("table");
  const blankRow = table.tBodies[0];
  const search = section.querySelector("input");
  const verdict = section.querySelector("select");
  const headings = [...section.querySelectorAll("th")];
  const [previous, next] = section.querySelectorAll("[data-step]");
  const collator = new Intl.Collator("en", { numeric: true });
  const searched = texts[NAME].map((name, row) => `${name}\n${texts.at(-1)[row]}`.toLowerCase());

  let sorted = [...texts[NAME].keys()];
  let matches = sorted;
  let start = 0;

  function show(first = start, size = pageRows) {
    const rows = matches.slice(first, first + size).map((row) => {
      const element = blankRow.cloneNode(true);
      element.dataset.verdict = texts[VERDICT][row];
      element.querySelectorAll("span").forEach((cell, k) => (cell.textContent = texts[k][row]));
      return element;
    });
    table.replaceChildren(table.tHead, ...rows);
    const [from, to, total] = [first + 1, first + rows.length, matches.length].map((count) =>
      count.toLocaleString("en"),
    );
    section.querySelector(".fr-count").textContent = rows.length
      ? `${from} to ${to} of ${total} column${matches.length === 1 ? "" : "s"}`
      : "No column matches.";
    previous.disabled = first === 0;
    next.disabled = first + size >= matches.length;
    previous.hidden = next.hidden = previous.disabled && next.disabled;
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    matches = sorted.filter(
      (row) => searched[row].includes(wanted) && ["", texts[VERDICT][row]].includes(verdict.value),
    );
    start = 0;
    show();
  }

  function sortBy(heading, k) {
    const reverse = { ascending: "descending", descending: "ascending" };
    const direction = reverse[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction);
    const sign = direction === "ascending" ? 1 : -1;
    const compare = keys[k]
      ? (a, b) => keys[k][a] - keys[k][b]
      : (a, b) => collator.compare(texts[k][a], texts[k][b]);
    // Empty cells go last in either direction.
    const isEmpty = (row) => texts[k][row] === "";
    sorted = [...texts[NAME].keys()].sort((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(a, b));
    filter();
  }

  search.addEventListener("input", filter);
  verdict.addEventListener("change", filter);
  headings.forEach((heading, k) => heading.addEventListener("click", () => sortBy(heading, k)));
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      start += button.dataset.step * pageRows;
      show();
    });
  }
  addEventListener("beforeprint", () => {
    report.querySelectorAll("details").forEach((details) => (details.open = true));
    show(0, PRINTED_ROWS);
  });
  addEventListener("afterprint", () => show());
  section.querySelector(".fr-controls").hidden = false;
  filter();
}
