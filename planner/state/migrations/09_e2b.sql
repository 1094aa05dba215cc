-- What the E2B face knows of the claims that it has made.
CREATE TABLE space.e2b_sandboxes (
  id text PRIMARY KEY,  -- a claim's; no reference, so that ending a claim costs no more
  options json NOT NULL,
  holders text[] NOT NULL,  -- the tokens that have been given access to it, the latest first
  pause_at timestamptz,  -- when a server is to pause it
  paused_at timestamptz,  -- since when it waits for a connect
  samples jsonb NOT NULL DEFAULT '[]',  -- of its use of processors, memory and disk
  created_at timestamptz NOT NULL DEFAULT now());

-- Watches that are polled. Each is a task of the sandbox's daemon, which keeps its events.
CREATE TABLE space.e2b_watchers (
  id text PRIMARY KEY,
  sandbox_id text NOT NULL REFERENCES space.e2b_sandboxes ON DELETE CASCADE,
  taken bigint NOT NULL,  -- the offset in its output
  polled_at timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON space.e2b_watchers (sandbox_id);

-- A template's name is looked for among the pools at each create.
CREATE INDEX ON space.resources (fleet) WHERE id LIKE 'pool-%';
