CREATE TABLE space.migrations (
  version integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now());

CREATE TABLE space.installation (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  id uuid NOT NULL DEFAULT gen_random_uuid());
INSERT INTO space.installation DEFAULT VALUES;

CREATE TABLE space.fleets (
  name text PRIMARY KEY,
  revision bigint NOT NULL,
  outputs json NOT NULL DEFAULT '{}',
  checks json NOT NULL DEFAULT '[]',
  node_ids json NOT NULL DEFAULT '{}');

CREATE TABLE space.revisions (
  fleet text NOT NULL REFERENCES space.fleets,
  number bigint NOT NULL,
  author text NOT NULL,
  started_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  outcome text,
  git_commit text,
  dirty boolean,
  folder text,
  origin json,
  plan json,
  PRIMARY KEY (fleet, number));

CREATE TABLE space.resources (
  id text PRIMARY KEY,
  fleet text NOT NULL REFERENCES space.fleets,
  address text NOT NULL,
  attributes json NOT NULL,  -- not jsonb, which refuses a NUL in a string
  uses text[] NOT NULL,
  node text NOT NULL,
  generation bigint NOT NULL,
  status text NOT NULL CHECK (status IN ('pending', 'done', 'failed', 'deleting', 'superseded')),
  existed boolean NOT NULL,
  failure text NOT NULL,
  lifecycle json,  -- with depends_on; null where there is neither
  restore text NOT NULL);
CREATE INDEX ON space.resources (fleet);

CREATE TABLE space.lock_holders (
  fleet text PRIMARY KEY,
  backend_pid integer NOT NULL,
  user_name text NOT NULL,
  host text NOT NULL,
  pid bigint NOT NULL,
  since timestamptz NOT NULL);
