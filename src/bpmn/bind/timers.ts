import { childOf, describe, textOf } from '../elements.js';
import { markedFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import type { Timer } from '../plan.js';
import type { PlanFile } from '../read.js';

const amounts = (units: string) => units.replace(/./g, '(\\d+([.,]\\d+)?$&)?');
const DURATION = `P(?=.)${amounts('YMWD')}(T(?=.)${amounts('HMS')})?`;
const DATE = String.raw`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(T\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?`;

const FORMS = [
  { kind: 'duration', property: 'timeDuration', pattern: new RegExp(`^${DURATION}$`), example: 'PT30S' },
  { kind: 'date', property: 'timeDate', pattern: new RegExp(`^${DATE}$`), example: '2030-01-31T22:00:00Z' },
  { kind: 'cycle', property: 'timeCycle', pattern: new RegExp(`^R\\d*/(${DATE}/)?${DURATION}$`), example: 'R3/PT1M' },
] as const;

export function bindTimer(event: BpmnElement, file: PlanFile): Timer | undefined {
  for (const { kind, property, pattern, example } of FORMS) {
    const text = textOf(childOf(event.eventDefinitions?.[0], property), 'body');
    if (text === undefined) continue;
    const feel = markedFeel(text);
    if (feel === undefined && !pattern.test(text)) {
      const problem = `has the ${kind} "${text}". Write ISO 8601, such as ${example}, or FEEL after "=".`;
      file.error('bad-timer', `The ${describe(event)} ${problem}`, event);
    }
    return { kind, value: feel === undefined ? { value: text } : { feel } };
  }
  file.error('bad-timer', `The ${describe(event)} has no time. Give it a duration, such as PT30S.`, event);
  return undefined;
}
