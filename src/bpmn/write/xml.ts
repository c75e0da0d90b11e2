import xmlbuilder from 'xmlbuilder';

/** An attribute that is `undefined` is left out. */
export type Attributes = Record<string, string | number | boolean | undefined>;

export interface XmlElement {
  tag: string;
  attributes?: Attributes;
  children?: XmlElement[];
  text?: string;
}

/** An indented document. Characters that XML cannot hold become U+FFFD. */
export function serialize(root: XmlElement): string {
  const chunks: string[] = [];
  const document = xmlbuilder.begin({ invalidCharReplacement: '\uFFFD' }, (chunk) => chunks.push(chunk));

  // The library's own indenting would also pad text, and so change scripts.
  function write({ tag, attributes, children = [], text }: XmlElement, indent: string): void {
    document.ele(tag, attributes);
    if (text !== undefined) document.txt(text);
    const deeper = `${indent}  `;
    for (const child of children) {
      document.raw(deeper);
      write(child, deeper);
    }
    if (children.length > 0) document.raw(indent);
    document.up();
  }

  document.dec('1.0', 'UTF-8').raw('\n');
  write(root, '\n');
  document.end();
  return `${chunks.join('')}\n`;
}
