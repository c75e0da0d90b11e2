/** The normative types of the Simple Profile, wide enough for 1.0 to 2.0, and topoplan's own. */
export const BUILT_IN_TYPES = `
dsl_definitions:
  - &text { type: string, required: false }
  - &integer { type: integer, required: false }
  - &size { type: scalar-unit.size, required: false }
  - &port { type: PortDef, required: false }
  - &range { type: range, required: false, constraints: [in_range: [1, 65535]] }
  - &credential { type: Credential, required: false }
  - &many [0, UNBOUNDED]

data_types:
  tosca.datatypes.Root: {}
  tosca.datatypes.json: { derived_from: string }
  tosca.datatypes.xml: { derived_from: string }
  tosca.datatypes.Credential:
    properties:
      protocol: *text
      token_type: { type: string, default: password }
      token: { type: string }
      keys: { type: map, entry_schema: string, required: false }
      user: *text
  tosca.datatypes.TimeInterval:
    properties: { start_time: { type: timestamp }, end_time: { type: timestamp } }
  tosca.datatypes.network.NetworkInfo:
    properties:
      network_name: *text
      network_id: *text
      addresses: &addresses { type: list, entry_schema: string, required: false }
  tosca.datatypes.network.PortInfo:
    properties: { port_name: *text, port_id: *text, network_id: *text, mac_address: *text, addresses: *addresses }
  tosca.datatypes.network.PortDef: { derived_from: integer, constraints: [in_range: [1, 65535]] }
  tosca.datatypes.network.PortSpec:
    properties:
      protocol: { type: string, default: tcp, constraints: [valid_values: [udp, tcp, igmp]] }
      target: *port
      target_range: *range
      source: *port
      source_range: *range

artifact_types:
  tosca.artifacts.Root: {}
  tosca.artifacts.File: {}
  tosca.artifacts.template: {}
  tosca.artifacts.Deployment: {}
  tosca.artifacts.Deployment.Image: { derived_from: Deployment }
  tosca.artifacts.Deployment.Image.VM: { derived_from: Deployment.Image }
  tosca.artifacts.Deployment.Image.Container.Docker: { derived_from: Deployment.Image }
  tosca.artifacts.Implementation: {}
  tosca.artifacts.Implementation.Bash: { derived_from: Implementation }
  tosca.artifacts.Implementation.Python: { derived_from: Implementation }
  topoplan.artifacts.Ansible: { derived_from: Implementation }
  topoplan.artifacts.Puppet: { derived_from: Implementation }
  topoplan.artifacts.Chef: { derived_from: Implementation }
  topoplan.artifacts.Juju: { derived_from: Implementation }
  topoplan.artifacts.Rest: { derived_from: Implementation }
  topoplan.artifacts.Soap: { derived_from: Implementation }
  topoplan.artifacts.War: { derived_from: Implementation }

capability_types:
  tosca.capabilities.Root: {}
  tosca.capabilities.Node: {}
  tosca.capabilities.Attachment: {}
  tosca.capabilities.Container:
    # 1.0 has these here, later versions on Compute.
    properties:
      name: *text
      num_cpus: { type: integer, required: false, constraints: [greater_or_equal: 1] }
      cpu_frequency: { type: scalar-unit.frequency, required: false, constraints: [greater_or_equal: 0.1 GHz] }
      disk_size: *size
      mem_size: *size
  tosca.capabilities.Compute: { derived_from: Container }
  tosca.capabilities.Network: { properties: { name: *text } }
  tosca.capabilities.Storage: { properties: { name: *text } }
  tosca.capabilities.Endpoint:
    properties:
      protocol: { type: string, default: tcp }
      port: *port
      secure: { type: boolean, default: false }
      url_path: *text
      port_name: *text
      network_name: { type: string, default: PRIVATE }
      initiator: { type: string, default: source, constraints: [valid_values: [source, target, peer]] }
      ports: { type: map, entry_schema: PortSpec, required: false }
    attributes: { ip_address: *text }
  tosca.capabilities.Endpoint.Public:
    derived_from: Endpoint
    properties: { network_name: { default: PUBLIC }, floating: { type: boolean, default: false }, dns_name: *text }
  tosca.capabilities.Endpoint.Admin:
    derived_from: Endpoint
    # The credential is topoplan's addition, for logging in to a machine.
    properties: { secure: { default: true }, credential: *credential }
  tosca.capabilities.Endpoint.Database: { derived_from: Endpoint }
  tosca.capabilities.OperatingSystem:
    properties: { architecture: *text, type: *text, distribution: *text, version: { type: version, required: false } }
  tosca.capabilities.Scalable:
    # The maximum has no type, because it may be UNBOUNDED.
    properties: { min_instances: { type: integer, default: 1 }, max_instances: { default: 1 }, default_instances: *integer }
  tosca.capabilities.network.Bindable: { derived_from: Node }
  tosca.capabilities.network.Linkable: { derived_from: Node }

interface_types:
  tosca.interfaces.Root: {}
  tosca.interfaces.node.lifecycle.Standard:
    operations: { create, configure, start, stop, delete, modify }
  tosca.interfaces.relationship.Configure:
    operations: { pre_configure_source, pre_configure_target, post_configure_source, post_configure_target,
      add_target, add_source, target_changed, remove_target, remove_source }

relationship_types:
  tosca.relationships.Root:
    attributes: &identity { tosca_id: *text, tosca_name: *text, state: *text }
    interfaces: { Configure: { type: Configure } }
  tosca.relationships.DependsOn: {}
  tosca.relationships.HostedOn: {}
  tosca.relationships.ConnectsTo: { properties: { credential: *credential } }
  tosca.relationships.AttachesTo:
    properties: { location: { type: string, constraints: [min_length: 1] }, device: *text }
  tosca.relationships.RoutesTo: { derived_from: ConnectsTo }
  tosca.relationships.network.LinksTo: { derived_from: DependsOn }
  tosca.relationships.network.BindsTo: { derived_from: DependsOn }

node_types:
  tosca.nodes.Root:
    attributes: *identity
    capabilities: { feature: Node }
    requirements: [dependency: { capability: Node, relationship: DependsOn, occurrences: *many }]
    interfaces: { Standard: { type: Standard } }
  tosca.nodes.Abstract.Compute: { capabilities: { host: Compute } }
  tosca.nodes.Compute:
    derived_from: Abstract.Compute
    attributes:
      private_address: *text
      public_address: *text
      networks: { type: map, entry_schema: NetworkInfo }
      ports: { type: map, entry_schema: PortInfo }
    capabilities: { os: OperatingSystem, endpoint: Endpoint.Admin, scalable: Scalable, binding: Bindable }
    requirements: [local_storage: { capability: Attachment, relationship: AttachesTo, occurrences: *many }]
  tosca.nodes.SoftwareComponent:
    properties: { component_version: { type: version, required: false }, admin_credential: *credential }
    requirements: [host: { capability: Container, node: Compute, relationship: HostedOn }]
  tosca.nodes.WebServer:
    derived_from: SoftwareComponent
    capabilities: { data_endpoint: Endpoint, admin_endpoint: Endpoint.Admin, host: Compute }
  tosca.nodes.WebApplication:
    properties: { context_root: *text }
    capabilities: { app_endpoint: Endpoint }
    requirements: [host: { capability: Container, node: WebServer, relationship: HostedOn }]
  tosca.nodes.DBMS:
    derived_from: SoftwareComponent
    properties: { root_password: *text, port: *integer }
    capabilities: { host: Compute }
  tosca.nodes.Database:
    # The standard demands a name. Other tools do not, and real files lack it.
    properties: { name: *text, port: *integer, user: *text, password: *text }
    capabilities: { database_endpoint: Endpoint.Database }
    requirements: [host: { capability: Container, node: DBMS, relationship: HostedOn }]
  tosca.nodes.Abstract.Storage:
    properties: { name: { type: string }, size: { type: scalar-unit.size, default: 0 MB } }
  tosca.nodes.Storage.ObjectStorage:
    derived_from: Abstract.Storage
    properties: { maxsize: *size }
    capabilities: { storage_endpoint: Endpoint }
  tosca.nodes.Storage.BlockStorage:
    derived_from: Abstract.Storage
    # Before 1.2 it had no name.
    properties: { name: *text, size: { default: 1 MB }, volume_id: *text, snapshot_id: *text }
    capabilities: { attachment: Attachment }
  tosca.nodes.Container.Runtime:
    derived_from: SoftwareComponent
    capabilities: { host: Compute, scalable: Scalable }
  tosca.nodes.Container.Application:
    requirements:
      - host: { capability: Container, node: Container.Runtime, relationship: HostedOn }
      - storage: { capability: Storage, occurrences: *many }
      - network: { capability: Endpoint, occurrences: *many }
  tosca.nodes.Container.Application.Docker: { derived_from: Container.Application }
  tosca.nodes.LoadBalancer:
    properties: { algorithm: *text }
    capabilities: { client: Endpoint.Public }
    requirements: [application: { capability: Endpoint, relationship: RoutesTo, occurrences: *many }]
  tosca.nodes.network.Network:
    properties:
      ip_version: { type: integer, default: 4, constraints: [valid_values: [4, 6]] }
      cidr: *text
      start_ip: *text
      end_ip: *text
      gateway_ip: *text
      network_name: *text
      network_id: *text
      segmentation_id: *text
      network_type: *text
      physical_network: *text
      dhcp_enabled: { type: boolean, default: true }
    capabilities: { link: Linkable }
  tosca.nodes.network.Port:
    properties:
      ip_address: *text
      order: { type: integer, default: 0, constraints: [greater_or_equal: 0] }
      is_default: { type: boolean, default: false }
      ip_range_start: *text
      ip_range_end: *text
    requirements:
      - link: { capability: Linkable, relationship: LinksTo }
      - binding: { capability: Bindable, relationship: BindsTo }
  topoplan.nodes.SshHost:
    derived_from: Compute
    properties: { address: { type: string }, ssh_user: *text, ssh_port: *port, ssh_password: *text, ssh_private_key: *text }
    attributes:
      public_address: { default: { get_property: [SELF, address] } }
      private_address: { default: { get_property: [SELF, address] } }

group_types:
  tosca.groups.Root: {}

policy_types:
  tosca.policies.Root: {}
  tosca.policies.Placement: {}
  tosca.policies.Scaling: {}
  tosca.policies.Update: {}
  tosca.policies.Performance: {}
  topoplan.policies.Location: { derived_from: Placement, properties: { location: { type: string } } }
  topoplan.policies.Order: { properties: { first: { type: string }, next: { type: string } } }
  topoplan.policies.Split: {}
  topoplan.policies.Retry:
    properties:
      retries: { type: integer, constraints: [greater_or_equal: 0] }
      delay: { type: float, default: 1, constraints: [greater_or_equal: 0] }
      backoff: { type: float, default: 2, constraints: [greater_or_equal: 1] }
      operations: { type: list, entry_schema: string, required: false }
`;

/** The other names of a normative type: `Compute`, `tosca:Compute`, and those from before it moved to a family. */
export function aliasesOf(name: string): string[] {
  const [, section, short] = /^(tosca\.\w+\.)(.+)$/.exec(name) ?? [];
  if (short === undefined) return [];
  const shortest = short.replace(/^(network|node\.lifecycle|relationship|Storage|Implementation)\./, '');
  const inProfile2 = short.replace(/^node\.lifecycle\./, 'Lifecycle.').replace(/^relationship\./, 'Relationship.');
  return [inProfile2, short, `tosca:${short}`, shortest, `tosca:${shortest}`, `${section}${shortest}`];
}
