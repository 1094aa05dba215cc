CREATE TABLE space.fleet_facts (
  fleet text PRIMARY KEY,  -- no reference: an apply with no changes makes no fleet
  facts json NOT NULL);

CREATE TABLE space.credential_store (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  generation bigint NOT NULL DEFAULT 0,
  key_id text NOT NULL DEFAULT '');
INSERT INTO space.credential_store DEFAULT VALUES;

CREATE TABLE space.credential_values (
  fleet text NOT NULL,  -- no reference: a value may come before the first apply
  name text NOT NULL,
  scope text NOT NULL,
  holder text NOT NULL,
  sealed text NOT NULL,
  revoked boolean NOT NULL,
  source text NOT NULL,
  author text NOT NULL,
  changed_at timestamptz NOT NULL,
  generation bigint NOT NULL,
  goes_with text NOT NULL DEFAULT '',  -- the id of a resource that an apply is deleting or renaming
  PRIMARY KEY (fleet, name, scope, holder));

CREATE TABLE space.operator_file (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  contents json NOT NULL,
  author text NOT NULL,
  applied_at timestamptz NOT NULL);

CREATE TABLE space.audit (
  time timestamptz NOT NULL,
  journal text NOT NULL,
  number bigint NOT NULL,
  node text NOT NULL,
  fleet text NOT NULL,  -- no reference: entries outlive what they name
  sandbox_id text NOT NULL,
  address text NOT NULL,
  protocol text NOT NULL,
  host text NOT NULL,
  port integer NOT NULL,
  method text NOT NULL,
  path text NOT NULL,
  outcome text NOT NULL,
  policy text NOT NULL,
  rule text NOT NULL,
  credential text NOT NULL,
  reason text NOT NULL,
  count bigint NOT NULL,
  PRIMARY KEY (time, journal, number));
CREATE INDEX ON space.audit (fleet, address, time);
