/** Finds types by name, as the file that uses the name sees them, and links them to their ancestors. */
import { cached } from '../collections.js';
import { aliasesOf, BUILT_IN_TYPES } from './built-in-types.js';
import type { Document } from './documents.js';
import { defaultGrammar, TYPE_KINDS, type TypeKind } from './grammar.js';
import { parseYaml } from './parse-yaml.js';
import { checkKeys, child, entriesOf, membersOf, textOf, unknown } from './shape.js';
import { error, keyOf, warning, type YamlFile, type YamlNode } from './tree.js';

const MAX_ANCESTORS = 100;
const PRIMITIVES = `string integer float boolean timestamp null version range list map any bytes nil scalar
  scalar-unit.size scalar-unit.time scalar-unit.frequency scalar-unit.bitrate`.split(/\s+/);

const ROOTS: Record<TypeKind, string> = {
  data: 'tosca.datatypes.Root',
  artifact: 'tosca.artifacts.Root',
  capability: 'tosca.capabilities.Root',
  interface: 'tosca.interfaces.Root',
  relationship: 'tosca.relationships.Root',
  node: 'tosca.nodes.Root',
  group: 'tosca.groups.Root',
  policy: 'tosca.policies.Root',
};

export interface Type {
  name: string;
  /** Its own name, then its ancestors'. */
  names: string[];
  /** The definitions of its ancestors, from the root, then its own. */
  layers: YamlNode[];
  /** The built-in data type that it is or descends from. */
  primitive?: string;
}

interface Declaration {
  name: string;
  /** Absent for a type of a profile that is not at hand. */
  body?: YamlNode;
}

