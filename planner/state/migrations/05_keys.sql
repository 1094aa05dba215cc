-- The data keys of credentials that name a customer's key.
CREATE TABLE space.credential_keys (
  id text PRIMARY KEY,
  fleet text NOT NULL,  -- no reference, as in credential_values
  customer_key json NOT NULL,
  envelope text NOT NULL);

ALTER TABLE space.credential_values ADD COLUMN data_key text NOT NULL DEFAULT '';
