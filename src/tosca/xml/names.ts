import { posix } from 'node:path';
import type { Diagnostics } from '../diagnostics.js';
import { attribute, childAt, type XmlElement } from './xml-tree.js';

export const TOSCA = 'http://docs.oasis-open.org/tosca/ns/2011/12';
export const BASE = `${TOSCA}/ToscaBaseTypes`;
export const WINERY = 'http://www.opentosca.org/winery/extensions/tosca/2013/02/12';

/** Every qualified name is kept as `{namespace}name`. */
export function qualified(namespace: string, name: string): string {
  return `{${namespace}}${name}`;
}

/** Resolves `prefix:name` where it stands. An undeclared prefix stays part of the name, which then matches nothing. */
export function resolveName(element: XmlElement, text: string): string {
  if (text.startsWith('{')) return text;
  const colon = text.indexOf(':');
  const namespace = element.prefixes.get(text.slice(0, Math.max(colon, 0)));
  return namespace === undefined ? qualified('', text) : qualified(namespace, text.slice(colon + 1));
}

export function localName(name: string): string {
  return name.slice(name.lastIndexOf('}') + 1);
}

/** A type's local name without Winery's version suffix: `Shop` for `Shop_2.4-w1-wip3`. */
export function plainName(name: string): string {
  return localName(name).replace(/_([^_]*-)?w\d+(-wip\d+)?$/, '');
}

/** An attribute of TOSCA's own, trimmed. Undefined if it is absent or empty. */
export function setting(element: XmlElement | undefined, name: string): string | undefined {
  return attribute(element, name, '')?.trim() || undefined;
}

/** An attribute that the element cannot do without. Empty if it is absent. */
export function demand(element: XmlElement, name: string, diagnostics: Diagnostics): string {
  const value = setting(element, name);
  if (value === undefined) {
    diagnostics.error('missing-attribute', `<${element.name}> needs the attribute "${name}".`, element.at);
  }
  return value ?? '';
}

export function isYes(text: string | undefined): boolean {
  return /^(yes|true)$/i.test(text ?? '');
}

export function described(element: XmlElement): { description?: string } {
  const description = childAt(element, 'documentation')?.text.trim();
  return description ? { description } : {};
}

/** A reference is a URI, so it is decoded exactly once. That leaves the namespaces in Winery's paths encoded once. */
export function pathOfReference(reference: string, folder = '.'): string {
  let path = reference;
  try {
    path = decodeURIComponent(reference);
  } catch {
    // A bare percent sign is part of the name.
  }
  path = path.replaceAll('\\', '/');
  return path.startsWith('/') ? posix.join('.', path) : posix.join(folder, path);
}