export class TypeSystem {
  readonly #entry: Document;
  readonly #documents = new Map<YamlFile, Document>();
  /** Keyed `kind name`, as are the values of `#found`. */
  readonly #builtIn = new Map<string, Declaration>();
  readonly #found = new Map<YamlFile, Map<string, Declaration | undefined>>();
  readonly #linked = new Map<YamlNode, Type | undefined>();
  readonly #members = new Map<Type, Map<string, Map<string, YamlNode[]>>>();
  readonly #primitives = new Map(
    PRIMITIVES.map((name): [string, Type] => [name, { name, names: [name], layers: [], primitive: name }]),
  );

  constructor(entry: Document, documents: Document[]) {
    this.#entry = entry;
    for (const document of documents) this.#documents.set(document.root.file, document);
    const { diagnostics } = entry.root.file;
    for (const text of new Set([BUILT_IN_TYPES, ...documents.flatMap(({ root }) => root.file.grammar.types ?? [])])) {
      const builtIn = parseYaml(text, { path: '(built-in types)', diagnostics, grammar: defaultGrammar });
      for (const kind of TYPE_KINDS) {
        for (const [name, body] of declaredIn(builtIn, kind)) {
          for (const alias of [name, ...aliasesOf(name)]) this.#builtIn.set(`${kind} ${alias}`, { name, body });
        }
      }
    }
  }

  /** The user's types of a kind, with their keys and ancestry checked. */
  declared(kind: TypeKind): Type[] {
    const seen = new Map<string, YamlNode>();
    return [...this.#documents.values()].flatMap(({ root }) =>
      [...declaredIn(root, kind)].flatMap(([name, body]) => {
        if (kind !== 'interface') checkKeys(body, `${kind} type`);
        const twin = seen.get(name);
        if (twin && this.#search(this.#entry, kind, name)?.body === twin) {
          warning(keyOf(body), 'duplicate-type', `"${name}" is also defined in ${twin.file.path}. Keep one of them.`);
        }
        if (!twin) seen.set(name, body);
        return this.#link(kind, { name, body }) ?? [];
      }),
    );
  }

  /** The type that `reference` names. Reports an unknown one. */
  resolve(kind: TypeKind, reference: YamlNode | undefined): Type | undefined {
    const name = textOf(reference);
    if (!reference || name === undefined) return undefined;
    const type = this.find(kind, name, reference.file);
    // A type with a broken ancestry has been reported where it is defined.
    if (type || this.#declaration(kind, name, reference.file)) return type;
    if (this.#builtIn.has(`${kind} ${name}`)) {
      const remedy = 'Declare it, or add "imports: [profile: org.oasis-open.simple:2.0]" to this file.';
      return error(
        reference,
        'unknown-type',
        `There is no ${kind} type "${name}": TOSCA 2.0 has none built in. ${remedy}`,
      );
    }
    return unknown(reference, `${kind} type`, name, this.#names(kind));
  }

  /** Without `from`, among the built-in types only. */
  find(kind: TypeKind, name: string, from?: YamlFile): Type | undefined {
    const primitive = kind === 'data' ? this.#primitives.get(name) : undefined;
    // TOSCA 2.0 leaves the units to be declared, though its own profile still relies on the old ones.
    if (primitive && !(from?.grammar.v2 && /^(scalar-unit|range)/.test(name))) return primitive;
    const declaration = this.#declaration(kind, name, from);
    return declaration ? this.#link(kind, declaration) : primitive;
  }

  declaresFunction(name: string, from: YamlFile): boolean {
    const document = this.#documents.get(from);
    return document !== undefined && this.#search(document, 'function', name) !== undefined;
  }

  isBuiltIn(node: YamlNode): boolean {
    return !this.#documents.has(node.file);
  }

  /** What a type and its ancestors declare in a section. Shared, so do not change it. */
  members(type: Type, section: string): ReadonlyMap<string, YamlNode[]> {
    const sections = cached(this.#members, type, () => new Map<string, Map<string, YamlNode[]>>());
    return cached(sections, section, () => membersOf(type.layers, section));
  }

  #declaration(kind: TypeKind, name: string, from: YamlFile | undefined): Declaration | undefined {
    const key = `${kind} ${name}`;
    const document = from && this.#documents.get(from);
    // The lifecycle hangs on the root types, so a CSAR's own copy of them does not count.
    if (!document || (name === ROOTS[kind] && !from.grammar.strict)) return this.#builtIn.get(key);
    const found = cached(this.#found, from, () => new Map<string, Declaration | undefined>());
    const search = (): Declaration | undefined => {
      const visible = this.#search(document, kind, name);
      if (from.grammar.strict) return visible ?? (name.startsWith('topoplan.') ? this.#builtIn.get(key) : undefined);
      // In 1.x, files of types often rely on what their importer has imported.
      return visible ?? this.#builtIn.get(key) ?? this.#search(this.#entry, kind, name);
    };
    return cached(found, key, search);
  }

  /** Breadth first through the imports, taking a namespace prefix off the name on the way. */
  #search(start: Document, kind: TypeKind | 'function', fullName: string): Declaration | undefined {
    let fallback: Declaration | undefined;
    const queue = new Map([[`${start.root.file.path}\0${fullName}`, { document: start, name: fullName }]]);
    for (const { document, name } of queue.values()) {
      const body = declaredIn(document.root, kind).get(name);
      if (body) return { name, body };
      for (const { document: imported, prefix } of document.imports) {
        if (prefix !== undefined && !name.startsWith(`${prefix}:`) && !name.startsWith(`${prefix}.`)) continue;
        const rest = prefix === undefined ? name : name.slice(prefix.length + 1);
        if (imported === 'built-in') fallback ??= this.#builtIn.get(`${kind} ${rest}`);
        else if (imported === 'absent') fallback ??= { name: rest };
        else queue.set(`${imported.root.file.path}\0${rest}`, { document: imported, name: rest });
      }
    }
    return fallback;
  }

  readonly #linking = new Set<YamlNode>();

  #link(kind: TypeKind, { name, body }: Declaration): Type | undefined {
    if (!body) return undefined;
    if (this.#linked.has(body)) return this.#linked.get(body);
    if (this.#linking.has(body)) {
      return error(keyOf(body), 'type-cycle', `"${name}" is derived from itself. Correct "derived_from".`);
    }
    const tooDeep = (): undefined => error(keyOf(body), 'too-deep', `A type has more than ${MAX_ANCESTORS} ancestors.`);
    if (this.#linking.size > MAX_ANCESTORS) return tooDeep();
    this.#linking.add(body);
    let parent =
      name === ROOTS[kind] && !body.file.grammar.strict
        ? { name, names: [], layers: [] }
        : this.#parent(kind, name, body);
    if (parent && parent.names.length > MAX_ANCESTORS) parent = tooDeep();
    this.#linking.delete(body);
    const type = parent && { ...parent, name, names: [name, ...parent.names], layers: [...parent.layers, body] };
    this.#linked.set(body, type);
    return type;
  }

  #parent(kind: TypeKind, name: string, body: YamlNode): Type | undefined {
    const reference = child(body, 'derived_from') ?? (kind === 'data' ? child(body, 'type') : undefined);
    if (!reference) return body.file.grammar.strict ? { name, names: [], layers: [] } : this.find(kind, ROOTS[kind]);
    // A type named `Compute` may extend the normative one of that short name.
    const namesake = reference.kind === 'scalar' && reference.text === name ? this.find(kind, name) : undefined;
    return namesake ?? this.resolve(kind, reference);
  }

  *#names(kind: TypeKind): Iterable<string> {
    if (kind === 'data') yield* PRIMITIVES;
    for (const { root } of this.#documents.values()) yield* declaredIn(root, kind).keys();
    for (const key of this.#builtIn.keys()) if (key.startsWith(`${kind} `)) yield key.slice(kind.length + 1);
  }
}

function declaredIn(root: YamlNode | undefined, kind: TypeKind | 'function'): ReadonlyMap<string, YamlNode> {
  return entriesOf(child(root, kind === 'function' ? 'functions' : `${kind}_types`));
}
