import { validateAll, validateAllZeebe } from '@bpmn-io/element-templates-validator';
import { describe, expect, it } from 'vitest';
import { elementTemplates } from '../../src/bpmn/element-templates.js';
import { shop } from '../support/shop.js';

const choicesOf = ({ choices }) => choices.map(({ name }) => name);
const implemented = ['create', 'configure', 'start', 'stop', 'test', 'backup', 'restore'];

describe('elementTemplates', () => {
  it.each([
    ['camunda7', validateAll],
    ['camunda8', validateAllZeebe],
  ])("passes Camunda's validator for %s, with unique ids", (flavour, validate) => {
    for (const topology of [shop, { ...shop, nodes: [] }]) {
      const templates = elementTemplates(topology, flavour);
      expect(validate(templates).results.map(({ errors }) => errors)).toEqual(templates.map(() => null));
      expect(new Set(templates.map(({ id }) => id)).size).toBe(templates.length);
    }
  });

  it("offers in Camunda 8 the nodes, the chosen node's operations, and the chosen operation's inputs", () => {
    const [{ properties }] = elementTemplates(shop, 'camunda8');
    const shownFor = ({ id }, value) =>
      properties.filter(({ condition }) => condition?.property === id && condition.equals === value);
    const [nodes] = properties;
    const [operations] = shownFor(nodes, 'db');
    expect(choicesOf(nodes)).toEqual(['web', 'db', 'cache.eu-1', 'Topology']);
    expect(choicesOf(operations)).toEqual(implemented);
    expect(operations.binding).toEqual({ type: 'property', name: 'implementation' });
    expect(shownFor(operations, 'tosca:db/Admin/backup')).toMatchObject([
      { binding: { type: 'zeebe:input', name: 'level' }, optional: true },
    ]);
  });

  it('has in Camunda 7 no field that could override the model with empty text', () => {
    const [general, restore, ...others] = elementTemplates(shop, 'camunda7').filter(({ name }) =>
      name.startsWith('shop: db'),
    );
    expect(general.properties.map(choicesOf)).toEqual([implemented]);
    expect(restore.properties).toMatchObject([
      { value: 'tosca:db/Admin/restore' },
      { binding: { type: 'camunda:inputParameter', name: 'file' }, constraints: { notEmpty: true } },
    ]);
    expect(others).toEqual([]);
  });
});
