// The page reads in full without this: it adds the filter, and opens the case that a link names.
document.querySelector("input")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const area of document.querySelectorAll(".area")) {
    const cases = [...area.querySelectorAll(".case")];
    for (const row of cases) row.hidden = !words.every((word) => row.dataset.find.includes(word));
    area.hidden = cases.every((row) => row.hidden);
    area.open = words.length > 0;
  }
});

function reveal() {
  const row = document.getElementById(location.hash.slice(1));
  for (let part = row; part; part = part.parentElement.closest("details")) Object.assign(part, { open: true, hidden: false });
  row?.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();
