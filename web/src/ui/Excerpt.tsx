import type { JSX } from "preact";

import type { Result } from "../data/report";

const reach = 2;

/** Shows a source line, which is marked, with the stored lines around it. */
export function Excerpt(props: { result: Result; file: string; line: number }): JSX.Element {
  const { result, file, line } = props;
  const all = result.table("lines");
  const near = all.where(
    (at) =>
      all.text("file", at) === file &&
      Math.abs((all.number("line", at) ?? 0) - line) <= reach &&
      all.cell("source", at) !== null,
  );
  return (
    <>
      {near.rows().map((at) => (
        <pre key={at} aria-current={near.number("line", at) === line || undefined}>
          <span class="number">{near.text("line", at)}</span>
          {near.text("source", at)}
        </pre>
      ))}
    </>
  );
}
