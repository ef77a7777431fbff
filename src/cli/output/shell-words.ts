const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(\s+)/gsy;

/** Splits as a shell would, with no expansion. Undefined when a quote is left open. */
export function splitWords(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let read = 0;
  for (const [piece, single, double, escaped, plain, space] of `${text} `.matchAll(PIECE)) {
    read += piece.length;
    if (space === undefined)
      word = (word ?? "") + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return read > text.length && word === undefined ? words : undefined;
}

/** The environment variables whose words are added to a command's own. */
export function extraVariables(command: string): string[] {
  return [`TF_CLI_ARGS_${command.replace(/[ -]/g, "_")}`, "TF_CLI_ARGS"];
}
