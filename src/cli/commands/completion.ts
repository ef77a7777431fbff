import type { Command } from "../command.js";
import { UsageError } from "../flags.js";
import { COMMANDS } from "../table.js";

/** What may follow each run of command words: the first has none, and is for the commands themselves. */
async function candidates(): Promise<Map<string, Set<string>>> {
  const after = new Map([["", new Set(["-chdir=", "-help"])]]);
  const add = (context: string, word: string): unknown =>
    after.set(context, (after.get(context) ?? new Set()).add(word));
  for (const row of COMMANDS) {
    const [first = "", second] = row.name.split(" ");
    add("", first);
    if (second) add(first, second);
    for (const { name, placeholder } of (await row.load()).flags) add(row.name, `-${name}${placeholder ? "=" : ""}`);
    add(row.name, "-no-color");
    add(row.name, "-help");
  }
  return after;
}

/** Longer contexts come first, since the first pattern that matches wins. */
type Cases = readonly (readonly [pattern: string, words: string])[];

const shellCases = (cases: Cases): string =>
  cases.map(([pattern, words]) => `    ${pattern}) offers='${words}' ;;`).join("\n");

const bash = (cases: Cases): string => `_rewild() {
  local typed context='' offers='' word current=\${COMP_WORDS[COMP_CWORD]}
  read -ra typed <<< "\${COMP_LINE:0:COMP_POINT-\${#current}}"
  for word in "\${typed[@]:1}"; do [[ $word == -* ]] || context+="$word "; done
  case $context in
${shellCases(cases)}
  esac
  [[ $current == -* || $offers != -* ]] || return
  COMPREPLY=($(compgen -W "$offers" -- "$current"))
  if [[ \${COMPREPLY[0]} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _rewild rewild
`;

const zsh = (cases: Cases): string => `#compdef rewild
_rewild() {
  local typed='' offers='' word
  for word in "\${(@)words[2,CURRENT-1]}"; do [[ $word == -* ]] || typed+="$word "; done
  case $typed in
${shellCases(cases)}
  esac
  if compset -P '-*=' || [[ $PREFIX != -* && $offers == -* ]]; then _files; return; fi
  compadd -S '' -- \${(M)\${=offers}:#*=}
  compadd -- \${\${=offers}:#*=}
}
compdef _rewild rewild
`;

const fish = (cases: Cases): string => `function __rewild_offers
  set -l context (string join '' -- (commandline -opc)[2..-1]' ' '' | string replace -ra '(^| )-\\S*' '' | string trim -l)
  switch "$context"
${cases.map(([pattern, words]) => `    case ${pattern.replace("'*", "*'")}\n      printf '%s\\n' ${words}`).join("\n")}
  end
end
complete -c rewild -a '(__rewild_offers)'
`;

const SCRIPTS = new Map([
  ["bash", bash],
  ["zsh", zsh],
  ["fish", fish],
]);

export const completion: Command = {
  operands: "SHELL",
  description: "SHELL is bash, zsh or fish. Load the script from the shell's start-up file.",
  flags: [],
  examples: ["completion bash >> ~/.bashrc", "completion zsh >> ~/.zshrc", "completion fish | source"],
  async run({ operands: [shell = ""], terminal }) {
    const script = SCRIPTS.get(shell);
    const near = { word: shell, names: [...SCRIPTS.keys()] };
    if (!script) throw new UsageError("Unknown shell", "There are scripts for bash, zsh and fish.", near);
    const isFlag = (word: string): number => Number(word.startsWith("-"));
    const cases = [...(await candidates())]
      .sort(([a], [b]) => b.length - a.length)
      .map(([context, words]) => {
        const flagsLast = [...words].sort((a, b) => isFlag(a) - isFlag(b));
        return [context ? `'${context} '*` : "''", flagsLast.join(" ")] as const;
      });
    terminal.print(script(cases));
    return 0;
  },
};
