import { expect, test } from 'vitest';
import { attribute, childAt, parseXml } from '../../../src/tosca/xml/xml-tree.js';

test('elements have their namespace, text and the place where they begin', () => {
  const root = parseXml('<a xmlns="urn:a" xmlns:p="urn:p">\r\n  <p:b\r\n p:x="1">&lt;<![CDATA[&]]></p:b></a>', 'f');
  const child = childAt(root, 'b');
  expect(child).toMatchObject({ namespace: 'urn:p', text: '<&', at: { file: 'f', line: 2, column: 3 } });
  expect([attribute(child, 'x'), attribute(child, 'x', ''), child.prefixes.get('')]).toEqual(['1', undefined, 'urn:a']);
});

test.each([
  ['<a>\n<b></a>', 'malformed-xml'],
  ['', 'malformed-xml'],
  ['<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', 'xml-entity'],
  ['<a>'.repeat(201), 'too-deep'],
])('case %# is refused', (text, code) => {
  expect(() => parseXml(text, 'f')).toThrow(
    expect.objectContaining({ diagnostics: [expect.objectContaining({ code, file: 'f' })] }),
  );
});

test('the limit on elements spans documents', () => {
  const spent = { elements: 999_997 };
  expect(parseXml('<a><b/></a>', 'f', spent).name).toBe('a');
  expect(() => parseXml('<a><b/></a>', 'g', spent)).toThrow('more than the 1000000 elements');
});
