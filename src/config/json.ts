// Reads fields out of JSON whose shape is not to be trusted. A field of the wrong type counts as absent.

export function isRecord(data: unknown): data is Readonly<Record<string, unknown>> {
  return typeof data === "object" && data !== null && !Array.isArray(data);
}

/** Follows keys into parsed JSON. */
export function fieldOf(data: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), data);
}

export function textField(data: unknown, ...keys: string[]): string | undefined {
  const field = fieldOf(data, ...keys);
  return typeof field === "string" ? field : undefined;
}

export function listField(data: unknown, ...keys: string[]): readonly unknown[] {
  const field = fieldOf(data, ...keys);
  return Array.isArray(field) ? field : [];
}

export function textsField(data: unknown, ...keys: string[]): string[] {
  return listField(data, ...keys).filter((item) => typeof item === "string");
}

export function entriesField(data: unknown, ...keys: string[]): [string, unknown][] {
  const field = fieldOf(data, ...keys);
  return isRecord(field) ? Object.entries(field) : [];
}

export function textMapField(data: unknown, ...keys: string[]): Record<string, string> | undefined {
  const texts = entriesField(data, ...keys).flatMap(([key, value]) =>
    typeof value === "string" ? [[key, value] as const] : [],
  );
  return isRecord(fieldOf(data, ...keys)) ? Object.fromEntries(texts) : undefined;
}

/** Undefined for text that is not JSON. The parser's own message is dropped, since it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
}
