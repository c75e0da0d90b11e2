$port = Integer($facts['dbport'])

file { '/etc/mysql/mariadb.conf.d/90-sugarcrm.cnf':
  mode    => '0644',
  content => @("SETTINGS"),
    [mysqld]
    bind-address = 0.0.0.0
    port = ${port}
    skip-name-resolve
    | SETTINGS
}
