import { isIPv6 } from 'node:net';
import { badProperty, type Properties } from './properties.js';

const IN_HOST = /^\w+:\/\/[^/?#]*$/;

export function bracketed(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

/** The text is left out of the error, since it may hold a password. */
export function httpUrl(text: string, what: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw badProperty(`${what} is not an address that starts with http:// or https://.`);
}

/** Fills an address so that no value can reach beyond its own place in it. */
export function fillAddress(template: string, properties: Properties): URL {
  const filled = properties.fillText(template.trim(), (text, before, placeholder) => {
    if (/[?#]/.test(before)) return encodeURIComponent(text.toWellFormed());
    if (text === '') throw badProperty(`${placeholder} is empty, and the address needs it.`);
    if (before === '') return template.includes(`${placeholder}/`) ? text.trim().replace(/\/$/, '') : text.trim();
    if (IN_HOST.test(before)) {
      if (isIPv6(text) || /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(text)) return bracketed(text);
      throw badProperty(`${placeholder} has to be a host or a port.`);
    }
    if (/^\.\.?$/.test(text)) throw badProperty(`${placeholder} cannot be "${text}" in a path.`);
    return encodeURIComponent(text.toWellFormed());
  });
  return httpUrl(filled, "The artifact's address");
}

/** For logs and messages: without the credentials and the query. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}
