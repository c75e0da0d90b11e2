- hosts: all
  gather_facts: false
  tasks:
    - name: Listen on the port
      ansible.builtin.copy:
        dest: /etc/apache2/ports.conf
        mode: "644"
        content: |
          Listen {{ HttpPort | int }}

    - name: Serve the application's folder
      ansible.builtin.copy:
        dest: /etc/apache2/sites-available/000-default.conf
        mode: "644"
        content: |
          ServerName localhost
          <VirtualHost *:{{ HttpPort | int }}>
            DocumentRoot /var/www/sugarcrm
          </VirtualHost>
