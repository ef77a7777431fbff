// One stack in two folders, one for each engine. After each step both go on from one state, rewild's and tofu's by
// turns, so each engine keeps meeting what the other wrote.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { engineEnv, rewild, tofu } from "../support/tools.js";
import { differences, planForm, stateForm, withoutRandom } from "./differences.js";

export type Ran = { code: number | null; stdout: string; output: string };
type Engine = "rewild" | "tofu";
const ENGINES = ["rewild", "tofu"] as const;

const errorsIn = ({ output }: Ran) =>
  output
    .slice(Math.max(0, output.indexOf("Error:")))
    .replace(/[\s│]+/g, " ")
    .slice(0, 900);

export class Twins {
  readonly root = mkdtempSync(join(tmpdir(), "rewild-differential-"));
  /** Every difference so far. */
  readonly found: string[] = [];
  readonly env = engineEnv(this.root);
  label = "";
  #turn = 0;

  constructor() {
    for (const engine of ENGINES) mkdirSync(this.path(engine));
  }

  path(engine: Engine, name = "") {
    return join(this.root, engine, name);
  }

  read(engine: Engine, name: string) {
    return existsSync(this.path(engine, name)) ? readFileSync(this.path(engine, name), "utf8") : undefined;
  }

  write(name: string, text: string) {
    for (const engine of ENGINES) {
      mkdirSync(dirname(this.path(engine, name)), { recursive: true });
      writeFileSync(this.path(engine, name), text);
    }
  }

  remove(name: string) {
    for (const engine of ENGINES) rmSync(this.path(engine, name), { recursive: true });
  }

  run(engine: Engine, args: readonly string[], input = "", folder = engine): Ran {
    const [command, ...first] = engine === "tofu" ? [tofu] : [process.execPath, rewild];
    const options = { cwd: this.path(folder), env: this.env, input, timeout: 100_000 };
    const ran = spawnSync(command, [...first, ...args], { ...options, encoding: "utf8", maxBuffer: 2 ** 28 });
    const output = stripVTControlCharacters(ran.stdout + ran.stderr);
    if (engine === "rewild" && /^\s+at .*:\d+:\d+\)?$/m.test(output)) this.note([`rewild crashed: ${output}`]);
    return { code: ran.status, stdout: ran.stdout, output };
  }

  note(found: readonly string[]) {
    for (const one of found) this.found.push(`[${this.label}] ${one}`);
  }

  init() {
    const ran = this.run("tofu", ["init"]);
    if (ran.code !== 0) throw new Error(ran.output);
    this.#copy("tofu");
  }

  /** Runs both. Says whether both gave the exit code that is expected. */
  both(args: readonly string[], code: number, input?: string, theirs = this.run("tofu", args, input)) {
    const ours = this.run("rewild", args, input);
    if (theirs.code !== code) this.note([`tofu ${args[0]} exits with ${theirs.code}: ${errorsIn(theirs)}`]);
    if (ours.code !== theirs.code) this.note([`rewild ${args[0]} exits with ${ours.code}: ${errorsIn(ours)}`]);
    return { ours, theirs, agreed: ours.code === code && theirs.code === code };
  }

  /** Both save a plan, and the plans must be the same, as must the verdict on whether they change anything. */
  plan(flags: readonly string[]): "planned" | "cycle" | "failed" {
    const args = ["plan", "-out=saved.plan", "-detailed-exitcode", ...flags];
    const theirs = this.run("tofu", args);
    if (theirs.code === 1 && theirs.output.includes("Error: Cycle")) return "cycle";
    const { ours } = this.both(args, theirs.code === 0 ? 0 : 2, "", theirs);
    if (ours.code === 1 || theirs.code === 1) return "failed";
    const [left, right] = ENGINES.map((engine) => planForm(this.run(engine, ["show", "-json", "saved.plan"]).stdout));
    this.note(differences(left, right, "plan"));
    return "planned";
  }

  /** Where tofu finds a cycle in an edit, rewild must carry it out, so that tofu has nothing left to do. */
  apply(flags: readonly string[], code = 0, applyFlags: readonly string[] = []) {
    const planned = this.plan(flags);
    if (planned === "failed") return planned;
    const args = ["apply", ...applyFlags, "saved.plan"];
    const theirs = planned === "planned" ? this.run("tofu", args) : undefined;
    if (theirs && !theirs.output.includes("Error: Cycle")) {
      this.both(args, code, "", theirs);
      this.settle();
      return "applied";
    }
    const ours = this.run("rewild", ["apply", "-auto-approve", ...flags]);
    const rest = flags.filter((flag) => !flag.startsWith("-replace"));
    const next = ours.code === 0 ? this.run("tofu", ["plan", "-detailed-exitcode", ...rest], "", "rewild") : ours;
    if (next.code !== 0) this.note([`after a cycle in tofu: ${errorsIn(next)}`]);
    this.#copy("rewild");
    return "cycle";
  }

  /** Compares the states, and the files that resources and provisioners have put in `world`. */
  settle() {
    const [ours, theirs] = ENGINES.map((engine) => {
      const names = existsSync(this.path(engine, "world")) ? readdirSync(this.path(engine, "world")) : [];
      const world = names.map((name) => [name, withoutRandom(this.read(engine, `world/${name}`) ?? "")]);
      const workspace = this.read(engine, ".terraform/environment") ?? "default";
      const folder = workspace === "default" ? "." : `terraform.tfstate.d/${workspace}`;
      const state = stateForm(this.read(engine, `${folder}/terraform.tfstate`) || undefined);
      return { ...state, world: Object.fromEntries(world) };
    });
    // tofu forgets the result of a check that its apply did not come to; rewild keeps the plan's.
    for (const name of Object.keys(ours.checks)) {
      if ((theirs.checks[name]?.status ?? "unknown") === "unknown")
        for (const one of [ours, theirs]) delete one.checks[name];
    }
    const found = differences(ours, theirs, "state");
    this.note(found);
    this.#copy(found.length > 0 ? "tofu" : ENGINES[this.#turn++ % 2]);
  }

  close() {
    rmSync(this.root, { recursive: true, force: true });
  }

  #copy(from: Engine) {
    const to = this.path(from === "tofu" ? "rewild" : "tofu");
    rmSync(to, { recursive: true });
    cpSync(this.path(from), to, { recursive: true, verbatimSymlinks: true });
  }
}
