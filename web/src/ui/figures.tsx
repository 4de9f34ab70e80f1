// Figures and shares, drawn alike in every tab.
import type { JSX } from "preact";

import type { Figure, Sheet } from "../data/sheet";
import { groupBy, type Table, total } from "../data/table";
import { formatExactly, formatFigure, shareOf } from "../format";

export function Value({ figure }: { figure: Figure }): JSX.Element {
  const isBlank = typeof figure.value !== "number" || (figure.value === 0 && !figure.mark);
  return (
    <span class={`value ${figure.mark ?? ""} ${isBlank ? "faint" : ""}`} data-value={figure.value}>
      {formatFigure(figure)}
    </span>
  );
}

/** Every digit of each side, for a tooltip. */
export function exactText(sheet: Sheet, key: string, row: number): string {
  const texts = sheet.onSides(row, (table, own) => {
    const value = table.number(key, own);
    const unit = table.columns.get(key)?.unit ?? "none";
    return value === null ? "" : formatExactly(value, unit);
  });
  const [a, b] = texts.map((text) => text ?? "missing");
  return b === undefined ? (a ?? "") : `A: ${a ?? ""}\nB: ${b}`;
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
