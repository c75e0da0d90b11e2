tosca_definitions_version: tosca_simple_yaml_1_3

dsl_definitions:
  service_script: &service_script
    implementation:
      primary: scripts/service.sh
      dependencies: [scripts/serve.mjs, scripts/targets.mjs, scripts/control.mjs]
      timeout: 60
  node_path: &node_path
    NODE_BINARY: { type: string, default: { get_input: node_path } }

artifact_types:
  softcare.artifacts.NodeApp:
    derived_from: tosca.artifacts.Deployment
    description: A folder whose app.mjs exports a request handler.

interface_types:
  softcare.interfaces.Health:
    derived_from: tosca.interfaces.Root
    operations:
      check: { description: Fails unless the service's own process answers. }
      test: { description: "Fails unless the service delivers its data, which takes the services behind it." }

  softcare.interfaces.State:
    derived_from: tosca.interfaces.Root
    operations:
      backup: { description: Writes all records to the file $TOPOPLAN_STATE. }
      restore: { description: Replaces all records with those in the file $TOPOPLAN_STATE. }

relationship_types:
  softcare.relationships.Calls:
    derived_from: tosca.relationships.ConnectsTo
    interfaces:
      Configure:
        operations:
          add_target:
            implementation: scripts/connection.sh
            inputs:
              TARGET_API: { type: string, default: { get_property: [TARGET, api] } }
              TARGET_URL: { type: string, default: { get_attribute: [TARGET, url] } }
          remove_target: scripts/connection.sh

node_types:
  softcare.nodes.Service:
    derived_from: tosca.nodes.SoftwareComponent
    description: An HTTP service, whose code is the deployment artifact `code`.
    properties:
      api: { type: string, description: The name under which other services call it. }
      fixed_port: { type: integer, default: 0, description: With 0 it picks a free port. }
    attributes:
      port: { type: integer }
      url: { type: string }
    capabilities:
      endpoint: tosca.capabilities.Endpoint
    requirements:
      - service:
          capability: tosca.capabilities.Endpoint
          relationship: softcare.relationships.Calls
          occurrences: [0, UNBOUNDED]
    interfaces:
      Standard:
        inputs: *node_path
        operations:
          create:
            <<: *service_script
            inputs:
              CODE: { type: string, default: { get_artifact: [SELF, code] } }
          start:
            <<: *service_script
            inputs:
              BIND_ADDRESS: { type: string, default: { get_attribute: [HOST, private_address] } }
              PUBLIC_ADDRESS: { type: string, default: { get_attribute: [HOST, public_address] } }
              FIXED_PORT: { type: integer, default: { get_property: [SELF, fixed_port] } }
          stop: *service_script
          delete: *service_script
      Health:
        type: softcare.interfaces.Health
        inputs: *node_path
        operations:
          check: *service_script
          test: *service_script

  softcare.nodes.Dashboard:
    derived_from: softcare.nodes.Service
    properties:
      api: { type: string, default: dashboard }
      title: { type: string }
    interfaces:
      Standard:
        operations:
          start:
            inputs:
              TITLE: { type: string, default: { get_property: [SELF, title] } }

  softcare.nodes.Database:
    derived_from: softcare.nodes.Service
    properties:
      api: { type: string, default: database }
      first_records: { type: list, default: [], description: What it holds when it is new. }
    capabilities:
      endpoint: tosca.capabilities.Endpoint.Database
    artifacts:
      code: { type: softcare.artifacts.NodeApp, file: services/database }
    interfaces:
      Standard:
        operations:
          configure:
            implementation: scripts/database.sh
            inputs:
              FIRST_RECORDS: { type: list, default: { get_property: [SELF, first_records] } }
      State:
        type: softcare.interfaces.State
        operations:
          backup: scripts/database.sh
          restore: scripts/database.sh
