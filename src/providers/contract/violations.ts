import { formatPath } from "../../values/path.js";
import type { PathStep, Value } from "../../values/value.js";

/** Collects broken rules by their place. It holds no value, and no key from inside a secret. */
export class Violations {
  readonly messages: string[] = [];
  private readonly path: PathStep[] = [];
  /** How many steps of the path may be shown. */
  private visible = Infinity;

  enter(step: PathStep, secret: boolean): void {
    this.path.push(step);
    if (secret) this.visible = Math.min(this.visible, this.path.length);
  }

  leave(): void {
    this.path.pop();
    if (this.path.length < this.visible) this.visible = Infinity;
  }

  add(text: string): void {
    const place = formatPath(this.path.slice(0, this.visible)) || "the object";
    const message = `${place}: ${this.path.length > this.visible ? "a sensitive part differs" : text}`;
    if (this.messages.at(-1) !== message) this.messages.push(message);
  }
}

export const eitherMarked = (a: Value, b: Value): boolean => (a.marks | b.marks) !== 0;
