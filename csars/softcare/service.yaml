tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: softcare

description: A dashboard over three services, each with a database. Every module has a host of its own.

imports:
  - types.yaml

topology_template:
  inputs:
    title:
      type: string
      description: The dashboard's heading.
      default: Softcare
    dashboard_port:
      type: integer
      description: The dashboard's port. With 0 it picks a free one.
      default: 0
      constraints:
        - in_range: [0, 65535]
    node_path:
      type: string
      description: The path of `node` on the hosts, if it is neither on the PATH nor in a usual place.
      default: ""

  node_templates:
    dashboard:
      type: softcare.nodes.Dashboard
      properties:
        title: { get_input: title }
        fixed_port: { get_input: dashboard_port }
      artifacts:
        code: { type: softcare.artifacts.NodeApp, file: services/dashboard }
      requirements:
        - host: vm_dashboard
        - service: forum
        - service: multimedia
        - service: softcare_ws

    forum:
      type: softcare.nodes.Service
      properties:
        api: forum
      artifacts:
        code: { type: softcare.artifacts.NodeApp, file: services/forum }
      requirements:
        - host: vm_forum
        - service: forum_db

    multimedia:
      type: softcare.nodes.Service
      properties:
        api: multimedia
      artifacts:
        code: { type: softcare.artifacts.NodeApp, file: services/multimedia }
      requirements:
        - host: vm_multimedia
        - service: multimedia_db

    softcare_ws:
      type: softcare.nodes.Service
      properties:
        api: care
      artifacts:
        code: { type: softcare.artifacts.NodeApp, file: services/softcare-ws }
      requirements:
        - host: vm_softcare_ws
        - service: softcare_db

    forum_db:
      type: softcare.nodes.Database
      properties:
        first_records:
          - { text: Welcome to the forum. Ask anything about care at home. }
          - { text: Which pill organiser is easiest to open? }
      requirements:
        - host: vm_forum_db

    multimedia_db:
      type: softcare.nodes.Database
      properties:
        first_records:
          - { title: Seated exercises, seconds: 720 }
          - { title: Preventing falls at home, seconds: 450 }
          - { title: Breathing for better sleep, seconds: 305 }
      requirements:
        - host: vm_multimedia_db

    softcare_db:
      type: softcare.nodes.Database
      properties:
        first_records:
          - { time: "15:00", task: Walk in the garden }
          - { time: "08:00", task: Measure blood pressure }
          - { time: "12:30", task: Lunch and midday tablets }
      requirements:
        - host: vm_softcare_db

    vm_forum:
      type: tosca.nodes.Compute
      capabilities:
        scalable:
          properties: { min_instances: 1, max_instances: 5, default_instances: 1 }
    vm_dashboard: { type: tosca.nodes.Compute }
    vm_multimedia: { type: tosca.nodes.Compute }
    vm_softcare_ws: { type: tosca.nodes.Compute }
    vm_forum_db: { type: tosca.nodes.Compute }
    vm_multimedia_db: { type: tosca.nodes.Compute }
    vm_softcare_db: { type: tosca.nodes.Compute }

  outputs:
    url:
      description: The dashboard's page.
      value: { get_attribute: [dashboard, url] }
