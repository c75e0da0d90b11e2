import { SharedValue } from '../ui/shared-value.js';
import type { Diagnostic, Subject } from './types.js';

const TOKEN_KEY = 'topoplan.token';
const LONGEST_PAGE = 500;

export const token = new SharedValue(localStorage.getItem(TOKEN_KEY) ?? undefined);
export const connected = new SharedValue(true);
/** Whether the server turned the last token down. */
export const rejected = new SharedValue(false);

export function signIn(secret: string): void {
  localStorage.setItem(TOKEN_KEY, secret);
  rejected.set(false);
  token.set(secret);
}

export function signOut(): void {
  localStorage.removeItem(TOKEN_KEY);
  token.set(undefined);
}

/** The server's refusal, or with status 0 its absence. */
export class ApiError extends Error {
  readonly status: number;
  readonly diagnostics: Diagnostic[];

  constructor(status: number, message: string, diagnostics: Diagnostic[] = []) {
    super(message);
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

/** Whether asking again may help. */
export function isPassing(error: unknown): boolean {
  return error instanceof ApiError && [0, 429, 502, 503, 504].includes(error.status);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.diagnostics.some((one) => one.code === code);
}

/** A template tag that keeps each name one part of the path. */
export function path(parts: TemplateStringsArray, ...names: (string | number)[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

export function pathOf({ kind, id }: Subject): string {
  return path`/${kind}/${id}`;
}

export async function request(address: string, options: RequestInit = {}): Promise<Response> {
  const secret = token.get();
  const headers = { Authorization: `Bearer ${encodeURIComponent(secret ?? '')}` };
  const response = await fetch(`api/v1${address}`, { ...options, headers }).catch((error: unknown) => {
    if (options.signal?.aborted) throw error;
    connected.set(false);
    throw new ApiError(0, 'The server cannot be reached.');
  });
  connected.set(true);
  if (response.ok) return response;
  if (response.status === 401 && secret === token.get()) {
    rejected.set(true);
    signOut();
  }
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw new ApiError(response.status, problem.detail, problem.diagnostics);
}

export async function get<Reply>(address: string): Promise<Reply> {
  return (await request(address)).json();
}

export async function send<Reply>(method: 'POST' | 'PUT', address: string, body: object = {}): Promise<Reply> {
  return (await request(address, { method, body: body instanceof Blob ? body : JSON.stringify(body) })).json();
}

export async function remove(address: string): Promise<void> {
  await request(address, { method: 'DELETE' });
}

/** Every page of a list: from `from` on, and until there are `most` items. */
export async function list<Item>(
  address: string,
  query: Record<string, string> = {},
  { from = 0, most = Number.POSITIVE_INFINITY } = {},
): Promise<Item[]> {
  const items: Item[] = [];
  for (let offset: number | undefined = from; offset !== undefined && items.length < most; ) {
    const limit = String(Math.min(LONGEST_PAGE, most - items.length));
    const search: URLSearchParams = new URLSearchParams({ ...query, offset: String(offset), limit });
    const page: { items: Item[]; next?: number } = await get(`${address}?${search}`);
    items.push(...page.items);
    offset = page.next;
  }
  return items;
}
