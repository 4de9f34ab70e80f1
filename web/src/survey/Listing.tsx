// Source lines and machine instructions, each with what it did.
import type { JSX } from "preact";

import type { Result } from "../data/report";
import { letterOf } from "../data/sheet";
import type { Code, Table } from "../data/table";
import { format, formatExactly } from "../format";
import { baseName, fittedCode, place, shortPlaces } from "../names";
import { hasCounts, NotCollected, whyNoCode, whyNoText } from "../reasons";
import { type App, followedOf, useApp } from "../state";
import { Empty } from "../ui/controls";
import { Scroller } from "../ui/Scroller";
import { instancesOf } from "./contexts";

/** Picks a side that has the subject, preferring the one that the operation describes. */
function useOwner(subject?: string): { result: Result; code?: Code; whose: string } {
  const app = useApp();
  const codes = app.report.codesOf(subject);
  const side = codes[app.side] || !codes[1 - app.side] ? app.side : 1 - app.side;
  const whose = app.report.isComparison ? `${letterOf(side)}: ` : "";
  return { result: app.report.results[side] ?? app.result, code: codes[side], whose };
}

interface ListingProps {
  name: string;
  table: Table;
  caption: string;
  numberKey: string;
  textKey: string;
  /** The row to mark and scroll to. */
  focus?: number;
  remark?: (row: number) => string;
  startsPart: (row: number) => boolean;
}

