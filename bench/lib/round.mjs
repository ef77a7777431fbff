// One engine takes one workload through apply, plan and destroy, and each result is checked.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { bin } from "../../test/trials/lib/tools.mjs";
import { SetupError, Trial, killGroup, succeeded } from "../../test/trials/lib/trial.mjs";
import { meter } from "./meter.mjs";

const BUILD_SECONDS = 900;

const PHASES = {
  apply: { args: ["apply", "-auto-approve"], leaves: (workload) => workload.size },
  plan: { args: ["plan", "-detailed-exitcode"], leaves: (workload) => workload.size },
  edit: { args: ["plan"], ownFlags: ["-minimal-refresh"], leaves: (workload) => workload.size },
  destroy: { args: ["destroy", "-auto-approve"], leaves: () => 0 },
};

/** The stack in use, so that an interrupt can take it down: its programs are in process groups of their own. */
let current;

export async function abandon() {
  if (current?.child?.exitCode === null) killGroup(current.child);
  await current?.close();
}

/**
 * Returns `{ [phase]: result }`. A result is `{ seconds, cpu, providerCpu, mib, providerMib }`, with `capped` set
 * when the time limit ended the run, or `{ wrong }` with the reason why the run does not count.
 */
export async function round(workload, engine, { phases, limit, keep }) {
  const results = {};
  let stack;
  try {
    for (const phase of Object.keys(PHASES).filter((name) => phases.includes(name))) {
      stack ??= await openStack(workload, engine, { built: phase !== "apply", keep });
      const result = (results[phase] = await timePhase(stack, phase, engine, limit));
      if (result.wrong || (result.capped && phase !== "plan")) {
        await stack.close();
        stack = undefined;
      } else if (result.capped) {
        stack.t.remove(".terraform.tfstate.lock.info");
      }
    }
  } finally {
    await stack?.close();
  }
  return results;
}

async function openStack(workload, engine, { built, keep }) {
  const subject = workload.commandOf?.(engine).program ?? engine.command;
  const t = new Trial(workload.dir, { subject, builder: [bin("tofu")] });
  const stack = (current = {
    t,
    workload,
    started: (child) => (stack.child = child),
    async close() {
      await t.close({ keep });
      if (keep) console.error(`kept ${t.root}`);
    },
  });
  const tofu = (args) => t.builder(args, { timeout: BUILD_SECONDS, started: stack.started });
  try {
    stack.world = await workload.prepare(t);
    await tofu(["init"]);
    if (built) await (stack.world.build?.() ?? tofu(["apply", "-auto-approve"]));
    return stack;
  } catch (error) {
    await stack.close();
    throw error;
  }
}

async function timePhase(stack, phase, engine, limit) {
  const { t, workload, world } = stack;
  const { args, ownFlags = [], leaves, isLoop } = { ...PHASES[phase], ...workload.commandOf?.(engine) };
  const undoEdit = phase === "edit" ? world.edit() : undefined;
  let stop;
  const run = await t.subject([...args, ...(engine.stock ? [] : ownFlags), ...engine.flags], {
    timeout: limit,
    started: (child) => (stop = meter(stack.started(child).pid)),
  });
  // Under a shell, the meter cannot tell an engine from a provider.
  const cost = { seconds: run.seconds, ...stop(), ...(isLoop && { providerCpu: 0 }) };
  undoEdit?.();
  if (run.timedOut) return { ...cost, capped: true };
  try {
    assert.ok(phase !== "plan" || run.code !== 2, "the plan has changes");
    succeeded(run);
    if (undoEdit) assert.match(run.stdout, /\b1 to change/, "the plan does not hold just the edit");
    const held = world.held?.() ?? t.objects().length;
    assert.ok(held === leaves(workload), `state holds ${held} objects, not ${leaves(workload)}`);
    await world.check({ phase, alive: held > 0, seconds: run.seconds });
    if (phase === "plan" && !engine.stock) await assertRefreshes(stack, limit);
    return cost;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    return { wrong: error.message.split("\n")[0] };
  }
}

/** A plan that does not read the world is quick and worthless, so a second, untimed plan must notice a change. */
async function assertRefreshes({ t, world, started }, limit) {
  const state = readFileSync(t.path("terraform.tfstate"));
  const undo = await world.drift();
  const { code } = await t.subject(PHASES.plan.args, { timeout: limit, started });
  assert.ok(code === 2, "the plan missed a change made out of band");
  assert.ok(state.equals(readFileSync(t.path("terraform.tfstate"))), "the plan changed the state file");
  await undo();
}
