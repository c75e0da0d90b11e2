const SECRET = /pass(?!ive)|pwd|token|secret|credential|authorization|keys?(?![a-z])|:\/\/[^/\s]*@/i;
const MAX_LENGTH = 400;

/**
 * The lines of a definitions file, with undefined for those that a diagnostic must not show: any that names a
 * secret, is indented below one that does, or continues one.
 */
export function quotableLines(text: string): (string | undefined)[] {
  let secretIndent = Number.POSITIVE_INFINITY;
  let afterSecret = false;
  return text.split(/\r\n?|\n/).map((line) => {
    const indent = line.search(/[^\s-]/);
    if (indent < 0 || line[indent] === '#') return undefined;
    const below = indent > secretIndent;
    const named = line.length > MAX_LENGTH || SECRET.test(line);
    if (!below) secretIndent = named ? indent : Number.POSITIVE_INFINITY;
    afterSecret = named || below || (afterSecret && !/^\s*<\w|:(\s|$)/.test(line));
    return afterSecret ? undefined : line;
  });
}
