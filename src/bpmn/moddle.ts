import { BpmnModdle } from 'bpmn-moddle';

/** Any element of a BPMN file. The properties that plans use are typed; each exists on some kinds only. */
export interface BpmnElement {
  /** Such as `bpmn:ServiceTask`, or `camunda:inputOutput` for a vendor's element. */
  readonly $type: string;
  $parent?: BpmnElement;
  /** Attributes that no descriptor knows, such as `camunda:topic`. */
  readonly $attrs?: Record<string, string | undefined>;
  /** The content of a vendor's element. */
  $children?: BpmnElement[];
  $body?: string;
  $instanceOf(type: string): boolean;

  id?: string;
  name?: string;
  rootElements?: BpmnElement[];
  flowElements?: BpmnElement[];
  artifacts?: BpmnElement[];
  extensionElements?: BpmnElement;
  values?: BpmnElement[];
  eventDefinitions?: BpmnElement[];
  loopCharacteristics?: BpmnElement;
  conditionExpression?: BpmnElement;
  /** A list on a data input association. */
  sourceRef?: BpmnElement;
  targetRef?: BpmnElement;
  attachedToRef?: BpmnElement;
  default?: BpmnElement;
  implementation?: string;
  body?: string;
  [property: string]: unknown;
}

export interface ModdleWarning {
  message: string;
  error?: Error;
  element?: BpmnElement;
  property?: string;
  value?: string;
}

export interface ModdleContext {
  rootElement: BpmnElement;
  elementsById: Record<string, BpmnElement>;
  references: { element: BpmnElement; property: string; id: string }[];
  warnings: ModdleWarning[];
}

export interface Moddle {
  create(type: string, properties?: Record<string, unknown>): BpmnElement;
  fromXML(xml: string): Promise<ModdleContext>;
  toXML(definitions: BpmnElement, options?: { format?: boolean; preamble?: boolean }): Promise<{ xml: string }>;
}

const attributes = (...names: string[]) => names.map((name) => ({ name, type: 'String', isAttr: true }));

/**
 * `tosca:input` and `tosca:output` go in the `extensionElements` of a task (as mappings) or of a process (as the
 * plan's parameters). A `value` is FEEL after `=`, else plain text. `tosca:node` names a script task's node.
 */
export const toscaDescriptor = {
  name: 'BPMN4TOSCA',
  prefix: 'tosca',
  uri: 'urn:topoplan:bpmn4tosca',
  xml: { tagAlias: 'lowerCase' },
  types: [
    {
      name: 'Input',
      superClass: ['Element'],
      properties: attributes('name', 'value', 'type', 'default', 'required', 'description'),
    },
    { name: 'Output', superClass: ['Element'], properties: attributes('name', 'value') },
    {
      name: 'Script',
      isAbstract: true,
      extends: ['bpmn:ScriptTask'],
      properties: attributes('node', 'resultVariable'),
    },
  ],
};

/** Gives Camunda's elements and attributes these prefixes, whichever ones a file chose. */
const nsMap = {
  'http://camunda.org/schema/1.0/bpmn': 'camunda',
  'http://camunda.org/schema/zeebe/1.0': 'zeebe',
};

export function createModdle(): Moddle {
  return new BpmnModdle<Moddle>({ tosca: toscaDescriptor }, { nsMap });
}
