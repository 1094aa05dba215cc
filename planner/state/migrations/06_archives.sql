-- What its node last said of each sandbox's uploads. A node frees a suspended sandbox only once that is here.
CREATE TABLE space.archives (
  id text PRIMARY KEY,  -- a declared sandbox's or a claim's
  fleet text NOT NULL,
  node text NOT NULL,
  sequence bigint NOT NULL,
  status json NOT NULL,
  -- Both are set while it is being handed to another node.
  moving_from text,
  moving_to text,
  CHECK ((moving_from IS NULL) = (moving_to IS NULL)));
CREATE INDEX ON space.archives (id) WHERE moving_to IS NOT NULL;
