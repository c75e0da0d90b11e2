- hosts: all
  gather_facts: false
  tasks:
    # Ansible's apt module would first need python3-apt on the machine.
    - name: Install the PHP module
      ansible.builtin.command: apt-get install -y -qq --no-install-recommends libapache2-mod-php php-mysql
      environment: { DEBIAN_FRONTEND: noninteractive }

    - name: Load it
      ansible.builtin.command: service apache2 restart
