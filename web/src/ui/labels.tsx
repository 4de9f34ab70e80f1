// Names the rows of grids, in the pixels that there are.
import type { JSX } from "preact";

import { jointName, type Sheet } from "../data/sheet";
import type { Code } from "../data/table";
import { counted } from "../format";
import {
  fitName,
  fittedName,
  fitWidth,
  lengthThatFits,
  needsMark,
  place,
  placeOfLoop,
  shortPlaces,
  shortWords,
  textWidth,
} from "../names";
import { Icon } from "./controls";

// These are also in style/tables.css.
export const cellFontSize = 12.5;
export const labelMargin = 6;
const detailFontSize = 11.5;
const iconWidth = 19;
const gapWidth = 8;

/** "a.c:15; a.c:21" becomes "a.c:15; 21". */
const jointPlace = (places: (string | undefined)[]): string =>
  jointName(places).replace(/^(\S+:)(.*; )\1/, "$1$2");

interface Parts {
  /** The name of a function, on each side that has the row. A loop in a tree has none. */
  names?: (string | undefined)[];
  /** A place, whose line or offset always stays. */
  at: string;
  /** This is shown where there is room for all of it. */
  aside?: string;
}

function partsOf(sheet: Sheet, row: number, code: Code): Parts {
  const sides = sheet.onSides(row, (table, own) => table.code(own));
  if (code.kind === "loop") {
    if (sheet.isCallTree) {
      return {
        at: `loop at ${jointPlace(sides.map((side) => side?.name.replace("loop at ", "")))}`,
      };
    }
    return {
      names: [code.function],
      at: jointPlace(sides.map((side) => side && placeOfLoop(side))),
    };
  }
  const names = sides.map((side) => side?.name);
  const site = place(sheet.text("call_file", row), sheet.text("call_line", row));
  const home = code.isPython ? place(code.file, code.line) : code.module;
  if (!site) return { names, at: "", aside: code.functionKind === "named" ? home : "" };
  const call = `${sheet.cell("inlined", row) ? "inlined at" : "from"} ${site}`;
  return sheet.rowsOf(code.subject).length > 1
    ? { names, at: call }
    : { names, at: "", aside: call };
}

/** How a row is introduced. Outside a tree, a loop goes by its function, which says more. */
export function CodeLabel(props: { sheet: Sheet; row: number; width: number }): JSX.Element {
  const { sheet, row } = props;
  const code = sheet.code(row);
  if (!code) {
    const folded = Number(sheet.cell("folded", row));
    return <span class="label faint">{counted(folded, "more context")}, all negligible</span>;
  }
  const { names, at, aside } = partsOf(sheet, row, code);
  const detailWidth = (text: string): number =>
    text ? gapWidth + textWidth(text, detailFontSize) : 0;
  const twin = code.twin && `‹${code.twin}›`;
  const room = props.width - iconWidth - detailWidth(twin);

  const distinct = new Set(names).size;
  const nameOf = (length: number): string =>
    names
      ? jointName(names.map((name) => name && fittedName(name, length / distinct, needsMark(code))))
      : shortPlaces(at, length);
  const leastAt = names
    ? Math.max(detailWidth(shortPlaces(at, 0)), Math.min(detailWidth(at), room / 4))
    : 0;
  const length = lengthThatFits(nameOf, room - leastAt, cellFontSize);
  const { scope, base, mark } =
    distinct === 1
      ? fitName(names?.[0] ?? "", length, needsMark(code))
      : { scope: "", base: nameOf(length), mark: "" };

  const rest = room - textWidth(nameOf(length), cellFontSize);
  const detail =
    names && at
      ? fitWidth((most) => shortPlaces(at, most), rest - gapWidth, detailFontSize)
      : aside && detailWidth(aside) <= rest && aside;
  const isSaid = (part: string): boolean =>
    !!detail && !sheet.text("call_file", row) && !at && detail.includes(part.split(" ")[0] ?? "");
  const news = code.twin
    .split(", ")
    .filter((part) => !isSaid(part))
    .join(", ");
  const name = jointName(sheet.onSides(row, (table, own) => table.code(own)?.name));
  const more = code.kind === "loop" ? `in ${code.function}` : at || aside;
  return (
    <span class={`label ${code.kind}`} title={`${name}\n${more ?? ""}`} data-name={name}>
      <Icon name={code.kind} />
      <span class="base">
        <span class="scope">{scope}</span>
        {base}
      </span>
      {mark && <span class="mark"> {mark}</span>}
      {detail && <span class="detail">{detail}</span>}
      {news && <span class="detail">‹{news}›</span>}
    </span>
  );
}

/** Text that may hold places, such as the name of a heap block, in a cell of `width` pixels. */
export function Words({ text, width }: { text: string; width: number }): JSX.Element {
  return (
    <span class="words" title={text} data-value={text}>
      {fitWidth((length) => shortWords(text, length), width, cellFontSize)}
    </span>
  );
}
