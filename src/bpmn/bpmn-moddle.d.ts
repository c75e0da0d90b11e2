// bpmn-moddle ships no types for its entry point. `createModdle` gives the instance its shape.
declare module 'bpmn-moddle' {
  export const BpmnModdle: new <Instance>(
    packages?: Record<string, object>,
    config?: { nsMap?: Record<string, string> },
  ) => Instance;
}
