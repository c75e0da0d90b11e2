#!/bin/sh
set -eu
quoted() { printf '%s%s%s' "$1" "$(printf '%s' "$2" | sed "s/$1/$1$1/g")" "$1"; }
database=$(quoted '`' "$DBName")
account="$(quoted "'" "$DBUser")@'%'"

mariadb --default-character-set=utf8mb4 --binary-mode <<SQL
SET sql_mode = 'NO_BACKSLASH_ESCAPES';
CREATE DATABASE IF NOT EXISTS $database CHARACTER SET utf8mb4;
CREATE TABLE IF NOT EXISTS $database.contacts (
  id INT AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(200) NOT NULL,
  email VARCHAR(200) NOT NULL
);
CREATE OR REPLACE USER $account IDENTIFIED BY $(quoted "'" "$DBPassword");
GRANT SELECT, INSERT ON $database.contacts TO $account;
SQL
