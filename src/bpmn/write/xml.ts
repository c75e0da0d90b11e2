import xmlbuilder from 'xmlbuilder';

/** An attribute that is `undefined` is left out. */
export type Attributes = Record<string, string | number | boolean | undefined>;

export interface XmlElement {
  tag: string;
  attributes?: Attributes;
  /** Read once, so a generator spares holding a large diagram in memory. */
  children?: Iterable<XmlElement>;
  text?: string;
}

/** An indented document. Characters that XML cannot hold become U+FFFD. */
export function serialize(root: XmlElement): string {
  const pages: string[] = [];
  const chunks: string[] = [];
  const document = xmlbuilder.begin({ invalidCharReplacement: '\uFFFD' }, (chunk) => {
    // Keeping a million small strings alive slows the garbage collector.
    if (chunks.push(chunk) === 1000) pages.push(chunks.splice(0).join(''));
  });

  // The library's own indenting would also pad text, and so change scripts.
  function write({ tag, attributes, children = [], text }: XmlElement, indent: string): void {
    document.ele(tag, attributes);
    if (text !== undefined) document.txt(text);
    const deeper = `${indent}  `;
    let isEmpty = true;
    for (const child of children) {
      isEmpty = false;
      document.raw(deeper);
      write(child, deeper);
    }
    if (!isEmpty) document.raw(indent);
    document.up();
  }

  document.dec('1.0', 'UTF-8').raw('\n');
  write(root, '\n');
  document.end();
  return [...pages, ...chunks, '\n'].join('');
}
