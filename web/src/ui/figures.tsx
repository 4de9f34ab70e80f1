// Figures, names and shares, drawn alike in every tab.
import type { JSX } from "preact";

import { type Figure, jointName, type Sheet } from "../data/sheet";
import { type Code, groupBy, type Table, total } from "../data/table";
import {
  counted,
  fittedName,
  format,
  formatFigure,
  loopName,
  place,
  scopedName,
  shareOf,
} from "../format";
import { useApp } from "../state";
import { Icon } from "./controls";

export function Value({ figure }: { figure: Figure }): JSX.Element {
  const { units } = useApp();
  const isBlank = typeof figure.value !== "number" || (figure.value === 0 && !figure.mark);
  return (
    <span class={`value ${figure.mark ?? ""} ${isBlank ? "faint" : ""}`} data-value={figure.value}>
      {formatFigure(figure, units)}
    </span>
  );
}

/** Every digit of each side, for a tooltip. */
export function exactText(sheet: Sheet, key: string, row: number): string {
  const texts = sheet.onSides(row, (table, own) => {
    const value = table.number(key, own);
    const unit = table.columns.get(key)?.unit ?? "none";
    return value === null ? "" : format(value, unit, { time: "auto", counts: "exact" });
  });
  const [a, b] = texts.map((text) => text ?? "missing");
  return b === undefined ? (a ?? "") : `A: ${a ?? ""}\nB: ${b}`;
}

/** What goes beside a function's name, or after "loop at". */
function detailOf(sheet: Sheet, row: number, code: Code): string {
  const site = sheet.isTree
    ? place(sheet.text("call_file", row), sheet.text("call_line", row))
    : "";
  if (site) return `${sheet.cell("inlined", row) ? "inlined at" : "from"} ${site}`;
  return code.functionKind !== "named" || code.kind === "loop" ? "" : code.module;
}

/**
 * How a row is introduced, in about `length` characters. Outside a tree, a loop goes by its
 * function, which says more.
 */
export function CodeLabel(props: { sheet: Sheet; row: number; length: number }): JSX.Element {
  const { sheet, row, length } = props;
  const code = sheet.code(row);
  if (!code) {
    const folded = Number(sheet.cell("folded", row));
    return <span class="label faint">{counted(folded, "more context")}, all negligible</span>;
  }
  const isContext = sheet.isTree && sheet.sides[0]?.columns.has("call_line");
  const sides = sheet.onSides(row, (table, own) => table.code(own));
  const name = jointName(sides.map((side) => side?.name));
  const brief = (side: Code): string => {
    if (side.kind !== "loop") return fittedName(side.name, length - "B unmapped; ".length);
    const at = loopName(side);
    return isContext ? at : at.replace("loop at ", "") + (side.via ? ` via ${side.via}` : "");
  };
  const joint = jointName(sides.map((side) => side && brief(side)));

  const byFunction = code.kind === "loop" && !isContext;
  const isPlain = code.kind !== "loop" && name === code.name;
  const detail = byFunction ? joint : detailOf(sheet, row, code);
  const [scope, base] = byFunction
    ? scopedName(code.function, Math.max(length - 10, length * 0.6))
    : isPlain
      ? scopedName(name, length)
      : ["", joint];
  const hasRoom = byFunction || length - scope.length - base.length > Math.min(detail.length, 14);
  return (
    <span
      class={`label ${code.kind}`}
      title={[name, byFunction ? `in ${code.function}` : detail].join("\n")}
      data-name={name}
    >
      <Icon name={code.kind} />
      <span class="base">
        <span class="scope">{scope}</span>
        {base}
      </span>
      {hasRoom && <span class="detail">{detail}</span>}
    </span>
  );
}

/** Sets what stands between backquotes as code. */
export const withCode = (text: string): (string | JSX.Element)[] =>
  text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

export interface Part {
  name: string;
  value: number;
  colour: string;
}

export function StackedBar({ parts }: { parts: Part[] }): JSX.Element {
  const whole = total(parts, (part) => part.value);
  const title = parts.map((part) => `${shareOf(part.value, whole)} ${part.name}`).join("\n");
  return (
    <span class="stack" role="img" aria-label={title} title={title}>
      {parts.map(
        ({ name, value, colour }) =>
          value > 0 && <i key={name} style={{ flex: value / whole, background: colour }} />,
      )}
    </span>
  );
}

export function Key({ colour, children }: { colour: string; children: string }): JSX.Element {
  return (
    <span class="key">
      <i style={{ background: colour }} />
      {children}
    </span>
  );
}

export const seriesColour = (index: number): string => `var(--series-${Math.min(index, 7)})`;

// So that a kind of FLOP has one colour in every bar.
const seriesOfParts: Record<string, number> = {
  DP: 0,
  SP: 1,
  scalar: 1,
  "128-bit": 4,
  "256-bit": 0,
  "512-bit": 2,
  FMA: 0,
  add: 4,
  multiply: 2,
  divide: 1,
  sqrt: 5,
};

/** FLOPs by precision, width and class. */
export function Splits({ table }: { table: Table }): JSX.Element {
  const splits = groupBy(table.rows(), (row) => table.text("split", row));
  return (
    <dl class="splits">
      {[...splits].map(([split, rows]) => {
        const parts = rows
          .map((row) => ({ name: table.text("name", row), value: table.number("flop", row) ?? 0 }))
          .map((part) => ({ ...part, colour: seriesColour(seriesOfParts[part.name] ?? 3) }))
          .sort((x, y) => y.value - x.value);
        const whole = total(parts, (part) => part.value);
        return (
          <div key={split}>
            <dt>{split}</dt>
            <dd>
              <StackedBar parts={parts} />
              {parts
                .filter(({ value }) => value >= whole / 1000)
                .map(({ name, value, colour }) => (
                  <Key key={name} colour={colour}>{`${name} ${shareOf(value, whole)}`}</Key>
                ))}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
