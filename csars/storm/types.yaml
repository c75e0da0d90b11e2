tosca_definitions_version: tosca_simple_yaml_1_3

relationship_types:
  storm.relationships.Joins:
    derived_from: tosca.relationships.ConnectsTo
    interfaces:
      Configure:
        operations:
          pre_configure_source:
            implementation: scripts/connect.sh
            inputs:
              PEER: { type: string, default: { get_attribute: [TARGET, tosca_name] } }
              PEER_URL: { type: string, default: { get_attribute: [TARGET, url] } }

node_types:
  storm.nodes.WorkerHost:
    derived_from: tosca.nodes.Compute
    capabilities:
      scalable:
        type: tosca.capabilities.Scalable
        properties:
          max_instances: { type: integer, default: 10 }
          default_instances: { type: integer, default: 2 }

  storm.nodes.StandIn:
    derived_from: tosca.nodes.SoftwareComponent
    description: A small daemon in the place of ZooKeeper, Nimbus or a supervisor, by its node's name.
    attributes:
      url: { type: string }
    capabilities:
      endpoint: tosca.capabilities.Endpoint
    requirements:
      - peer:
          capability: tosca.capabilities.Endpoint
          relationship: storm.relationships.Joins
          occurrences: [0, UNBOUNDED]
    interfaces:
      Standard:
        operations:
          create:
            implementation: { primary: scripts/daemon.sh, dependencies: [scripts/stand-in.mjs] }
          configure: scripts/daemon.sh
          start:
            implementation: scripts/daemon.sh
            inputs:
              ADDRESS: { type: string, default: { get_attribute: [HOST, private_address] } }
          stop: scripts/daemon.sh
          delete: scripts/daemon.sh
