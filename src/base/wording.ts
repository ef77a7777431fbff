// Pieces of messages.
const MOST_LISTED = 10;

/** One name on each line, indented, up to a limit. */
export function listSome(names: readonly string[]): string {
  const more = names.length > MOST_LISTED ? [`and ${names.length - MOST_LISTED} more`] : [];
  return [...names.slice(0, MOST_LISTED), ...more].map((name) => `  ${name}`).join("\n");
}

/** Quoted where needed, so that a suggested command can be pasted. */
export function quoteWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
