CREATE TABLE space.port_links (
  hash text PRIMARY KEY,  -- of the secret in its URL
  token_id text NOT NULL,
  sandbox_id text NOT NULL,  -- no reference: it is a claim's or a resource's
  port integer NOT NULL,
  expires_at timestamptz NOT NULL);
CREATE INDEX ON space.port_links (sandbox_id);
