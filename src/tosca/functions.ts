import { asText, type Value } from './value.js';

/** `fail` refuses the call, and adds its name and position to the problem. */
type PureFunction = (args: Value[], fail: (problem: string) => never) => Value;

const MAX_TEXT_LENGTH = 16 * 1024 * 1024;

const join: PureFunction = ([items = null, separator], fail) => {
  if (items === null) return null;
  if (!Array.isArray(items)) return fail('its first argument has to be a list');
  const [texts, between] = [items.map(asText), asText(separator)];
  const length = texts.reduce((sum, text) => sum + text.length + between.length, 0);
  return length > MAX_TEXT_LENGTH ? fail('the result is longer than 16 MiB') : texts.join(between);
};

const token: PureFunction = ([text = null, separators, index], fail) => {
  if (text === null) return null;
  const characters = asText(separators).replace(/[\\\]^-]/g, '\\$&');
  const tokens = asText(text).match(new RegExp(`[^${characters}]+`, 'gu')) ?? [];
  // The text may be a secret, so the message leaves it out.
  return tokens[Number(index)] ?? fail(`there is no token ${asText(index)} among ${tokens.length}; the first is 0`);
};

export const pureFunctions: Readonly<Record<string, PureFunction>> = {
  concat: (args, fail) => join([args], fail),
  join,
  token,
};
