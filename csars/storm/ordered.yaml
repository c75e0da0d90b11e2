tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: storm

description: The topology of service.yaml, with the ordering rule that makes its generated plans work.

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

  policies:
    - configure_before_connecting:
        type: topoplan.policies.Order
        targets: [nimbus, supervisor]
        properties: { first: configure, next: pre_configure_source }
