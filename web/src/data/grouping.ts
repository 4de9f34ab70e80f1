// The function profile's tables under a choice of groups. The page only picks and sums rows here;
// src/views/page/groups.hpp and processes.hpp describe the tables that it picks from.
import type { Result } from "./report";
import { type Code, type Table } from "./table";

/** From the finest to the coarsest. */
export const processGroupings = ["each", "node", "all"] as const;
export type ProcessGrouping = (typeof processGroupings)[number];

/** The closed groups' rows, and those of all other functions. */
function chosen(functions: Table, groups: Table, closed: string[]): Table {
  const isListed = (code?: Code): boolean => !!code && code.kind !== "loop";
  const isClosed = (code?: Code): boolean => closed.includes(code?.group ?? "");
  return groups
    .where((row) => isClosed(groups.code(row)))
    .followedBy(
      functions.where((row) => isListed(functions.code(row)) && !isClosed(functions.code(row))),
    );
}

export const flatProfile = (result: Result, closed: string[]): Table =>
  chosen(result.codes, result.groups, closed);

/** `noise` is that of B's rows in a comparison, under these closed groups. */
export function callTree(result: Result, closed: string[], noise?: Table): Table {
  const tree = result.contexts;
  if (closed.length === 0) return tree;
  const groups = new Map(result.groupList.map((group) => [group.name, group]));
  const known = new Map<string, number>();
  const placeOf: number[] = [];
  const parents: (number | null)[] = [];
  const codes: (Code | undefined)[] = [];
  const entries: number[][] = []; // whose calls and totals make up a row
  const members: number[][] = []; // whose self values do
  for (let row = 0; row < tree.size; ++row) {
    const own = tree.code(row);
    const isLoop = own?.kind === "loop";
    const group = own && !isLoop && closed.includes(own.group) ? groups.get(own.group) : undefined;
    const parent = placeOf[tree.number("parent", row) ?? -1];
    const above = codes[parent ?? -1];
    if (parent !== undefined && above?.kind === "group" && (isLoop || above === group)) {
      placeOf[row] = parent;
      if (!isLoop) members[parent]?.push(row);
      continue;
    }
    const site = ["call_file", "call_line", "inlined"].map((key) => tree.cell(key, row));
    const key = JSON.stringify([parent, (group ?? own)?.subject, group ? null : site]);
    const place = known.get(key) ?? known.size;
    known.set(key, (placeOf[row] = place));
    parents[place] = parent ?? null;
    codes[place] = group ?? own;
    (entries[place] ??= []).push(row);
    (members[place] ??= []).push(row);
  }
  const sums = tree.summed(entries, members);
  const siteCell = (key: string) => (row: number) =>
    codes[row]?.kind === "group" ? null : sums.cell(key, row);
  const noisy = new Map(noise?.rows().map((row) => [noise.number("context", row), row]));
  const keysWithinNoise = (row: number): string[] | null => {
    const found = noisy.get(sums.number("context", row));
    return noise && found !== undefined ? noise.list("keys_within_noise", found) : null;
  };
  return sums
    .withCodes((row) => codes[row])
    .with(
      "pair",
      (row) =>
        `${codes[row]?.subject ?? ""} ${codes[row]?.kind === "group" ? "" : sums.text("site", row)}`,
    )
    .with("keys_within_noise", keysWithinNoise)
    .with("keys_not_comparable", siteCell("keys_not_comparable"))
    .with("parent", (row) => parents[row] ?? null)
    .with("call_file", siteCell("call_file"))
    .with("call_line", siteCell("call_line"))
    .with("inlined", siteCell("inlined"));
}

export const processNames = (result: Result, by: ProcessGrouping): string[] =>
  result.data.table(`balance_${by}`).list("names");

/** Makes a tree of two levels from a table in which each upper row is followed by its own. */
export function withParents(table: Table, isUpper: (row: number) => boolean): Table {
  let upper = 0;
  const parents = table.rows().map((row) => (isUpper(row) ? ((upper = row), null) : upper));
  return table.with("parent", (row) => parents[row] ?? null);
}

/** A tree of two levels: each function, and beneath it the share of each process. */
export function loadBalance(result: Result, closed: string[], by: ProcessGrouping): Table {
  // A grouping that joins no processes has no rows of its own.
  const records = processGroupings
    .slice(0, processGroupings.indexOf(by) + 1)
    .map((each) => result.data.table(`balance_${each}`));
  const record = records.filter((each) => each.columns.has("shares")).at(-1) ?? result.data;
  const shares = chosen(
    result.link(record.table("shares")),
    result.linkGroups(record.table("group_shares")),
    closed,
  );
  return withParents(shares, (row) => shares.cell("position", row) === null);
}

/** The callers and callees of `subject`. The figures are those of the called function. */
export function callGraph(
  result: Result,
  closed: string[],
  subject: string,
): { callers: Table; callees: Table } {
  const edges = result.data.table("edges");
  const functions = new Map<number | null, Code>(result.codeList.map((code) => [code.index, code]));
  /** An end is shown if it is a closed group, or a function in none. */
  const shownEnd = (table: Table, end: string, row: number): Code | undefined => {
    const name = table.text(`${end}_group`, row);
    const code = name
      ? result.groupList.find((group) => group.name === name)
      : functions.get(table.number(end, row));
    return code && closed.includes(code.group) === !!name ? code : undefined;
  };
  const across = (own: string, other: string): Table => {
    const rows = edges.where(
      (row) => shownEnd(edges, own, row)?.subject === subject && !!shownEnd(edges, other, row),
    );
    return rows.withCodes((row) => shownEnd(rows, other, row));
  };
  return { callers: across("callee", "caller"), callees: across("caller", "callee") };
}
