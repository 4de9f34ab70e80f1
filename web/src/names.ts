// Shortens names and places so that what tells them apart survives. src/render/names.hpp does the
// same for the terminal.
import type { Code, Table } from "./data/table";

const leastNameLength = 9; // which keeps as much of a name's ends as the distinctions count on

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const place = (file: string, line: number | string | null): string =>
  file && line ? `${baseName(file)}:${line}` : "";

/** Where a loop is, with the line that it was inlined at if that tells it from its twins. */
export const placeOfLoop = ({ name, via }: Code): string =>
  name.replace("loop at ", "") + (via ? ` via ${via}` : "");

let distinctions = new Map<string, string[]>();

/** Takes the words that tell similar names apart: see src/views/distinctions.hpp. */
export function setDistinctions(table: Table): void {
  distinctions = new Map(
    table.rows().map((row) => [table.text("name", row), table.list("words", row)]),
  );
}

const cutStart = (text: string, length: number): string =>
  text.length > length ? `…${text.slice(text.length - length + 1)}` : text;

const cutEnd = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, Math.max(0, length - 1))}…` : text;

function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = Math.max(4, Math.floor(length / 3));
  return cutEnd(text, length - end) + text.slice(-end);
}

const placePattern = /([^\s[(]+?)(:\d+|\+0x[\da-f]+)/g;

/** The names of files and modules give way, and their lines and offsets stay. */
export function shortPlaces(text: string, length: number): string {
  let shorter = text;
  for (let limit = 40; limit > 0 && shorter.length > length; --limit) {
    shorter = text.replace(
      placePattern,
      (_, file: string, at: string) => (at.startsWith(":") ? cutStart : cutEnd)(file, limit) + at,
    );
  }
  return shorter;
}

/** As shortPlaces(), and then without its start. */
export const fittedPlaces = (text: string, length: number): string =>
  cutStart(shortPlaces(text, length), Math.max(length, leastNameLength));

/** As shortPlaces(), and then without its middle. */
export const shortWords = (text: string, length: number): string =>
  cutMiddle(shortPlaces(text, length), Math.max(length, leastNameLength));

/** The pieces of a C++ name, each with the number of brackets around it. */
function nesting(name: string): [piece: string, depth: number][] {
  let depth = 0;
  const pieces = name.match(/operator\s*(?:<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\))|->|::|[^]/g) ?? [];
  return pieces.map((piece) => {
    if (piece === ">" || piece === ")") depth = Math.max(0, depth - 1);
    return [piece, piece === "<" || piece === "(" ? depth++ : depth];
  });
}

/**
 * A name as its scopes and the rest. Template arguments and parameters give way, the innermost
 * first, until it has at most `length` characters.
 */
export function shortName(name: string, length: number): [scope: string, base: string] {
  let pieces = nesting(name);
  const text = (part: typeof pieces): string => part.map(([piece]) => piece).join("");
  const deepest = pieces.reduce((most, [, depth]) => Math.max(most, depth), 0);
  for (let limit = Math.min(deepest, 4); limit > 0 && text(pieces).length > length; --limit) {
    pieces = pieces.flatMap((piece, at, all): typeof pieces => {
      if (piece[1] < limit) return [piece];
      return (all[at - 1]?.[1] ?? 0) < limit ? [["…", limit]] : [];
    });
  }
  const end = pieces.map(([piece, depth]) => piece === "::" && depth === 0).lastIndexOf(true) + 1;
  return [text(pieces.slice(0, end)), text(pieces.slice(end))];
}

/** As shortName(), and then without outer scopes. */
function scopedName(name: string, length: number): [scope: string, base: string] {
  const [scope, base] = shortName(name, length);
  const scopes = scope.split(/(?<=::)/);
  const room = Math.floor(length) - base.length;
  while (scopes.length > 1 && scopes.join("").length > room) scopes.shift();
  const kept = scopes.join("");
  // The start of a class's name says more than a method's name alone.
  if (kept.length > room) return [room >= 8 ? `${kept.slice(0, room - 3)}…::` : "", base];
  return [kept, base];
}

export interface FittedName {
  scope: string;
  base: string;
  /** The words that were cut from it, and that tell it from other names. */
  mark: string;
}

const countIn = (text: string, word: string): number =>
  (text.match(/[A-Za-z\d\P{ASCII}]+|[*&]/gu) ?? []).filter((each) => each === word).length;

/** Fits a function's name and its mark into `length` characters, or as few as are needed. */
export function fitName(name: string, length: number, isMarked = true): FittedName {
  const words = (isMarked && distinctions.get(name)) || [];
  const within = (room: number): FittedName => {
    const most = Math.max(leastNameLength, Math.floor(room));
    const [scope, whole] = name.startsWith("[") ? ["", name] : scopedName(name, most);
    const base = name.includes("+0x") ? shortPlaces(whole, most) : cutMiddle(whole, most);
    const text = scope + base;
    const lost = words.filter(
      (word) => text !== name && countIn(text, word) < Math.max(1, countIn(name, word)),
    );
    return { scope, base, mark: lost.length > 0 ? `‹${lost.join(" ")}›` : "" };
  };
  const plain = within(length);
  return plain.mark ? within(length - words.join(" ").length - 3) : plain;
}

/** A loop that goes by its offset is unique, and its function then needs no mark. */
export const needsMark = (code: Code): boolean =>
  code.kind !== "loop" || !code.name.includes("+0x");

export function fittedName(name: string, length: number, isMarked = true): string {
  const { scope, base, mark } = fitName(name, length, isMarked);
  return scope + base + (mark && ` ${mark}`);
}

/** A function, or a loop with its function, in about `length` characters. */
export function fittedCode(code: Code, length: number): string {
  const twin = code.twin && ` ‹${code.twin}›`;
  if (code.kind !== "loop") return fittedName(code.name, length - twin.length) + twin;
  const at = shortPlaces(placeOfLoop(code), Math.max(length / 3, length - code.function.length));
  return `${fittedName(code.function, length - at.length - twin.length - 2, needsMark(code))}, ${at}${twin}`;
}

const ruler = document.createElement("canvas").getContext("2d");

/** The width of `text` in the page's font. */
export function textWidth(text: string, fontSize: number): number {
  const font = "100px Inter, system-ui, sans-serif";
  if (ruler && ruler.font !== font) ruler.font = font;
  return ((ruler?.measureText(text).width ?? 55 * text.length) * fontSize) / 100;
}

/** The greatest length, roughly, at which the text of `shorten` fits into `width` pixels. */
export function lengthThatFits(
  shorten: (length: number) => string,
  width: number,
  fontSize: number,
): number {
  let length = Math.floor(width / (0.4 * fontSize));
  for (let tries = 0; tries < 6 && length > 1; ++tries) {
    const text = shorten(length);
    const needed = textWidth(text, fontSize);
    if (needed <= width) break;
    length = Math.min(length - 1, Math.floor((text.length * width) / needed));
  }
  return Math.max(1, length);
}

export const fitWidth = (
  shorten: (length: number) => string,
  width: number,
  fontSize: number,
): string => shorten(lengthThatFits(shorten, width, fontSize));
