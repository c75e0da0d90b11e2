/** The types of the Simple Profile for NFV 1.0, which a file gets by naming that profile as its version. */
export const NFV_TYPES = `
dsl_definitions:
  - &text { type: string }
  - &texts { type: list, entry_schema: string }
  - &optional [0, UNBOUNDED]

capability_types:
  tosca.capabilities.nfv.VirtualBindable: { derived_from: Bindable }
  tosca.capabilities.nfv.VirtualLinkable: { derived_from: Linkable }
  tosca.capabilities.nfv.Forwarder: {}
  tosca.capabilities.nfv.Metric: {}
  tosca.capabilities.nfv.HA: {}
  tosca.capabilities.nfv.HA.ActiveActive: { derived_from: nfv.HA }
  tosca.capabilities.nfv.HA.ActivePassive: { derived_from: nfv.HA }

relationship_types:
  tosca.relationships.nfv.VirtualBindsTo: { derived_from: BindsTo }
  tosca.relationships.nfv.VirtualLinksTo: { derived_from: LinksTo }
  tosca.relationships.nfv.ForwardsTo: {}
  tosca.relationships.nfv.Monitor: { derived_from: ConnectsTo }
  tosca.relationships.nfv.HA: {}

node_types:
  tosca.nodes.nfv.VDU:
    derived_from: Compute
    capabilities: { virtualbinding: nfv.VirtualBindable, monitoring_parameter: nfv.Metric, high_availability: nfv.HA }
    requirements: [high_availability: { capability: nfv.HA, relationship: nfv.HA, occurrences: [0, 1] }]
  tosca.nodes.nfv.CP:
    derived_from: Port
    properties: { type: { type: string, required: false } }
    attributes: { address: *text }
    capabilities: { forwarder: nfv.Forwarder }
    requirements:
      - virtualBinding: { capability: nfv.VirtualBindable, relationship: nfv.VirtualBindsTo }
      - &onLink { virtualLink: { capability: nfv.VirtualLinkable, relationship: nfv.VirtualLinksTo } }
      # The two above take the place of a port's own.
      - binding: { occurrences: *optional }
      - link: { occurrences: *optional }
  tosca.nodes.nfv.VL:
    derived_from: Network
    properties: { vendor: *text }
    capabilities: { virtual_linkable: nfv.VirtualLinkable }
  tosca.nodes.nfv.VL.ELine: { derived_from: nfv.VL }
  tosca.nodes.nfv.VL.ELAN: { derived_from: nfv.VL }
  tosca.nodes.nfv.VL.ETree: { derived_from: nfv.VL }
  tosca.nodes.nfv.VNF:
    properties: { id: *text, vendor: *text, version: { type: version } }
    requirements: [*onLink]
  tosca.nodes.nfv.FP:
    properties: { policy: { type: string, required: false } }
    requirements: [forwarder: { capability: nfv.Forwarder, relationship: nfv.ForwardsTo, occurrences: *optional }]

group_types:
  tosca.groups.nfv.VNFFG:
    properties:
      vendor: *text
      version: *text
      number_of_endpoints: { type: integer }
      connection_point: *texts
      constituent_vnfs: *texts
      dependent_virtual_link: *texts
`;
