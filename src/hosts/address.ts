import { isIPv6 } from 'node:net';

export interface Address {
  address: string;
  port: number;
}

export const SSH_PORT = 22;

export function formatAddress({ address, port }: Address): string {
  return `${address.includes(':') ? `[${address}]` : address}:${port}`;
}

/** Reads `name`, `name:port`, `::1` or `[::1]:port`. */
export function parseAddress(text: string, defaultPort: number): Address | undefined {
  if (text.indexOf(':') !== text.lastIndexOf(':') && isIPv6(text)) return { address: text, port: defaultPort };
  const [, bracketed, name, digits] = /^(?:\[(.+)\]|(\w[\w.-]*))(?::(\d+))?$/.exec(text) ?? [];
  const address = bracketed !== undefined && isIPv6(bracketed) ? bracketed : name;
  const port = digits === undefined ? defaultPort : Number(digits);
  return address !== undefined && isPort(port) ? { address, port } : undefined;
}

export function isPort(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= 65_535;
}
