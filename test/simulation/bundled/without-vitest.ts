// What the world takes from Vitest, for the bundle, which runs outside it.
const SystemDate = Date;
let time: number | undefined;

globalThis.Date = class extends SystemDate {
  constructor(...given: unknown[]) {
    super(...((given.length > 0 ? given : [Date.now()]) as [number]));
  }

  static override now = () => time ?? SystemDate.now();
} as DateConstructor;

export const vi = {
  setSystemTime: (now: number) => void (time = now),
  useRealTimers: () => void (time = undefined),
};

const endings: (() => void)[] = [];

export const onTestFinished = (ending: () => void) => void endings.push(ending);

export function finishTest() {
  for (const ending of endings.splice(0)) ending();
}
