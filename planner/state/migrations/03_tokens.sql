CREATE TABLE space.tokens (
  id text COLLATE "C" PRIMARY KEY,
  hash text COLLATE "C" NOT NULL UNIQUE,
  name text NOT NULL,
  role text NOT NULL,
  fleets jsonb NOT NULL,  -- in these two, an empty list means all
  pools jsonb NOT NULL,
  created_by text COLLATE "C",
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz NOT NULL,
  revoked_at timestamptz);
CREATE INDEX ON space.tokens (created_by);

-- Requests that came with an idempotency key, or that may go on after their reply.
CREATE TABLE space.requests (
  id text COLLATE "C" PRIMARY KEY,
  token_id text NOT NULL,
  operation text NOT NULL,
  fingerprint text NOT NULL,
  change_id text NOT NULL,
  attempt text NOT NULL,
  server integer,  -- the advisory lock of the server that runs it; null once it has ended
  status integer,  -- these two stay null if that server died
  reply text,      -- sealed with a key that only the token gives
  is_final boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  expires_at timestamptz NOT NULL);
CREATE INDEX ON space.requests (expires_at);
