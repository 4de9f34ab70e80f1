// Says why a part of the page is empty.
import type { JSX } from "preact";

import type { Result } from "./data/report";
import type { Code } from "./data/table";
import { baseName } from "./names";
import { Empty } from "./ui/controls";

export const hasCounts = ({ summary }: Result): boolean => summary.number("flop") !== null;
export const hasTimes = ({ summary }: Result): boolean => summary.number("time") !== null;
export const isJob = ({ summary }: Result): boolean =>
  (summary.number("world_size") ?? 1) > 1 || summary.number("mpi_calls") !== null;

/** The run did not collect `what`, and a plain one would. */
export function NotCollected({ result, what }: { result: Result; what: string }): JSX.Element {
  const launcher = isJob(result) ? `mpirun -n ${result.summary.text("world_size")} ` : "";
  return (
    <Empty command={`${launcher}eaves run -- ${result.data.text("command")}`}>
      This result has no {what}. To collect them:
    </Empty>
  );
}

/** Of a row that stands for something other than the program's code, says so. */
export function whyNoCode(code: Code): string | undefined {
  if (code.kind === "loop") return undefined;
  return {
    overhead: `${code.name} is the time that Eaves itself took, and no code of the program.`,
    region: `${code.name} is a region that the program marked, and has no code of its own.`,
    "stand-in": `${code.name} stands for work that has no function of its own.`,
    waiting: `${code.name} stands for all the functions of the runtime that spin.`,
  }[code.functionKind];
}

/** Why the page lacks the text of a line of `file`. The states are those of profile::File. */
export function whyNoText(result: Result, file: string, withSource: boolean): string {
  if (!withSource) return "This page was made with --no-source.";
  const files = result.data.table("files");
  const row = files.rows().find((each) => files.text("file", each) === file);
  const state = row === undefined ? "" : files.text("text", row);
  const name = baseName(file);
  if (state === "missing") return `${file} was not found when the result was made.`;
  if (state === "changed") return `${name} has changed since the program was built.`;
  if (state) return `A result keeps only the source of hot code, and this part of ${name} is not.`;
  return `The result has no text of ${name}. It keeps that of hot code, if the file can be read.`;
}
