// Tests and benchmarks must never reach the installation that the developer's shell points to.
for (const name of ['HOME', 'DATABASE_URL', 'KEY', 'SERVER', 'TOKEN', 'TOKEN_FILE'])
  delete process.env[`TOPOPLAN_${name}`];
