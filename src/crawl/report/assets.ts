export const REPORT_STYLE = `
:root { color-scheme: light dark; --line: light-dark(#dde1e6, #343a42); --soft: light-dark(#5b6470, #9aa4b0);
  --panel: light-dark(#f5f7f9, #1d2127); --good: #2e9160; --bad: light-dark(#c23a2f, #f07b70) }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1.25rem }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
a { color: light-dark(#1a5fb4, #86b7f5); text-decoration: none; overflow-wrap: anywhere }
a:hover { text-decoration: underline }
.notes { background: light-dark(#fff7e0, #33290f); border-radius: .5rem; padding: .75rem 1rem .75rem 2rem; overflow-wrap: anywhere }
.soft { color: var(--soft) }
.bad { color: var(--bad) }
.figures { display: flex; flex-wrap: wrap; gap: .75rem; margin: 1.25rem 0 }
.figures div { flex: 1 1 8rem; background: var(--panel); border-radius: .5rem; padding: .75rem 1rem }
.figures b { display: block; font-size: 1.6rem }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 0 3rem }
table { border-collapse: collapse; width: 100%; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid var(--line); padding: .25rem .6rem; text-align: left; vertical-align: top }
th { background: var(--panel); white-space: nowrap }
.bar { display: inline-block; width: 9rem; height: .6rem; margin-right: .6rem; background: var(--line); border-radius: .3rem }
.bar span { display: block; height: 100%; background: var(--good); border-radius: inherit }
.bad .bar span { background: var(--bad) }
#rows { max-height: 55vh; overflow: auto; border: 1px solid var(--line) }
#rows th { position: sticky; top: 0 }
#rows td { max-width: 22rem; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
#rows button { font: inherit; color: inherit; background: none; border: 0; padding: 0; cursor: pointer }
[aria-sort=ascending]::after { content: ' ▲' }
[aria-sort=descending]::after { content: ' ▼' }
`;

/** Serialized into the report, so it must not reference anything outside its own body. */
export function makeSortable(): void {
  const body = document.querySelector<HTMLTableSectionElement>('#rows tbody')!;
  const headers = [...document.querySelectorAll('#rows th')];
  const collator = new Intl.Collator(undefined, { numeric: true });
  for (const [column, header] of headers.entries()) {
    header.addEventListener('click', () => {
      const sign = header.ariaSort === 'ascending' ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? 'ascending' : 'descending';
      const keyed = [...body.rows].map((row) => ({ row, text: row.cells[column]!.textContent }));
      keyed.sort(
        (a, b) =>
          Number(!a.text) - Number(!b.text) ||
          sign * (Number(a.text) - Number(b.text) || collator.compare(a.text, b.text)),
      );
      body.replaceChildren(...keyed.map(({ row }) => row));
    });
  }
}
