tosca_definitions_version: tosca_simple_yaml_1_3

description: A shop and a report on one catalogue, each looked after by its own team.

node_types:
  example.Service:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      title: { type: string }
    attributes:
      folder: { type: string }
    interfaces:
      Standard:
        inputs:
          TITLE: { type: string, default: { get_property: [SELF, title] } }
        operations:
          create: scripts/service.sh
          delete: scripts/service.sh

relationship_types:
  example.Reads:
    derived_from: tosca.relationships.DependsOn
    interfaces:
      Configure:
        inputs:
          READER: { type: string, default: { get_attribute: [SOURCE, folder] } }
          SUPPLIER: { type: string, default: { get_attribute: [TARGET, folder] } }
        operations:
          add_target: scripts/link.sh
          add_source: scripts/link.sh
          remove_target: scripts/link.sh
          remove_source: scripts/link.sh

topology_template:
  inputs:
    shop_title: { type: string, description: Only the shop's team needs to know it }

  node_templates:
    catalogue_vm:
      type: tosca.nodes.Compute
      capabilities: &up_to_three
        scalable:
          properties: { min_instances: 1, max_instances: 3 }
    catalogue:
      type: example.Service
      properties: { title: Catalogue }
      requirements:
        - host: catalogue_vm

    shop_vm:
      type: tosca.nodes.Compute
      capabilities: *up_to_three
    shop:
      type: example.Service
      properties: { title: { get_input: shop_title } }
      requirements:
        - host: shop_vm
        - dependency: { node: catalogue, relationship: example.Reads }

    report_vm:
      type: tosca.nodes.Compute
    report:
      type: example.Service
      properties: { title: Report }
      requirements:
        - host: report_vm
        - dependency: { node: catalogue, relationship: example.Reads }

  policies:
    - data: { type: topoplan.policies.Split, targets: [catalogue] }
    - front: { type: topoplan.policies.Split, targets: [shop] }
    - office: { type: topoplan.policies.Split, targets: [report] }

  outputs:
    catalogue_folder: { value: { get_attribute: [catalogue, folder] } }
