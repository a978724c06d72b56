// Sorts any table by any column, and filters the table of all laws. Without it, all is still shown.
const rowsOf = (table) => [...table.tBodies[0].rows];
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = rowsOf(table).map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, number: Number(cell.dataset.o), words: cell.textContent };
  });
  // A cell with no number goes last either way.
  keyed.sort((a, b) =>
    isNaN(a.number) - isNaN(b.number) ||
    sign * (isNaN(a.number) ? collator.compare(a.words, b.words) : a.number - b.number));
  table.tBodies[0].append(...keyed.map((one) => one.row));
}

for (const heading of document.querySelectorAll("table.grid th")) {
  if (!heading.textContent.trim()) continue;
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

const form = document.getElementById("filters");
if (form) {
  const rows = rowsOf(document.getElementById("table-laws"));
  const wordsOf = (row, field) => row.cells[field.dataset.column].firstChild.textContent.trim();
  const menus = [...form.querySelectorAll("select")];
  const typed = form.querySelector("input");
  for (const menu of menus) {
    const found = [...new Set(rows.map((row) => wordsOf(row, menu)))].sort(collator.compare);
    menu.append(...found.map((words) => new Option(words)));
  }
  const filter = () => {
    const wanted = typed.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = !wordsOf(row, typed).toLowerCase().includes(wanted) ||
        menus.some((menu) => menu.value && menu.value !== wordsOf(row, menu));
    }
    form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  const reveal = (id) => {
    const target = document.getElementById(id);
    if (target?.hidden) {
      form.reset();
      filter();
      target.scrollIntoView();
    }
  };
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  addEventListener("click", (event) => reveal(event.target.closest("a")?.hash.slice(1)));
  form.hidden = false;
  filter();
}
