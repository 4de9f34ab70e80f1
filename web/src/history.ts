// Keeps what the page shows in the URL's fragment, and in the browser's history.

/** A key that is absent has its default. One that belongs to a tab starts with "TAB.". */
export type Fields = Record<string, string | undefined>;

// Browsers refuse more than about 200 changes of the URL in ten seconds. So a burst of changes is
// written at once, and further ones at an interval.
const writeIntervalMs = 120;
const longestBurst = 60;

const selection = ["selected", "context", "line", "followed"];
const grouping = ["closed", "processes"].flatMap((key) => [key, `${key}A`, `${key}B`]);
const sharedKeysOfTabs: Record<string, string[]> = {
  roofline: selection,
  survey: [...selection, "pane", "tree"],
  access: selection,
  dependencies: selection,
  profile: [...selection, ...grouping, "profile"],
};

const isShownIn = (tab: string, key: string): boolean =>
  ["tab", "op", ...(sharedKeysOfTabs[tab] ?? [])].includes(key) || key.startsWith(`${tab}.`);

export class PageHistory {
  fields: Fields;
  private writtenUntilMs = -Infinity;
  private timer?: number;

  /** `start` is what a URL without a fragment shows. */
  constructor(private readonly start: Fields) {
    this.fields = this.read();
  }

  /** Changes the current entry of the history. */
  amend(change: Fields): void {
    this.fields = { ...this.fields, ...change };
    if (this.timer !== undefined) return;
    const now = performance.now();
    this.writtenUntilMs =
      Math.max(this.writtenUntilMs, now - longestBurst * writeIntervalMs) + writeIntervalMs;
    if (this.writtenUntilMs <= now) this.write();
    else this.timer = setTimeout(() => this.write(), this.writtenUntilMs - now);
  }

  /** Makes a change that Back undoes. */
  push(change: Fields): void {
    if (Object.entries(change).every(([key, value]) => this.fields[key] === value)) return;
    if (this.timer !== undefined || history.state === null) this.write();
    this.fields = { ...this.fields, ...change };
    history.pushState(true, "", this.fragment());
  }

  /** After Back or Forward, restores the entry's tab. The other tabs stay as they were left. */
  follow(): void {
    const entry = this.read();
    const tab = entry.tab ?? "";
    const wasTyped = history.state === null;
    const part = (fields: Fields, isShown: boolean): [string, string | undefined][] =>
      Object.entries(fields).filter(([key]) => isShownIn(tab, key) === isShown);
    this.fields = wasTyped
      ? entry
      : Object.fromEntries([...part(entry, true), ...part(this.fields, false)]);
    this.write();
  }

  private read(): Fields {
    const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    return { tab: "summary", ...(location.hash.length > 1 ? given : this.start) };
  }

  private fragment(): string {
    const given = Object.entries(this.fields).filter((entry): entry is [string, string] =>
      Boolean(entry[1]),
    );
    return `#${new URLSearchParams(given).toString()}`;
  }

  private write(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    history.replaceState(true, "", this.fragment());
  }
}
