import type { JSX } from "preact";

import type { Result } from "../data/report";
import { whyNoText } from "../reasons";
import { useApp } from "../state";

const reach = 2;

/** Shows a source line, which is marked, with the stored lines around it. */
export function Excerpt(props: { result: Result; file: string; line: number }): JSX.Element {
  const { result, file, line } = props;
  const withSource = useApp().report.data.cell("with_source") === true;
  if (!file) return <p class="note">This code has no line information.</p>;
  const all = result.table("lines");
  const near = all.where(
    (at) =>
      all.text("file", at) === file &&
      Math.abs((all.number("line", at) ?? 0) - line) <= reach &&
      all.cell("source", at) !== null,
  );
  if (near.size === 0) return <p class="note">{whyNoText(result, file, withSource)}</p>;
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
