import type { OperationRef } from '../planning/step-graph.js';

const SCHEME = 'tosca:';

/** Also what XML cannot hold or would normalise, and the white space around a name, which parsing ignores. */
const escaper = (reserved: string) =>
  new RegExp(`%(?=[0-9a-fA-F]{2})|[\\p{Cc}\\uFFFE\\uFFFF${reserved}]|^\\s|\\s$`, 'gu');
const IN_TARGET = escaper('/\\[\\]');
const IN_INTERFACE = escaper('');
const IN_OPERATION = escaper('/');

const escape = (name: string, ambiguous: RegExp) => name.replace(ambiguous, encodeURIComponent);

function unescape(text: string): string {
  // Without Buffer, since the console runs this too.
  const bytesOf = (run: string): Uint8Array =>
    Uint8Array.from(run.slice(1).split('%'), (hex) => Number.parseInt(hex, 16));
  return text
    .trim()
    .replace(/(?:%[0-9a-f]{2})+/gi, (run) => new TextDecoder('utf8', { ignoreBOM: true }).decode(bytesOf(run)));
}

/** `tosca:Node[instance]/Interface/operation`. The interface keeps its slashes. */
export function formatRef(ref: OperationRef): string {
  const instance = ref.instance === undefined ? '' : `[${escape(ref.instance, IN_TARGET)}]`;
  const interfaceName = ref.interface === undefined ? '' : `/${escape(ref.interface, IN_INTERFACE)}`;
  return `${SCHEME}${escape(ref.target, IN_TARGET)}${instance}${interfaceName}/${escape(ref.operation, IN_OPERATION)}`;
}

/** Whether the text is meant as a reference, well formed or not. */
export function looksLikeRef(text: string): boolean {
  return text.trimStart().toLowerCase().startsWith(SCHEME);
}

export function parseRef(text: string): OperationRef | undefined {
  if (!looksLikeRef(text)) return undefined;
  const [first = '', ...between] = text.trimStart().slice(SCHEME.length).split('/');
  const operation = unescape(between.pop() ?? '');
  const { target, instance } = splitInstance(first);
  if (operation === '' || target === '' || /[[\]]/.test(target)) return undefined;
  const interfaceName = unescape(between.join('/'));
  return {
    target: unescape(target),
    ...(instance !== undefined && { instance: unescape(instance) }),
    ...(interfaceName !== '' && { interface: interfaceName }),
    operation,
  };
}

/** Splits `Node[2]`. */
export function splitInstance(text: string): Pick<OperationRef, 'target' | 'instance'> {
  const [, target, instance] = /^([^[\]]+)\[([^[\]]+)\]$/.exec(text.trim()) ?? [];
  return target && instance?.trim() ? { target: target.trim(), instance: instance.trim() } : { target: text.trim() };
}
