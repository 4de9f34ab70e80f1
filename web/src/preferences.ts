// How the user likes any report to look. The browser stores this, so neither a link nor Back
// changes it.

/** A key that is absent has its default. */
export type Preferences = Partial<
  Record<"theme" | "time" | "counts" | "surveyColumns" | "profileColumns", string>
>;

const storageKey = "eaves";

// Where the user has blocked storage, any use of it throws. Preferences then last until a reload.
export function loadPreferences(): Preferences {
  try {
    return Object.fromEntries(new URLSearchParams(localStorage.getItem(storageKey) ?? ""));
  } catch {
    return {};
  }
}

export function savePreferences(preferences: Preferences): void {
  const given = Object.entries(preferences).filter(([, value]) => value);
  try {
    localStorage.setItem(storageKey, new URLSearchParams(given).toString());
  } catch {
    return;
  }
}
