CREATE TABLE space.claims (
  id text PRIMARY KEY,
  number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,  -- the order of lists
  fleet text NOT NULL,
  pool_id text NOT NULL,  -- no reference: a claim outlives its pool
  pool text NOT NULL,  -- the pool's address at the time of the claim
  node text NOT NULL,
  node_id text NOT NULL,  -- which machine that was; empty if the fleet does not say
  labels jsonb NOT NULL,
  egress json,  -- the caller's narrowing
  fork_of text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  asked_at timestamptz NOT NULL DEFAULT now(),  -- when a server last set out to make it
  -- These three follow the node.
  state text NOT NULL DEFAULT 'starting',
  cold_reason text,  -- empty if it was warm, and null until the node has answered
  expires_at timestamptz NOT NULL)
  -- Rows come and go by the thousand, and few are alive at once.
  WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 200);
CREATE INDEX ON space.claims (pool_id);
CREATE INDEX ON space.resources (fleet, address);

-- Whether a pool has room for a claim. The answer holds until the transaction ends. It is a function because only there
-- does the count see what was committed during the wait for the lock.
CREATE FUNCTION space.has_seat(wanted_pool text, most bigint, claim text) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(1936744804, hashtext(wanted_pool));
  RETURN (SELECT count(*) < most OR coalesce(bool_or(id = claim), false)
          FROM space.claims WHERE pool_id = wanted_pool AND expires_at > now());
END
$$;
