import { messageOf } from '../tosca/diagnostics.js';
import type { Finding } from './driver.js';

/** `trial` says what it found, or rejects with what is wrong. */
export function finding(subject: string, trial: () => Promise<string>): Promise<Finding> {
  return trial().then(
    (detail) => ({ subject, ok: true, detail }),
    (error: unknown) => ({ subject, ok: false, detail: messageOf(error) }),
  );
}
