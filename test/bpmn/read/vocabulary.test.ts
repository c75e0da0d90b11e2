import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { Catalog, findOperation } from '../../../src/bpmn/catalog.js';
import { evaluateFeel, loadFeel, stripFeel } from '../../../src/bpmn/feel.js';
import { formatRef, parseRef } from '../../../src/bpmn/operation-ref.js';
import { catalog, node, operation } from './fixtures.js';

describe('operation references', () => {
  it('escapes only what would be ambiguous', () => {
    const ref = { target: 'a/b größe', instance: '0g1', interface: 'http://example.org/x', operation: '100%' };
    expect(formatRef(ref)).toBe('tosca:a%2Fb größe[0g1]/http://example.org/x/100%');
  });

  it('round-trips any names', () => {
    const unit = fc.oneof(
      fc.constantFrom(...'%/[] \n\t2F0a:\u00a0\ufeff'.split('')),
      fc.string({ unit: 'binary', maxLength: 1 }),
    );
    const name = fc.string({ unit, minLength: 1 }).filter(Boolean);
    const refs = fc.record(
      { target: name, instance: name, interface: name, operation: name },
      { requiredKeys: ['target', 'operation'] },
    );
    fc.assert(
      fc.property(refs, (ref) => {
        expect(parseRef(formatRef(ref))).toEqual(ref);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it.each(['db/start', 'tosca:db', 'tosca:/start', 'tosca:db/', 'tosca:db[]/start', 'tosca:db[1/start'])(
    'does not read %s',
    (text) => expect(parseRef(text)).toBeUndefined(),
  );
});

describe('the catalog', () => {
  it.each([
    [undefined, 'create', 'install'],
    ['probe', 'WORK', 'work'],
    ['tosca.interfaces.node.lifecycle.Standard', 'start', 'start'],
  ])('finds %s/%s', (interfaceName, name, found) => {
    const resolved = catalog.resolve({ target: 'db', interface: interfaceName, operation: name });
    expect(resolved.operation.name).toBe(found);
  });

  it('asks for the interface where a name is in several', () => {
    const template = node('a', { operations: [operation('go'), operation('go', { interface: 'Other' })] });
    expect(findOperation(template, undefined, 'go').problem).toContain('Standard, Other');
    expect(findOperation(template, 'Other', 'go').operation).toBe(template.operations[1]);
  });

  it('lets the later topology win', () => {
    const [older, newer] = [node('a'), node('a')];
    const both = new Catalog([older, newer].map((one) => ({ nodes: [one], relationships: [] })));
    expect(both.node('a')).toBe(newer);
  });
});

describe('FEEL', () => {
  beforeAll(loadFeel);

  it.each(['a > 1', '= a > 1', ' ${a > 1} '])('reads %s', (text) => {
    expect(evaluateFeel(stripFeel(text), { a: 2 })).toBe(true);
  });

  it('names an unknown variable', () => {
    expect(() => evaluateFeel('szie > 2', { size: 1 })).toThrow('no variable "szie". Did you mean "size"?');
  });

  it('keeps values out of its errors', () => {
    expect(() => evaluateFeel('db.pasword', { db: { password: 'hunter2' } })).toThrow(/^(?!.*hunter2).*pasword/);
  });

  it('gives JSON values only', () => {
    expect(evaluateFeel('[duration("PT1M"), date("2030-01-31")]', {})).toEqual(['PT1M', '2030-01-31']);
    expect(() => evaluateFeel('count', {})).toThrow('not a value');
  });
});