function Listing({
  table,
  caption,
  numberKey,
  textKey,
  focus,
  ...props
}: ListingProps): JSX.Element {
  const { state } = useApp();
  const peakOf = (key: string): number =>
    table.rows().reduce((most, row) => Math.max(most, table.number(key, row) ?? 0), 0);
  const figures = [...table.columns].filter(([key, column]) => column.title && peakOf(key) > 0);
  // A narrow pane leaves these out, so that the code can be read. The row's tooltip has them all.
  const minorKeys = ["bytes", ...(peakOf("callee_time") > 0 ? ["callee_flop"] : [])];
  const minor = (key: string): string =>
    figures.length > 3 && minorKeys.includes(key) ? "minor" : "";
  const describe = (row: number): string =>
    figures
      .flatMap(([key, { title, unit }]) => {
        const value = table.number(key, row);
        return value ? [`${title ?? key}: ${formatExactly(value, unit)}`] : [];
      })
      .join("\n");
  const peaks = figures.map(([key]) => peakOf(key));
  return (
    <>
      <p class="listing-caption" title={caption}>
        {caption}
        {table.rows().some((row) => table.cell("on_chain", row)) && (
          <span class="chain">critical chain</span>
        )}
      </p>
      <Scroller
        class="listing"
        name={props.name}
        subject={`${followedOf(state)} ${state.selected ?? ""} ${caption} ${focus ?? ""}`}
      >
        <table>
          <thead>
            <tr>
              {figures.map(([key, column]) => (
                <th key={key} class={minor(key)}>
                  {column.title}
                </th>
              ))}
              <td colSpan={3} />
            </tr>
          </thead>
          <tbody>
            {table.rows().map((row) => (
              <tr
                key={row}
                title={describe(row)}
                aria-current={row === focus || undefined}
                class={row > 0 && props.startsPart(row) ? "gap" : ""}
              >
                {figures.map(([key], index) => {
                  const value = table.number(key, row);
                  return (
                    <td key={key} class={`barred ${minor(key)}`} data-key={key}>
                      {!!value && (
                        <i
                          class="fill"
                          style={{ "--share": String(value / (peaks[index] ?? 1)) }}
                        />
                      )}
                      {!!value && (
                        <span class="value" data-value={value}>
                          {format(value, table.columns.get(key)?.unit ?? "none")}
                        </span>
                      )}
                    </td>
                  );
                })}
                <td class="number">{table.text(numberKey, row)}</td>
                <td class={table.cell("on_chain", row) ? "code chain" : "code"}>
                  {table.text(textKey, row)}
                </td>
                <td class="remark">{props.remark?.(row)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </>
  );
}

const unselected = <Empty>Select a function or loop.</Empty>;

/** The row of the wanted line. Without that, a function or loop goes by a later line of its own. */
function rowToMark(table: Table, line: number, owner?: Code): number | undefined {
  const lineOf = (row: number): number => table.number("line", row) ?? 0;
  const isOwn = (row: number): boolean =>
    !!owner && lineOf(row) > line && table.code(row)?.name === owner.function;
  return table.rows().find((row) => lineOf(row) === line || isOwn(row));
}

export function Source({ subject }: { subject?: string }): JSX.Element {
  const { report, state } = useApp();
  const { result, code, whose } = useOwner(subject);
  const wanted = /^(.*):(\d+)$/s.exec(state.line ?? "");
  const [, file = code?.file, line = code?.line] = wanted ?? [];
  if (!code && !file) return unselected;
  if (!report.data.cell("with_source")) return <Empty>{whyNoText(result, "", false)}</Empty>;
  if (!file) {
    const remedy = code?.group === "Application" ? " Compile it with -g." : "";
    const lack = `${code?.module || "The result"} has no line information for this code.${remedy}`;
    return <Empty>{(code && whyNoCode(code)) ?? lack}</Empty>;
  }
  const all = result.table("lines");
  const table = all.where((row) => all.text("file", row) === file);
  const lineOf = (row: number): number => table.number("line", row) ?? 0;
  const focus = rowToMark(table, Number(line), wanted || code?.kind === "loop" ? undefined : code);
  const why = whyNoText(result, file, true);
  if (focus === undefined) return <Empty>{`${place(file, line ?? null)}: ${why}`}</Empty>;
  return (
    <>
      <Listing
        name="source"
        table={table}
        caption={`${whose}${baseName(file)}, summed over all calling contexts`}
        numberKey="line"
        textKey="source"
        focus={focus}
        startsPart={(row) => lineOf(row) > lineOf(row - 1) + 1}
      />
      {table.cell("source", focus) === null && <p class="footnote wrapped">{why}</p>}
    </>
  );
}

/** The loops that lie inside the subject's code, through inlined calls too. */
function loopsInside({ report }: App, subject: string | undefined): Set<string | undefined> {
  const mostInstances = 50;
  const tree = report.topDown;
  const rows = instancesOf(tree, subject).slice(0, mostInstances);
  const isLoop = (row: number): boolean => tree.code(row)?.kind === "loop";
  for (const row of rows)
    rows.push(
      ...tree.children(row).filter((child) => isLoop(child) || tree.cell("inlined", child)),
    );
  return new Set(rows.filter(isLoop).map((row) => tree.code(row)?.subject));
}

export function Assembly({ subject }: { subject?: string }): JSX.Element {
  const app = useApp();
  const { result, code, whose } = useOwner(subject);
  if (!code) return unselected;
  if (!app.report.data.cell("with_source")) return <Empty>{whyNoText(result, "", false)}</Empty>;
  const all = result.data.table("disassembly");
  const inside = loopsInside(app, subject);
  const loops = new Set<number | null>(
    result.codeList.filter((each) => inside.has(each.subject)).map((each) => each.index),
  );
  const isOwn = (table: Table, row: number): boolean =>
    table.number(code.kind === "loop" ? "loop" : "function", row) === code.index;
  const table = all.where((row) => isOwn(all, row) || loops.has(all.number("loop", row)));
  if (table.size === 0) {
    if (code.isPython) return <Empty>Python code has no machine code of its own.</Empty>;
    if (code.group === "MPI")
      return <Empty>A call of MPI is one row, without its instructions.</Empty>;
    if (all.size === 0 && !hasCounts(result))
      return <NotCollected result={result} what="instructions" />;
    return (
      <Empty>
        {whyNoCode(code) ?? "A result keeps only hot instructions, and this has none of its own."}
      </Empty>
    );
  }
  const heat = (row: number): number =>
    (table.number("time", row) ?? 0) * 1e18 + (table.number("executions", row) ?? 0);
  const hottest = table.rows().reduce((best, row) => (heat(row) > heat(best) ? row : best));
  const site = (row: number): string => place(table.text("file", row), table.number("line", row));
  const address = (row: number): number => Number(table.text("address", row));
  const longestInstruction = 15;
  return (
    <Listing
      name="assembly"
      table={table}
      caption={`${whose}${fittedCode(code, 48)}, summed over all calling contexts`}
      numberKey="address"
      textKey="text"
      focus={hottest}
      remark={(row) => (row > 0 && site(row) === site(row - 1) ? "" : shortPlaces(site(row), 24))}
      startsPart={(row) => address(row) > address(row - 1) + longestInstruction}
    />
  );
}
