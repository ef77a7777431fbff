import { objectKey } from "../../addresses/instance.js";
import type { RunEvent } from "../../apply/events.js";
import type { Activity } from "../../clients/events.js";
import type { Step, StepKind } from "../../order/graph.js";
import { shownIdOf } from "../../plan/secret-copies.js";
import { installMessage } from "../install.js";
import { actionMessage } from "../plan/actions.js";
import { duration, inStack, oneLine, printable, withoutColors } from "../text.js";
import { describeFailure, type ActiveStep, type Progress } from "./progress.js";
import { nameBlocker, removes } from "./survivors.js";

export const STEP_WORDS: Readonly<Record<StepKind, Readonly<{ doing: string; noun: string }>>> = {
  create: { doing: "Creating", noun: "Creation" },
  update: { doing: "Modifying", noun: "Modifications" },
  delete: { doing: "Destroying", noun: "Destruction" },
  forget: { doing: "Removing from state", noun: "Removal from state" },
  read: { doing: "Reading", noun: "Read" },
};

const ACTIVITY_WORDS: Readonly<Record<Activity, Readonly<{ doing: string; noun: string }>>> = {
  refresh: { doing: "Refreshing state", noun: "Refresh" },
  read: { doing: "Reading", noun: "Read" },
  import: { doing: "Preparing import", noun: "Import preparation" },
  open: { doing: "Opening", noun: "Open" },
  renew: { doing: "Renewing", noun: "Renew" },
  close: { doing: "Closing", noun: "Close" },
};

/** The id of the object that a step works on, unless that is secret or the object is yet to be made. */
export function priorId({ kind, change }: Step): string | undefined {
  return kind === "create" ? undefined : shownIdOf(change);
}

const idSuffix = (id: string | undefined): string => (id ? ` [id=${oneLine(id)}]` : "");

/** One line of words for an event, where there is anything to say. */
export function eventMessage(event: RunEvent): string | undefined {
  const about = (step: Step, text: string): string => `${printable(step.change.key)}: ${text}`;
  switch (event.type) {
    case "activity-start":
    case "activity-done": {
      const { doing, noun } = ACTIVITY_WORDS[event.activity];
      const text =
        event.type === "activity-start" ? `${doing}...` : `${noun} complete after ${duration(event.elapsedMs)}`;
      return `${printable(objectKey(event.address, event.deposed))}: ${text}${idSuffix(event.id)}`;
    }
    case "provider-log":
      return undefined;
    case "notice":
      return printable(event.message);
    case "step-start":
      return about(event.step, `${STEP_WORDS[event.step.kind].doing}...${idSuffix(priorId(event.step))}`);
    case "step-done": {
      const { step, gone, elapsedMs, id } = event;
      if (gone) return about(step, "Already gone");
      if (step.kind === "delete" && step.change.leftAlive) return about(step, "Removed from state, and left alive");
      const suffix = removes(step) ? "" : idSuffix(id);
      return about(step, `${STEP_WORDS[step.kind].noun} complete after ${duration(elapsedMs)}${suffix}`);
    }
    case "step-refused":
      return about(event.step, `Refused, and the provider keeps trying: ${describeFailure(event.failure)}`);
    case "step-retry":
      return about(event.step, `Will retry: ${describeFailure(event.failure)}`);
    case "step-blocked":
      return about(event.step, `Blocked by ${oneLine(event.blockers.map(nameBlocker).join(", "))}, outside state`);
    case "step-failed":
      return about(event.step, `${STEP_WORDS[event.step.kind].noun} errored after ${duration(event.elapsedMs)}`);
    case "provision-start":
      return about(event.step, `Provisioning with '${event.provisioner}'...`);
    case "provision-output":
      return `${printable(event.step.change.key)} (${event.provisioner}): ${withoutColors(event.line)}`;
    case "provision-done":
      return about(event.step, `(${event.provisioner}) Provisioning ${event.failed ? "errored" : "complete"}`);
    case "action":
      return actionMessage(event);
    case "destroy-start":
    case "planned":
    case "run-start":
      return undefined;
    default:
      return installMessage(event);
  }
}

const TROUBLE = new Set<RunEvent["type"]>(["notice", "step-refused", "step-retry", "step-blocked", "step-failed"]);

/** The line that people see for an event. `trouble` belongs on standard error. */
export function progressLine(
  event: RunEvent,
  stack?: string,
): Readonly<{ text: string; trouble: boolean }> | undefined {
  const quiet =
    event.type === "provision-done" ||
    (event.type === "activity-done" && (event.activity === "refresh" || event.activity === "import"));
  const message = quiet ? undefined : eventMessage(event);
  if (message === undefined) return undefined;
  const reason = event.type === "step-failed" && event.failure.code ? ` (${oneLine(event.failure.code)})` : "";
  return { text: `${inStack(stack, message)}${reason}\n`, trouble: TROUBLE.has(event.type) };
}

export function stillRunningMessage({ step, since, remindedAt, reasonsSeen }: ActiveStep): string {
  const id = priorId(step);
  const notes = [
    id && `id=${oneLine(id)}`,
    reasonsSeen.size > 0 && "retried",
    `${duration(remindedAt - since)} elapsed`,
  ];
  const doing = STEP_WORDS[step.kind].doing.toLowerCase();
  return `${printable(step.change.key)}: Still ${doing}... [${notes.filter(Boolean).join(", ")}]`;
}

export function stillRunningLines(progress: Progress, now: number): string[] {
  return progress.takeOverdue(now).map((active) => `${inStack(active.stack, stillRunningMessage(active))}\n`);
}
