// Source lines and machine instructions, each with what it did.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Result } from "../data/report";
import { letterOf } from "../data/sheet";
import type { Code, Table } from "../data/table";
import { baseName, format, place } from "../format";
import { useApp } from "../state";
import { Empty } from "../ui/controls";

/** Picks a side that has the subject, preferring the one that the operation describes. */
function useOwner(subject?: string): { result: Result; code?: Code; whose: string } {
  const app = useApp();
  const codes = app.report.codesOf(subject);
  const side = codes[app.side] || !codes[1 - app.side] ? app.side : 1 - app.side;
  const whose = app.report.isComparison ? `${letterOf(side)}: ` : "";
  return { result: app.report.results[side] ?? app.result, code: codes[side], whose };
}

interface ListingProps {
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
  const { units } = useApp();
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = frame.current?.querySelector<HTMLElement>("[aria-current]");
    frame.current?.scrollTo(0, (row?.offsetTop ?? 0) - frame.current.clientHeight / 3);
  }, [caption, focus]);
  const figures = [...table.columns].filter(([, column]) => column.title);
  const peaks = figures.map(([key]) =>
    table.rows().reduce((most, row) => Math.max(most, table.number(key, row) ?? 0), 0),
  );
  return (
    <>
      <p class="listing-caption" title={caption}>
        {caption}
        {table.rows().some((row) => table.cell("on_chain", row)) && (
          <span class="chain">critical chain</span>
        )}
      </p>
      <div class="listing" ref={frame} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {figures.map(([key, column]) => (
                <th key={key}>{column.title}</th>
              ))}
              <td colSpan={3} />
            </tr>
          </thead>
          <tbody>
            {table.rows().map((row) => (
              <tr
                key={row}
                aria-current={row === focus || undefined}
                class={row > 0 && props.startsPart(row) ? "gap" : ""}
              >
                {figures.map(([key], index) => {
                  const value = table.number(key, row);
                  return (
                    <td key={key} class="barred" data-key={key}>
                      {!!value && (
                        <i
                          class="fill"
                          style={{ "--share": String(value / (peaks[index] ?? 1)) }}
                        />
                      )}
                      {!!value && (
                        <span class="value" data-value={value}>
                          {format(value, table.columns.get(key)?.unit ?? "none", units)}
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
      </div>
    </>
  );
}

const leftOut = <Empty>This page was made with --no-source.</Empty>;

export function Source({ subject }: { subject?: string }): JSX.Element {
  const { report, state } = useApp();
  const { result, code, whose } = useOwner(subject);
  const [, file = code?.file, line = code?.line] = /^(.*):(\d+)$/s.exec(state.line ?? "") ?? [];
  if (!code && !file) return <Empty>Select a function or loop.</Empty>;
  if (!report.data.cell("with_source")) return leftOut;
  if (!file) return <Empty>This code has no line information. Compile it with -g.</Empty>;
  const all = result.table("lines");
  const table = all.where((row) => all.text("file", row) === file);
  const lineOf = (row: number): number => table.number("line", row) ?? 0;
  const focus = table
    .rows()
    .find((row) => lineOf(row) >= Number(line) && lineOf(row) < Number(line) + 30);
  if (focus === undefined) {
    return (
      <Empty>
        The result has no source for {place(file, line ?? null)}: the code is cold, or the file
        could not be read.
      </Empty>
    );
  }
  return (
    <Listing
      table={table}
      caption={`${whose}${baseName(file)}, summed over all calling contexts`}
      numberKey="line"
      textKey="source"
      focus={focus}
      startsPart={(row) => lineOf(row) > lineOf(row - 1) + 1}
    />
  );
}

export function Assembly({ subject }: { subject?: string }): JSX.Element {
  const { report } = useApp();
  const { result, code, whose } = useOwner(subject);
  if (!code) return <Empty>Select a function or loop.</Empty>;
  if (!report.data.cell("with_source")) return leftOut;
  const all = result.data.table("disassembly");
  const table = all.where(
    (row) => all.number(code.kind === "loop" ? "loop" : "function", row) === code.index,
  );
  if (table.size === 0)
    return <Empty>Only hot code is disassembled, and this has none of its own.</Empty>;
  const site = (row: number): string => place(table.text("file", row), table.number("line", row));
  const address = (row: number): number => Number(table.text("address", row));
  const longestInstruction = 15;
  return (
    <Listing
      table={table}
      caption={`${whose}Its own code in ${code.module}, summed over all calling contexts`}
      numberKey="address"
      textKey="text"
      remark={(row) => (row > 0 && site(row) === site(row - 1) ? "" : site(row))}
      startsPart={(row) => address(row) > address(row - 1) + longestInstruction}
    />
  );
}
