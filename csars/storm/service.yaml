tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: storm

description: Stand-ins for a Storm cluster. The generated plan fails, because it connects before it configures.

imports:
  - types.yaml

topology_template:
  node_templates:
    zookeeper:
      type: storm.nodes.StandIn
      requirements: [host: vm_zookeeper]
    nimbus:
      type: storm.nodes.StandIn
      requirements: [host: vm_nimbus, peer: zookeeper]
    supervisor:
      type: storm.nodes.StandIn
      requirements: [host: vm_supervisor, peer: zookeeper, peer: nimbus]
    vm_zookeeper: { type: tosca.nodes.Compute }
    vm_nimbus: { type: tosca.nodes.Compute }
    vm_supervisor: { type: storm.nodes.WorkerHost }

  outputs:
    url: { value: { get_attribute: [nimbus, url] } }
