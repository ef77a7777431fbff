// Prints the table and keeps the score.
import { LARGEST_MIB, OVER_BARE_NODE, OVER_LONGEST_CHAIN, RATIOS, TENFOLD_COST } from "../targets.mjs";

const COLUMNS = [
  ["workload", -12],
  ["phase", -7],
  ["tofu s", 8],
  ["subject s", 9],
  ["ratio", 7],
  ["target", 6],
  ["", -4],
  ["tofu MiB", 12],
  ["subject MiB", 12],
  ["tofu CPU s", 14],
  ["subject CPU s", 14],
];
const line = (cells) =>
  cells.map((cell, i) => (COLUMNS[i][1] < 0 ? cell.padEnd(-COLUMNS[i][1]) : cell.padStart(COLUMNS[i][1]))).join("  ");

const measured = (result) => result !== undefined && !result.wrong;
const finished = (result) => measured(result) && !result.capped;
const allMib = ({ mib, providerMib }) => mib + providerMib;
const figure = (result, text) => (measured(result) ? `${result.capped ? ">" : ""}${text(result)}` : "-");
const seconds = (result) => (result?.wrong ? "WRONG" : figure(result, (r) => r.seconds.toFixed(2)));
const memory = (result) => figure(result, (r) => `${r.mib.toFixed(0)} + ${r.providerMib.toFixed(0)}`);
const cpu = (result) => figure(result, (r) => `${(r.cpu - r.providerCpu).toFixed(1)} + ${r.providerCpu.toFixed(1)}`);

export class Report {
  #verdicts = [];
  #notes = [];
  #subject = new Map();

  constructor() {
    console.log(line(COLUMNS.map(([title]) => title)));
  }

  /** `tofu` is undefined when the subject ran alone. */
  row(workload, phase, tofu, subject) {
    const { name } = workload;
    const target = RATIOS[name]?.[phase];
    const ratio = measured(tofu) && finished(subject) ? tofu.seconds / subject.seconds : undefined;
    const verdict = target === undefined ? "" : this.#judge(ratio >= target, tofu === undefined);
    const ratioText = ratio === undefined ? "-" : figure(tofu, () => ratio.toFixed(2));
    const row = line([
      name,
      phase,
      seconds(tofu),
      seconds(subject),
      ratioText,
      String(target ?? "-"),
      verdict,
      memory(tofu),
      memory(subject),
      cpu(tofu),
      cpu(subject),
    ]);
    const reasons = Object.entries({ tofu, subject })
      .filter(([, result]) => result?.wrong)
      .map(([who, { wrong }]) => `  ${who}: ${wrong}`);
    console.log(row + reasons.join(""));
    this.#subject.set(`${name} ${phase}`, subject);
    this.#otherTargets(workload, phase, tofu, subject);
  }

  startup(subject, bareNode) {
    const what = `version, as a multiple of node -e 0 (${(bareNode.seconds * 1000).toFixed(0)} ms)`;
    this.#atMost(what, finished(subject) ? subject.seconds / bareNode.seconds : undefined, OVER_BARE_NODE);
  }

  /** Prints the closing lines, and says whether every target holds. */
  close() {
    const held = this.#verdicts.filter(Boolean).length;
    console.log(["", ...this.#notes, `${held} of ${this.#verdicts.length} targets hold`].join("\n"));
    return held > 0 && held === this.#verdicts.length;
  }

  #otherTargets({ name, longestChain, tenTimes }, phase, tofu, subject) {
    const own = finished(subject) ? subject : undefined;
    const smaller = this.#subject.get(`${tenTimes} ${phase}`);
    if (longestChain) {
      this.#atMost(
        `${name} ${phase}, as a multiple of the longest chain (${longestChain} s)`,
        own && own.seconds / longestChain,
        OVER_LONGEST_CHAIN,
      );
    }
    if (smaller) {
      this.#atMost(
        `${name} ${phase}, as a multiple of ${tenTimes}`,
        own && finished(smaller) ? own.seconds / smaller.seconds : undefined,
        TENFOLD_COST,
      );
    }
    if (name === "wide-10k")
      this.#atMost(
        `${name} ${phase}, memory as a share of tofu's`,
        own && measured(tofu) ? allMib(own) / allMib(tofu) : undefined,
        1,
      );
    if (name === "wide-100k") this.#atMost(`${name} ${phase}, MiB`, own && allMib(own), LARGEST_MIB);
  }

  #atMost(what, value, most) {
    this.#notes.push(
      `${this.#judge(value <= most).padEnd(4)}  ${what}: ${value?.toFixed(2) ?? "no figure"}, at most ${most}`,
    );
  }

  /** A target that was not measured does not hold either. */
  #judge(holds, unmeasured = false) {
    this.#verdicts.push(holds);
    if (holds) return "ok";
    return unmeasured ? "?" : "MISS";
  }
}
