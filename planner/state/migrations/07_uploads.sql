-- A node keeps files by digest, for all fleets alike. These are the ones whose bytes a fleet's own token has sent.
CREATE TABLE space.uploads (
  fleet text NOT NULL,
  digest text NOT NULL,
  uploaded_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (fleet, digest));
