SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA space;
CREATE FUNCTION space.has_seat(wanted_pool text, most bigint, claim text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(1936744804, hashtext(wanted_pool));
  RETURN (SELECT count(*) < most OR coalesce(bool_or(id = claim), false)
          FROM space.claims WHERE pool_id = wanted_pool AND expires_at > now());
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE space.applied_migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.archives (
    id text NOT NULL,
    fleet text NOT NULL,
    node text NOT NULL,
    sequence bigint NOT NULL,
    status json NOT NULL,
    moving_from text,
    moving_to text,
    CONSTRAINT archives_check CHECK (((moving_from IS NULL) = (moving_to IS NULL)))
);
CREATE TABLE space.audit (
    "time" timestamp with time zone NOT NULL,
    journal text NOT NULL,
    number bigint NOT NULL,
    node text NOT NULL,
    fleet text NOT NULL,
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
    count bigint NOT NULL
);
CREATE TABLE space.claims (
    id text NOT NULL,
    number bigint NOT NULL,
    fleet text NOT NULL,
    pool_id text NOT NULL,
    pool text NOT NULL,
    node text NOT NULL,
    node_id text NOT NULL,
    labels jsonb NOT NULL,
    egress json,
    fork_of text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    asked_at timestamp with time zone DEFAULT now() NOT NULL,
    state text DEFAULT 'starting'::text NOT NULL,
    cold_reason text,
    expires_at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_threshold='200');
ALTER TABLE space.claims ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME space.claims_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE space.cluster (
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
CREATE TABLE space.credential_keys (
    id text NOT NULL,
    fleet text NOT NULL,
    customer_key json NOT NULL,
    envelope text NOT NULL
);
CREATE TABLE space.credential_store (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    key_id text DEFAULT ''::text NOT NULL,
    CONSTRAINT credential_store_only_row_check CHECK (only_row)
);
CREATE TABLE space.credential_values (
    fleet text NOT NULL,
    name text NOT NULL,
    scope text NOT NULL,
    holder text NOT NULL,
    sealed text NOT NULL,
    revoked boolean NOT NULL,
    source text NOT NULL,
    author text NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    generation bigint NOT NULL,
    goes_with text DEFAULT ''::text NOT NULL,
    data_key text DEFAULT ''::text NOT NULL
);
CREATE TABLE space.deliveries (
    node text NOT NULL COLLATE pg_catalog."C",
    node_id text NOT NULL,
    store uuid NOT NULL,
    generation bigint NOT NULL
);
CREATE TABLE space.drain_items (
    node text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    fleet text NOT NULL,
    address text NOT NULL,
    state text DEFAULT 'waiting'::text NOT NULL,
    to_node text DEFAULT ''::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    owed_wake boolean DEFAULT false NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT drain_items_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'moving'::text, 'blocked'::text, 'moved'::text])))
);
CREATE TABLE space.drains (
    node text NOT NULL COLLATE pg_catalog."C",
    terms json NOT NULL,
    request bigint DEFAULT 1 NOT NULL,
    answered bigint DEFAULT 0 NOT NULL,
    left_behind json DEFAULT '[]'::json NOT NULL
);
CREATE TABLE space.e2b_sandboxes (
    id text NOT NULL,
    options json NOT NULL,
    holders text[] NOT NULL,
    pause_at timestamp with time zone,
    paused_at timestamp with time zone,
    samples jsonb DEFAULT '[]'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.e2b_watchers (
    id text NOT NULL,
    sandbox_id text NOT NULL,
    taken bigint NOT NULL,
    polled_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.evictions (
    number bigint DEFAULT ((random() * ('9000000000000000'::numeric)::double precision))::bigint NOT NULL,
    node text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    keep text NOT NULL
);
CREATE TABLE space.failovers (
    number bigint NOT NULL,
    id text NOT NULL,
    fleet text NOT NULL,
    address text NOT NULL,
    from_node text NOT NULL COLLATE pg_catalog."C",
    to_node text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    state text DEFAULT 'waiting'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    blocked boolean DEFAULT false NOT NULL,
    shortfall text DEFAULT ''::text NOT NULL,
    was_awake boolean DEFAULT false NOT NULL,
    backup_at bigint DEFAULT 0 NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT failovers_state_check CHECK ((state = ANY (ARRAY['waiting'::text, 'preparing'::text, 'waking'::text, 'restored'::text, 'lost'::text])))
);
ALTER TABLE space.failovers ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME space.failovers_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE space.fleet_facts (
    fleet text NOT NULL,
    facts json NOT NULL
);
CREATE TABLE space.fleets (
    name text NOT NULL,
    revision bigint NOT NULL,
    outputs json DEFAULT '{}'::json NOT NULL,
    checks json DEFAULT '[]'::json NOT NULL,
    node_ids json DEFAULT '{}'::json NOT NULL,
    reconcile boolean DEFAULT false NOT NULL
);
CREATE TABLE space.former_nodes (
    peer_name text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    removed_at timestamp with time zone NOT NULL
);
CREATE TABLE space.installation (
    only_row boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE space.join_tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    labels jsonb NOT NULL,
    uses integer NOT NULL,
    used integer DEFAULT 0 NOT NULL,
    created_by text COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE space.leases (
    node text NOT NULL COLLATE pg_catalog."C",
    serial bigint NOT NULL,
    periods jsonb NOT NULL,
    hand_over_failure text DEFAULT ''::text NOT NULL
);
CREATE TABLE space.lock_holders (
    fleet text NOT NULL,
    backend_pid integer NOT NULL,
    user_name text NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE space.mends (
    number bigint NOT NULL,
    fleet text NOT NULL,
    revision bigint NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    author text NOT NULL,
    address text NOT NULL,
    id text NOT NULL,
    node text NOT NULL,
    code text NOT NULL,
    drift text NOT NULL,
    action text NOT NULL,
    outcome text,
    detail text DEFAULT ''::text NOT NULL
);
ALTER TABLE space.mends ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME space.mends_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE space.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.nodes (
    name text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL,
    url text NOT NULL,
    labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    state text DEFAULT 'active'::text NOT NULL,
    info json DEFAULT '{}'::json NOT NULL,
    joined_at timestamp with time zone DEFAULT now() NOT NULL,
    heard_at timestamp with time zone DEFAULT now() NOT NULL,
    removed_at timestamp with time zone,
    protocol integer DEFAULT 1 NOT NULL,
    peer_name text COLLATE pg_catalog."C",
    signing_request text DEFAULT ''::text NOT NULL,
    certificate_until timestamp with time zone DEFAULT now() NOT NULL,
    token_id text DEFAULT ''::text NOT NULL,
    token_labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    CONSTRAINT nodes_state_check CHECK ((state = ANY (ARRAY['active'::text, 'cordoned'::text, 'draining'::text, 'removed'::text])))
);
CREATE VIEW space.nodes_behind AS
 SELECT node.name
   FROM space.nodes node,
    space.credential_store wanted
  WHERE (wanted.only_row AND (node.state <> 'removed'::text) AND (wanted.generation > 0) AND (NOT (EXISTS ( SELECT 1
           FROM space.deliveries given
          WHERE ((given.node = node.name) AND (given.node_id = node.id) AND (given.store = wanted.id) AND (given.generation = wanted.generation))))));
CREATE TABLE space.operator_file (
    only_row boolean DEFAULT true NOT NULL,
    contents json NOT NULL,
    author text NOT NULL,
    applied_at timestamp with time zone NOT NULL,
    CONSTRAINT operator_file_only_row_check CHECK (only_row)
);
CREATE TABLE space.port_links (
    hash text NOT NULL,
    token_id text NOT NULL,
    sandbox_id text NOT NULL,
    port integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE space.reconciliations (
    fleet text NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE space.requests (
    id text NOT NULL COLLATE pg_catalog."C",
    token_id text NOT NULL,
    operation text NOT NULL,
    fingerprint text NOT NULL,
    change_id text NOT NULL,
    attempt text NOT NULL,
    server integer,
    status integer,
    reply text,
    is_final boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE space.resources (
    id text NOT NULL,
    fleet text NOT NULL,
    address text NOT NULL,
    attributes json NOT NULL,
    uses text[] NOT NULL,
    node text NOT NULL,
    generation bigint NOT NULL,
    status text NOT NULL,
    existed boolean NOT NULL,
    failure text NOT NULL,
    lifecycle json,
    restore text NOT NULL,
    copies json,
    CONSTRAINT resources_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'done'::text, 'failed'::text, 'deleting'::text, 'superseded'::text])))
);
CREATE TABLE space.revisions (
    fleet text NOT NULL,
    number bigint NOT NULL,
    author text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    outcome text,
    git_commit text,
    dirty boolean,
    folder text,
    origin json,
    plan json
);
CREATE TABLE space.server_urls (
    url text NOT NULL COLLATE pg_catalog."C",
    heard_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE UNLOGGED TABLE space.servers (
    id text NOT NULL,
    deaf_to jsonb NOT NULL,
    heard_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE space.shared_secrets (
    name text NOT NULL COLLATE pg_catalog."C",
    key_id text NOT NULL,
    sealed text NOT NULL
);
CREATE TABLE space.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    fleets jsonb NOT NULL,
    pools jsonb NOT NULL,
    created_by text COLLATE pg_catalog."C",
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE space.uploads (
    fleet text NOT NULL,
    digest text NOT NULL,
    uploaded_at timestamp with time zone DEFAULT now() NOT NULL
);
COPY space.applied_migrations (version, applied_at) FROM stdin;
10	2027-01-01 02:28:24.381141+00
11	2027-01-01 02:28:24.381141+00
12	2027-01-01 02:28:24.381141+00
13	2027-01-01 02:28:24.381141+00
14	2027-01-01 02:28:24.381141+00
\.
COPY space.archives (id, fleet, node, sequence, status, moving_from, moving_to) FROM stdin;
sandbox-5d7xd699trsa	example	local	1	{"failure":"","format":1,"id":"sandbox-5d7xd699trsa","newest":{"key_id":"installation","name":"sandbox-5d7xd699trsa.1798770509.f13b269e","sent":12280,"store_id":"installation-6d95de0bd7c2ae5e","stored":11751,"taken_at":1798770509},"overdue_at":0,"sequence":1,"suspended":true}	\N	\N
sandbox-he9gtz6yhmvg	example	local	1	{"failure":"","format":1,"id":"sandbox-he9gtz6yhmvg","newest":{"key_id":"key-b3z051stgmej","name":"sandbox-he9gtz6yhmvg.1798770509.a24db0e2","sent":12280,"store_id":"store-n2cmbd7mk2mw","stored":11751,"taken_at":1798770509},"overdue_at":0,"sequence":1,"suspended":true}	\N	\N
\.
COPY space.audit ("time", journal, number, node, fleet, sandbox_id, address, protocol, host, port, method, path, outcome, policy, rule, credential, reason, count) FROM stdin;
2027-01-01 02:28:29.102033+00	277d457c97c8ab90	1	local	example	claim-ubaeojoxsfn5xiw4fhr3muds	pool.spare	dns	collected.test	0			unlisted				not allowed by egress.web	1
2027-01-01 02:28:29.104994+00	277d457c97c8ab90	2	local	example	claim-ubaeojoxsfn5xiw4fhr3muds	pool.spare	dns	collected.test	0			unlisted				not allowed by egress.web	1
\.
COPY space.claims (id, number, fleet, pool_id, pool, node, node_id, labels, egress, fork_of, created_at, asked_at, state, cold_reason, expires_at) FROM stdin;
claim-ubaeojoxsfn5xiw4fhr3muds	1	example	pool-77jfsc4bds6v	pool.spare	local	node-d2901ee0bca89e96	{"team": "web"}	\N		2027-01-01 02:28:27.869953+00	2027-01-01 02:28:27.869953+00	running	pool_empty	2100-01-01 00:00:00+00
\.
COPY space.cluster (only_row) FROM stdin;
\.
COPY space.credential_keys (id, fleet, customer_key, envelope) FROM stdin;
839211d02a946143	example	{"aws_kms":null,"cache_seconds":300,"file":"/var/opt/throwaway-customer.key","vault_transit":null}	{"created_at":1798770505082,"format":1,"id":"839211d02a946143","key":"file:/var/opt/throwaway-customer.key","service":"file","version":"5f8a8916ce860b6f","wrapped":"5f8a8916ce860b6f:1:0QM3pIjY93Hs8/20PdZzEAmtARsPVo52aPzmJ6tIpteFe2PG5DWHgJJ2f/9AwstXKMRdofOptMT7bUJOq2NOs7UKIcugVaecpelanHJPzq0yRWJxVUl3M2VaoHXjOQpkDGONCRPIbofLUGXIul9FoBpcABaWtU6Z/sMp3b/EJsvOJEs=","wrapped_at":1798770505082}\n
\.
COPY space.credential_store (only_row, id, generation, key_id) FROM stdin;
t	7f2841e7-687e-434d-a873-f821a08872ee	4	d2eb7a0a96d0cd41
\.
COPY space.credential_values (fleet, name, scope, holder, sealed, revoked, source, author, changed_at, generation, goes_with, data_key) FROM stdin;
example	credential.plain	fleet		1:Pkn+7vaDPHf9OxRTjDsb79OylVTiDHbGNKmPDqqExnjoll8SjDF2oZAxOAcYuTHsF5Awq5Eo7Cs2PjQnZXqNI8prKg3ESAed6uAFGkodQNZftzjKWRYGR+H6BS/CBtj+oP/374Be4pFHSQ==	f		root@example	2027-01-01 02:28:24.800566+00	1		
example	credential.wrapped	fleet		1:ezDBIlIeNHJu2vqStTIG3OwOlbg7cAhqmPk72x3N1ntRw3XWspGJrsWJuza7mw1KC52FR54G8hCSEu9JdHQvYAC5VwdGgESQMoV7m5KwFqjo2RtT7akHjXMnMf6QCoo5YhA6bAa7Iltal8r2a9yndALu0KGQ0rgU5xIBUEHT+YwMKZ1ghG2MHkgAk+JliZKCxLMLe3Ap7P4EUthJdthl5OGPfOPwVlhRMDUOST8gOiKNpPahahm1QVjSn34LH8PMbGhfIMttmZOhojdqc6U7htmxn1MzNpu0pY7BvSegrOH9cinqMTxnLpQGm4UDpoTVQP/I3ESfbkEbSSy1hdRnaOZC7t0dwg==	f		root@example	2027-01-01 02:28:24.893655+00	2		839211d02a946143
\.
COPY space.deliveries (node, node_id, store, generation) FROM stdin;
\.
COPY space.drain_items (node, id, fleet, address, state, to_node, reason, owed_wake, failures, retry_at) FROM stdin;
\.
COPY space.drains (node, terms, request, answered, left_behind) FROM stdin;
\.
COPY space.e2b_sandboxes (id, options, holders, pause_at, paused_at, samples, created_at) FROM stdin;
\.
COPY space.e2b_watchers (id, sandbox_id, taken, polled_at) FROM stdin;
\.
COPY space.evictions (number, node, id, keep) FROM stdin;
\.
COPY space.failovers (number, id, fleet, address, from_node, to_node, state, reason, blocked, shortfall, was_awake, backup_at, changed_at) FROM stdin;
\.
COPY space.fleet_facts (fleet, facts) FROM stdin;
example	{"confirmations":0,"confirmed_commit":"","confirmed_revision":0,"given_secrets":{"password":"78434b687cb529dc15bb6fb3eb0c72c5"}}
\.
COPY space.fleets (name, revision, outputs, checks, node_ids, reconcile) FROM stdin;
example	3	{"password":{"sensitive":true,"value":"﷐password:78434b687cb529dc15bb6fb3eb0c72c5﷐"},"pool":{"sensitive":false,"value":"spare"}}	[{"from":["sandbox.dev"],"limit":0,"method":"","name":"check.stays-off-github","type":"cannot_reach","url":"https://api.github.com/"}]	{"local":"node-d2901ee0bca89e96"}	f
\.
COPY space.former_nodes (peer_name, id, removed_at) FROM stdin;
\.
COPY space.installation (only_row, id) FROM stdin;
t	af7f43af-ab58-4994-bb38-b5a045189f40
\.
COPY space.join_tokens (id, hash, name, labels, uses, used, created_by, created_at, expires_at, revoked_at) FROM stdin;
rox3qkjmn2jkpfuzolwwlxdp	sha256:10d43ff85e35f23e0a1f1d74c8e9ed49b340b93ede4ad5c459149b8a2873b31d		{}	1	1	\N	2027-01-01 02:28:30.115434+00	2027-01-01 03:28:30.115434+00	\N
\.
COPY space.leases (node, serial, periods, hand_over_failure) FROM stdin;
joined	1	{}	
\.
COPY space.lock_holders (fleet, backend_pid, user_name, host, pid, since) FROM stdin;
example	307	root	example	303	2027-01-01 02:28:29.800826+00
\.
COPY space.mends (number, fleet, revision, started_at, author, address, id, node, code, drift, action, outcome, detail) FROM stdin;
\.
COPY space.migrations (version, applied_at) FROM stdin;
1	2027-01-01 02:28:24.381141+00
2	2027-01-01 02:28:24.381141+00
3	2027-01-01 02:28:24.381141+00
4	2027-01-01 02:28:24.381141+00
5	2027-01-01 02:28:24.381141+00
6	2027-01-01 02:28:24.381141+00
7	2027-01-01 02:28:24.381141+00
8	2027-01-01 02:28:24.381141+00
9	2027-01-01 02:28:24.381141+00
10	2027-01-01 02:28:30.788872+00
\.
COPY space.nodes (name, id, url, labels, state, info, joined_at, heard_at, removed_at, protocol, peer_name, signing_request, certificate_until, token_id, token_labels) FROM stdin;
joined	node-4fe76ac524e7be27	https://127.0.0.1:7443	{"zone": "a"}	cordoned	{"accelerator":"none","capacity":null,"driver":"none","id":"node-4fe76ac524e7be27","keeps_disks_for":0,"pid":338,"reason":"SPACE_ACCEL is none","store_free":0,"version":"0.2.0"}	2027-01-01 02:28:30.788872+00	2027-01-01 02:28:30.844899+00	\N	1	642a93a5910e5a4b8d833408c12fe1802c3bf619.nodes.space.internal	-----BEGIN CERTIFICATE REQUEST-----\nMIG7MGICAQAwADBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABA9A72MIujhjDoz9\ngnWJtSC7ffs3EcQmleMcPVNio2kebITKNRvMjfEJRYTWbDAPLGQNGXiMa2T2wMMv\nNkmPbQGgADAKBggqhkjOPQQDAgNJADBGAiEA7JfyFFp15RK5sAHi16oviVJq2/N/\nxgbQYpeKtJBKSF0CIQD2hxFZDqAJeqpaZKfmPdI8vyc7TCRvJSkqEqeZTUmhuQ==\n-----END CERTIFICATE REQUEST-----\n	2027-01-31 02:28:30+00	rox3qkjmn2jkpfuzolwwlxdp	{}
\.
COPY space.operator_file (only_row, contents, author, applied_at) FROM stdin;
t	{"is_private":false,"path":"/var/opt/home/operator.yaml","proxy_user":"","secrets":{},"terms":{"credentials":{},"fleets":{},"key":null,"own_key":"","policy":{"allow":[],"deny":[{"as":"header","ca":"","credential":"","host":"paste.example.com","methods":[],"paths":[],"ports":[],"protocol":"http","range":null,"upstream":""}],"limits":{"bandwidth":null,"connections":null,"rate":null},"name":"operator"},"proxy":null,"shared":false,"store":{"folder":"/var/opt/installation","installation":"","s3":null},"vault":null},"version":1}	root@example	2027-01-01 02:28:25.055737+00
\.
COPY space.port_links (hash, token_id, sandbox_id, port, expires_at) FROM stdin;
\.
COPY space.reconciliations (fleet, due_at) FROM stdin;
\.
COPY space.requests (id, token_id, operation, fingerprint, change_id, attempt, server, status, reply, is_final, created_at, finished_at, expires_at) FROM stdin;
ldv6t7m4barrdxftvdh6oxt6	rrnytgvkybaixjithqnal57h	createSandbox	sha256:c08b2ab6d8a47e62fd4a2b31507a08b113813839aca30a8153143bf76fbb7aff	ubaeojoxsfn5xiw4fhr3muds	947f26c79599384a	\N	201	1:eIO2k3vbywhhWYqwRtCL9dbdQ12yQVAT7xexp4Er8+TLx7az/pqnQ0nxfQHt/V8mbHUO7WFZKu4TR7jnOsn+z8R4KY4uiiMQSNjBjl4ZdS21v4EpzN6VZgJrMwCBpWDAhCHLVM9QmrXDbD1gj19013pQYGG5i9Zt9Ve5unhbVwqAOuI34FS2rvposk8YWd7sAPWi01BHjsRv91joGP7f9J+8lo/QpixIaLYfWWiBgYo/v9NVltbmddQZbZvqTB8YXKEkpqCsIer7n+Fnv3OVSwuOS72eQjBfWZU3TDwY1ZK4kHo+lXcVYzZP2oRPuG79Y8mTpdWGbasdmmp8hLwOwqfmV+4gi2qK5iXD6OUhWKvqd6oIuEZ31j1jvl6NjoQjGTMB3lBh8DdCduaD6eBjZfMgEDyrUyEWvhjfVcfaXj2g1AzitCSPe0BQ8uZLg7uDmw09hgsMPe7NiffafKTr+d51VAt6W4BlG3ejmb2ff+dV9LoIFzp9c/gXudwAl5Ew8yJwog==	t	2027-01-01 02:28:27.868569+00	2027-01-01 02:28:28.086451+00	2100-01-01 00:00:00+00
\.
COPY space.resources (id, fleet, address, attributes, uses, node, generation, status, existed, failure, lifecycle, restore, copies) FROM stdin;
egress-qapck4ss9vas	example	module.code.egress.read	{"allow":[{"host":"api.github.com","methods":["GET"],"paths":["/repos/acme/app/**"],"ports":[443]},{"host":"codeload.github.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app.git/info/refs","/acme/app/info/refs"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app/archive/**","/acme/app/raw/**"],"ports":[443]},{"host":"github.com","methods":["POST"],"paths":["/acme/app.git/git-upload-pack","/acme/app/git-upload-pack"],"ports":[443]},{"host":"raw.githubusercontent.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]}]}	{}	local	1	done	t		\N		\N
egress-3zajbd9t27gc	example	module.index.egress.packages	{"allow":["packages.example.com"]}	{}	local	1	done	t		\N		\N
egress-p1znwy9p39k0	example	module.pinned.egress.docs	{"allow":["docs.example.com"]}	{}	local	1	done	t		\N		\N
credential-gj3smx50eyng	example	credential.plain	{"format":"Bearer {secret}","header":"Authorization","placeholder_env":"PLAIN_TOKEN"}	{}	local	1	done	t		\N		\N
key-b3z051stgmej	example	key.main	{"cache":"5m","file":"/var/opt/throwaway-customer.key"}	{}	local	1	done	t		\N		\N
store-n2cmbd7mk2mw	example	store.main	{"folder":"/var/opt/objects","location":"/var/opt/objects/"}	{}	local	1	done	t		\N		\N
credential-zg9cda09jc9c	example	credential.wrapped	{"format":"Bearer {secret}","header":"Authorization","key":"key.main"}	{key-b3z051stgmej}	local	1	done	t		\N		\N
egress-7j58myqsyf13	example	egress.web	{"allow":[{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUUqn/0+9nb9tGnyeRt51jqbTxlTkwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyODIzWhgPMjEy\\nNjEyMDgwMjI4MjNaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEA02t8q+4mzS/K7RcdIqDsmA/m5PjNki474S1F\\nvviRS2or7iKqNNTZdCMwQa5tQstimozB10mnm2rnw7iWdCduvyYRf5EcHWWjmRwB\\nLLuvJx/yodclD/U/Zx1dUMHTsllD1qqWzFepUFwzzEFRSDqv/Ze4+uKk0sSWfty+\\nHhJulX+6tHdhovKJwzCg/obglxev3uIvcgvuZSYSrAeP271EhLUiidcvwdIl3kY9\\neauOgLktpZOU39028dtIj1XMR9HgY112YILMdAtvJkKFzrrAY8EA1jzhpdRpFTf0\\n7zSNcP0aaC8OvxRnnBT3f9+H4uZZpVKm+yVJX+zEEkuyMEIgXwIDAQABo2swaTAd\\nBgNVHQ4EFgQUtE8hAwhFjgm+Q2oYTrt2koawg3AwHwYDVR0jBBgwFoAUtE8hAwhF\\njgm+Q2oYTrt2koawg3AwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEAoSoG/xuodY5WLyAynfz57jagLWJA\\nbLCdWqgjhgJwUnA2Ar3UiyQfhRfmBTstCfTeNvbDOd38x47dQQk5vWZxe1hz5nM2\\n6Z0r/THIOZFejilDBA8S6yaev1Ml72kavP3CylLVGbH/U1DvaqDQan9SxUbaDfBu\\njCa86Adi9M4ZwxX8lOCcZ1ooX9lhRv2ZyABSWahDN7i4/1MD2B7G/f0CgmOo67rR\\nR7NFhGdqRoEYcDg1atbsEuGl5y3C7le2fLnuSHagoBME6jVXYcGE60stOsSczoWe\\nBwjbnXgESdwBHh20y2EtPLVPv9uNglojK6gTOff6Zy7x3vamXHdZyhyJVg==\\n-----END CERTIFICATE-----\\n","credential":"credential.plain","host":"secure.test","paths":["/plain"],"ports":[80,443],"upstream":"127.0.0.1:8443"},{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUUqn/0+9nb9tGnyeRt51jqbTxlTkwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyODIzWhgPMjEy\\nNjEyMDgwMjI4MjNaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEA02t8q+4mzS/K7RcdIqDsmA/m5PjNki474S1F\\nvviRS2or7iKqNNTZdCMwQa5tQstimozB10mnm2rnw7iWdCduvyYRf5EcHWWjmRwB\\nLLuvJx/yodclD/U/Zx1dUMHTsllD1qqWzFepUFwzzEFRSDqv/Ze4+uKk0sSWfty+\\nHhJulX+6tHdhovKJwzCg/obglxev3uIvcgvuZSYSrAeP271EhLUiidcvwdIl3kY9\\neauOgLktpZOU39028dtIj1XMR9HgY112YILMdAtvJkKFzrrAY8EA1jzhpdRpFTf0\\n7zSNcP0aaC8OvxRnnBT3f9+H4uZZpVKm+yVJX+zEEkuyMEIgXwIDAQABo2swaTAd\\nBgNVHQ4EFgQUtE8hAwhFjgm+Q2oYTrt2koawg3AwHwYDVR0jBBgwFoAUtE8hAwhF\\njgm+Q2oYTrt2koawg3AwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEAoSoG/xuodY5WLyAynfz57jagLWJA\\nbLCdWqgjhgJwUnA2Ar3UiyQfhRfmBTstCfTeNvbDOd38x47dQQk5vWZxe1hz5nM2\\n6Z0r/THIOZFejilDBA8S6yaev1Ml72kavP3CylLVGbH/U1DvaqDQan9SxUbaDfBu\\njCa86Adi9M4ZwxX8lOCcZ1ooX9lhRv2ZyABSWahDN7i4/1MD2B7G/f0CgmOo67rR\\nR7NFhGdqRoEYcDg1atbsEuGl5y3C7le2fLnuSHagoBME6jVXYcGE60stOsSczoWe\\nBwjbnXgESdwBHh20y2EtPLVPv9uNglojK6gTOff6Zy7x3vamXHdZyhyJVg==\\n-----END CERTIFICATE-----\\n","credential":"credential.wrapped","host":"secure.test","paths":["/wrapped"],"ports":[80,443],"upstream":"127.0.0.1:8443"}]}	{credential-gj3smx50eyng,credential-zg9cda09jc9c}	local	1	done	t		\N		\N
template-anpr69qwgsp7	example	template.bare	{"cpus":1,"disk":"16MiB","from":{"archive":"sha256:2b1f348a167d5cbf7057d262685a38910d97454e17ed93d3610e251a19f1eb3d"},"hash":"c44de1a1f7428e08","memory":"128MiB","revision":"1"}	{}	local	1	done	t		\N		\N
pool-77jfsc4bds6v	example	pool.spare	{"cpus":1,"disk":"16MiB","egress":["egress.web"],"isolation":"any","max":4,"memory":"128MiB","template":"template.bare","template_hash":"c44de1a1f7428e08","warm":0}	{egress-7j58myqsyf13,template-anpr69qwgsp7}	local	1	done	t		\N		\N
sandbox-zs5q2prcj6q2	example	sandbox.dev	{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"﷐password:78434b687cb529dc15bb6fb3eb0c72c5﷐"},"isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{egress-3zajbd9t27gc,egress-7j58myqsyf13,template-anpr69qwgsp7}	local	2	done	t		\N		\N
sandbox-5d7xd699trsa	example	sandbox.defaults	{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"suspended","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{template-anpr69qwgsp7}	local	3	done	t		\N		\N
sandbox-he9gtz6yhmvg	example	sandbox.archived	{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"suspended","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{key-b3z051stgmej,store-n2cmbd7mk2mw,template-anpr69qwgsp7}	local	3	done	t		\N		\N
\.
COPY space.revisions (fleet, number, author, started_at, finished_at, outcome, git_commit, dirty, folder, origin, plan) FROM stdin;
example	1	root@example	2027-01-01 02:28:25.126271+00	2027-01-01 02:28:27.787299+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":1,"create":14,"delete":0,"lifecycle":0,"move":0,"output":2,"replace":0,"update":0}}	{"report":{"access_changes":[{"addresses":["pool.spare","sandbox.dev"],"destinations":[{"also_ranges":[],"as":"header","ca":"sha256:187fdb563970","credential":"credential.plain","exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"secure.test","methods":null,"path":"/plain","ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"secure.test","place":"fleet.yaml:32","policy":"egress.web","text":"secure.test/plain"},"upstream":"127.0.0.1:8443","was_denied_by":null},{"also_ranges":[],"as":"header","ca":"sha256:187fdb563970","credential":"credential.wrapped","exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"secure.test","methods":null,"path":"/wrapped","ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"secure.test","place":"fleet.yaml:33","policy":"egress.web","text":"secure.test/wrapped"},"upstream":"127.0.0.1:8443","was_denied_by":null}],"direction":"gain","exposures":[],"left_without_network":false},{"addresses":["sandbox.dev"],"destinations":[{"also_ranges":[],"as":null,"ca":null,"credential":null,"exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"packages.example.com","methods":null,"path":null,"ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"packages.example.com","place":"fleet.yaml:8","policy":"module.index.egress.packages"},"upstream":null,"was_denied_by":null}],"direction":"gain","exposures":[],"left_without_network":false}],"capacity":{"cpus":{"after":4,"before":0,"capacity":32,"other_fleets":0,"refused":false},"disk":{"after":67108864,"before":0,"capacity":42949672960,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":536870912,"before":0,"capacity":24735907840,"other_fleets":0,"refused":false}},"changes":[{"action":"create","address":"credential.plain","after":{"format":"Bearer {secret}","header":"Authorization","placeholder_env":"PLAIN_TOKEN"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"credential","reasons":[]},{"action":"create","address":"credential.wrapped","after":{"format":"Bearer {secret}","header":"Authorization","key":"key.main"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"credential","reasons":[]},{"action":"create","address":"egress.web","after":{"allow":[{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUUqn/0+9nb9tGnyeRt51jqbTxlTkwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyODIzWhgPMjEy\\nNjEyMDgwMjI4MjNaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEA02t8q+4mzS/K7RcdIqDsmA/m5PjNki474S1F\\nvviRS2or7iKqNNTZdCMwQa5tQstimozB10mnm2rnw7iWdCduvyYRf5EcHWWjmRwB\\nLLuvJx/yodclD/U/Zx1dUMHTsllD1qqWzFepUFwzzEFRSDqv/Ze4+uKk0sSWfty+\\nHhJulX+6tHdhovKJwzCg/obglxev3uIvcgvuZSYSrAeP271EhLUiidcvwdIl3kY9\\neauOgLktpZOU39028dtIj1XMR9HgY112YILMdAtvJkKFzrrAY8EA1jzhpdRpFTf0\\n7zSNcP0aaC8OvxRnnBT3f9+H4uZZpVKm+yVJX+zEEkuyMEIgXwIDAQABo2swaTAd\\nBgNVHQ4EFgQUtE8hAwhFjgm+Q2oYTrt2koawg3AwHwYDVR0jBBgwFoAUtE8hAwhF\\njgm+Q2oYTrt2koawg3AwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEAoSoG/xuodY5WLyAynfz57jagLWJA\\nbLCdWqgjhgJwUnA2Ar3UiyQfhRfmBTstCfTeNvbDOd38x47dQQk5vWZxe1hz5nM2\\n6Z0r/THIOZFejilDBA8S6yaev1Ml72kavP3CylLVGbH/U1DvaqDQan9SxUbaDfBu\\njCa86Adi9M4ZwxX8lOCcZ1ooX9lhRv2ZyABSWahDN7i4/1MD2B7G/f0CgmOo67rR\\nR7NFhGdqRoEYcDg1atbsEuGl5y3C7le2fLnuSHagoBME6jVXYcGE60stOsSczoWe\\nBwjbnXgESdwBHh20y2EtPLVPv9uNglojK6gTOff6Zy7x3vamXHdZyhyJVg==\\n-----END CERTIFICATE-----\\n","credential":"credential.plain","host":"secure.test","paths":["/plain"],"ports":[80,443],"upstream":"127.0.0.1:8443"},{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUUqn/0+9nb9tGnyeRt51jqbTxlTkwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyODIzWhgPMjEy\\nNjEyMDgwMjI4MjNaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEA02t8q+4mzS/K7RcdIqDsmA/m5PjNki474S1F\\nvviRS2or7iKqNNTZdCMwQa5tQstimozB10mnm2rnw7iWdCduvyYRf5EcHWWjmRwB\\nLLuvJx/yodclD/U/Zx1dUMHTsllD1qqWzFepUFwzzEFRSDqv/Ze4+uKk0sSWfty+\\nHhJulX+6tHdhovKJwzCg/obglxev3uIvcgvuZSYSrAeP271EhLUiidcvwdIl3kY9\\neauOgLktpZOU39028dtIj1XMR9HgY112YILMdAtvJkKFzrrAY8EA1jzhpdRpFTf0\\n7zSNcP0aaC8OvxRnnBT3f9+H4uZZpVKm+yVJX+zEEkuyMEIgXwIDAQABo2swaTAd\\nBgNVHQ4EFgQUtE8hAwhFjgm+Q2oYTrt2koawg3AwHwYDVR0jBBgwFoAUtE8hAwhF\\njgm+Q2oYTrt2koawg3AwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEAoSoG/xuodY5WLyAynfz57jagLWJA\\nbLCdWqgjhgJwUnA2Ar3UiyQfhRfmBTstCfTeNvbDOd38x47dQQk5vWZxe1hz5nM2\\n6Z0r/THIOZFejilDBA8S6yaev1Ml72kavP3CylLVGbH/U1DvaqDQan9SxUbaDfBu\\njCa86Adi9M4ZwxX8lOCcZ1ooX9lhRv2ZyABSWahDN7i4/1MD2B7G/f0CgmOo67rR\\nR7NFhGdqRoEYcDg1atbsEuGl5y3C7le2fLnuSHagoBME6jVXYcGE60stOsSczoWe\\nBwjbnXgESdwBHh20y2EtPLVPv9uNglojK6gTOff6Zy7x3vamXHdZyhyJVg==\\n-----END CERTIFICATE-----\\n","credential":"credential.wrapped","host":"secure.test","paths":["/wrapped"],"ports":[80,443],"upstream":"127.0.0.1:8443"}]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"key.main","after":{"cache":"5m","file":"/var/opt/throwaway-customer.key"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"key","reasons":[]},{"action":"create","address":"pool.spare","after":{"cpus":1,"disk":"16MiB","egress":["egress.web"],"isolation":"any","max":4,"memory":"128MiB","template":"template.bare","template_hash":"c44de1a1f7428e08","warm":0},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"pool","reasons":[]},{"action":"create","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"running","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.deleted[0]","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.dev","after":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"store.main","after":{"folder":"/var/opt/objects","location":"/var/opt/objects/"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"store","reasons":[]},{"action":"create","address":"template.bare","after":{"cpus":1,"disk":"16MiB","from":{"archive":"sha256:2b1f348a167d5cbf7057d262685a38910d97454e17ed93d3610e251a19f1eb3d"},"hash":"c44de1a1f7428e08","memory":"128MiB","revision":"1"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"template","reasons":[]},{"action":"create","address":"module.code.egress.read","after":{"allow":[{"host":"api.github.com","methods":["GET"],"paths":["/repos/acme/app/**"],"ports":[443]},{"host":"codeload.github.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app.git/info/refs","/acme/app/info/refs"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app/archive/**","/acme/app/raw/**"],"ports":[443]},{"host":"github.com","methods":["POST"],"paths":["/acme/app.git/git-upload-pack","/acme/app/git-upload-pack"],"ports":[443]},{"host":"raw.githubusercontent.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]}]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"module.index.egress.packages","after":{"allow":["packages.example.com"]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"module.pinned.egress.docs","after":{"allow":["docs.example.com"]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]}],"check_changes":[{"action":"add","after":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"before":null,"name":"check.stays-off-github","weakens":false}],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"af7f43af-ab58-4994-bb38-b5a045189f40","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[{"code":"new_fleet","message":"this plan would create the fleet example, which this installation does not have."}],"operator_changes":[{"added":true,"setting":"deny","value":"paste.example.com","widens":false},{"added":true,"setting":"store.location","value":"/var/opt/installation/","widens":true}],"output_changes":[{"action":"create","after":"(sensitive)","before":null,"name":"password","sensitive":true},{"action":"create","after":"spare","before":null,"name":"pool","sensitive":false}],"protected":[],"revision":0,"storage_changes":[{"addresses":["key.main"],"after":"file:/var/opt/throwaway-customer.key","attribute":"place","before":null},{"addresses":["store.main"],"after":"/var/opt/objects/","attribute":"place","before":null}],"suggested_moves":[],"summary":{"check":1,"create":14,"delete":0,"lifecycle":0,"move":0,"output":2,"replace":0,"update":0},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":true},"text":"Fleet example (new), on the embedded stack in /var/opt/home\\nNotice: this plan would create the fleet example, which this installation does not have.\\n\\n  + credential.plain will be created\\n      format:          \\"Bearer {secret}\\"\\n      header:          Authorization\\n      placeholder_env: PLAIN_TOKEN\\n  + credential.wrapped will be created\\n      format: \\"Bearer {secret}\\"\\n      header: Authorization\\n      key:    key.main\\n  + egress.web will be created\\n      allow:\\n        {ca: sha256:187fdb563970, credential: credential.plain, host: secure.test, paths: [/plain], ports: [80, 443], upstream: 127.0.0.1:8443}\\n        {ca: sha256:187fdb563970, credential: credential.wrapped, host: secure.test, paths: [/wrapped], ports: [80, 443], upstream: 127.0.0.1:8443}\\n  + key.main will be created\\n      cache: 5m\\n      file:  /var/opt/throwaway-customer.key\\n  + pool.spare will be created\\n      cpus:          1\\n      disk:          16MiB\\n      egress:        [egress.web]\\n      isolation:     any\\n      max:           4\\n      memory:        128MiB\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n      warm:          0\\n  + sandbox.archived will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      key:           key.main\\n      memory:        128MiB\\n      state:         running\\n      store:         store.main\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.defaults will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.deleted[0] will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.dev will be created\\n      cpus:          1\\n      disk:          16MiB\\n      egress:        [egress.web, module.index.egress.packages]\\n      env.PASSWORD:  (sensitive)\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + store.main will be created\\n      folder:   /var/opt/objects\\n      location: /var/opt/objects/\\n  + template.bare will be created\\n      cpus:         1\\n      disk:         16MiB\\n      from.archive: sha256:2b1f348a167d\\n      hash:         c44de1a1f7428e08\\n      memory:       128MiB\\n      revision:     1\\n  + module.code.egress.read will be created\\n      allow:\\n        {host: api.github.com, methods: [GET], paths: [/repos/acme/app/**], ports: [443]}\\n        {host: codeload.github.com, methods: [GET], paths: [/acme/app/**], ports: [443]}\\n        {host: github.com, methods: [GET], paths: [/acme/app.git/info/refs, /acme/app/info/refs], ports: [443]}\\n        {host: github.com, methods: [GET], paths: [/acme/app/archive/**, /acme/app/raw/**], ports: [443]}\\n        {host: github.com, methods: [POST], paths: [/acme/app.git/git-upload-pack, /acme/app/git-upload-pack], ports: [443]}\\n        {host: raw.githubusercontent.com, methods: [GET], paths: [/acme/app/**], ports: [443]}\\n  + module.index.egress.packages will be created\\n      allow: [packages.example.com]\\n  + module.pinned.egress.docs will be created\\n      allow: [docs.example.com]\\n  + output.password will be set\\n      value: (sensitive)\\n  + output.pool will be set\\n      value: spare\\n  + check.stays-off-github will be added\\n      cannot_reach: https://api.github.com/\\n      from:         [sandbox.dev]\\n\\nAccess changes\\n  + the operator's file will change for every fleet, and may allow more\\n      adds store.location: /var/opt/installation/\\n  + pool.spare, sandbox.dev gain 2 destinations, using credential.plain, credential.wrapped\\n      secure.test/plain on ports 80, 443, sent to 127.0.0.1:8443, trusting the ca sha256:187fdb563970, with credential.plain; by egress.web (fleet.yaml:32)\\n      secure.test/wrapped on ports 80, 443, sent to 127.0.0.1:8443, trusting the ca sha256:187fdb563970, with credential.wrapped; by egress.web (fleet.yaml:33)\\n  + sandbox.dev gains packages.example.com on ports 80, 443\\n      by module.index.egress.packages (fleet.yaml:8)\\n  + key.main gets a new place: (none) -> file:/var/opt/throwaway-customer.key\\n  + store.main gets a new place: (none) -> /var/opt/objects/\\n  ~ the operator's file will change for every fleet\\n      adds deny: paste.example.com\\n\\nChecks: 1 passed.\\nCapacity: 4 of 32 CPUs (+4), 512MiB of 23GiB memory (+512MiB), 64MiB of 40GiB disk (+64MiB).\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 14 to create, 0 to update, 0 to replace, 0 to delete. It also changes 2 outputs, 1 check, the operator's file. Access widens.\\n"}
example	2	root@example	2027-01-01 02:28:29.334683+00	2027-01-01 02:28:29.634068+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":0,"create":0,"delete":1,"lifecycle":0,"move":0,"output":0,"replace":0,"update":3}}	{"report":{"access_changes":[],"capacity":{"cpus":{"after":0,"before":4,"capacity":32,"claimed":1,"other_fleets":0,"refused":false},"disk":{"after":50331648,"before":67108864,"capacity":42949672960,"claimed":16777216,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":0,"before":536870912,"capacity":24735907840,"claimed":134217728,"other_fleets":0,"refused":false}},"changes":[{"action":"update","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"stopped","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"running","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-he9gtz6yhmvg","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-5d7xd699trsa","kind":"sandbox","reasons":[]},{"action":"delete","address":"sandbox.deleted[0]","after":null,"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":[],"disk_kept_seconds":3153600000,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-0xct89s0sqn5","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.dev","after":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-zs5q2prcj6q2","kind":"sandbox","reasons":[]}],"check_changes":[],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"af7f43af-ab58-4994-bb38-b5a045189f40","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[],"operator_changes":[],"output_changes":[],"protected":[],"revision":1,"storage_changes":[],"suggested_moves":[],"summary":{"check":0,"create":0,"delete":1,"lifecycle":0,"move":0,"output":0,"replace":0,"update":3},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":false},"text":"Fleet example at revision 1, on the embedded stack in /var/opt/home\\n\\n  - sandbox.deleted[0] will be deleted (its disk is kept for 36500d)\\n  ~ sandbox.archived will be updated in place\\n      state: running -> stopped\\n  ~ sandbox.defaults will be updated in place\\n      state: running -> stopped\\n  ~ sandbox.dev will be updated in place\\n      state: running -> stopped\\n\\nChecks: 1 passed.\\nCapacity: 0 of 32 CPUs (-4), 0B of 23GiB memory (-512MiB), 48MiB of 40GiB disk (-16MiB). Claimed sandboxes need 1 CPU, 128MiB memory, 16MiB disk.\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 0 to create, 3 to update, 0 to replace, 1 to delete.\\n"}
example	3	root@example	2027-01-01 02:28:29.874188+00	2027-01-01 02:28:30.006068+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":0,"create":0,"delete":0,"lifecycle":0,"move":0,"output":0,"replace":0,"update":2}}	{"report":{"access_changes":[],"capacity":{"cpus":{"after":0,"before":0,"capacity":32,"claimed":1,"other_fleets":0,"refused":false},"disk":{"after":50331648,"before":50331648,"capacity":42949672960,"claimed":16777216,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":0,"before":0,"capacity":24735907840,"claimed":134217728,"other_fleets":0,"refused":false}},"changes":[{"action":"update","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"suspended","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"stopped","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-he9gtz6yhmvg","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"suspended","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-5d7xd699trsa","kind":"sandbox","reasons":[]}],"check_changes":[],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"af7f43af-ab58-4994-bb38-b5a045189f40","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[],"operator_changes":[],"output_changes":[],"protected":[],"revision":2,"storage_changes":[],"suggested_moves":[],"summary":{"check":0,"create":0,"delete":0,"lifecycle":0,"move":0,"output":0,"replace":0,"update":2},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":false},"text":"Fleet example at revision 2, on the embedded stack in /var/opt/home\\n\\n  ~ sandbox.archived will be updated in place\\n      state: stopped -> suspended\\n  ~ sandbox.defaults will be updated in place\\n      state: stopped -> suspended\\n\\nChecks: 1 passed.\\nCapacity: 0 of 32 CPUs, 0B of 23GiB memory, 48MiB of 40GiB disk. Claimed sandboxes need 1 CPU, 128MiB memory, 16MiB disk.\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 0 to create, 2 to update, 0 to replace, 0 to delete.\\n"}
\.
COPY space.server_urls (url, heard_at) FROM stdin;
https://127.0.0.1:7444	2027-01-01 02:28:30.726759+00
\.
COPY space.servers (id, deaf_to, heard_at) FROM stdin;
\.
COPY space.shared_secrets (name, key_id, sealed) FROM stdin;
key of the installation's store	d2eb7a0a96d0cd41	1:p5hSDmb2EEXwjgOt84c+QIIbDSR026efx2ByFM3/PYSQLgn/sPdlV3RpId/NgfK3BTYyxzc47wbbam6WsJANhGil/zYBzKbEl6n61FX3piEIlouh5JOn1nNUxjk=
cluster authority	d2eb7a0a96d0cd41	1:+TmK3YKx8aIaN56Dsw9vGYCDZ4KWIIYYrflqeikWB/E6u08ib0nRW/cW5BS5zvNb1964ILRV1+qvr4t+FNGmfvS1W4KZVW1MziUBnCPFhS4L6f0/FOkwKWrExisvhlyemDQinR4d1RJYSiqovxWHn/C5kcS+oHXMKyhAT71FSCBllt36iObIrWkUa34i3+0M7ytTEJKYk3T6tupvcd83c044Bnp4OcUeOKHrM68NKjk1rnP0QmqwQ5gcmS4GRbi8zylppzK94J8BgWqb0uLTVYK+nF8kWUeyTKjqpHDBRQh/Su+mxR17UZH2KWOtC/NsjvVB68quYRK88tbkJZ5VFCqGy1b3QXfpmwYHDPQrxlGOX60POZ7VmyS0Jb5ODrd6pxofLMJaIPqeJloQu1Mjet/B8klrAYvw6Tt26512+s5WLfZ1MEcFLMozi8yqLY2OYjCluT+I3dv137KMYKRBdThV0S6SZ4/kQsraHZJQnHHBl17GEHz1mTVUfVC3q+FWvpkRh+EDCJvWC4XVUPzWQFutNw2jFzNhOaKFHKthr5vcopUUjwen1bF59swqUqcT8drAH1rCvfKGd/PUifvjmfnPPZwNEwMJpvE/dSV/EgHY+wNMl2bJB63ds2k4s5hZARgxbIUYR2A2UXWrm8qS/7wi/KFysHFWYoJItNh7kiruJRalPqWijByhPhbKi/nu7e20jCKHKk2Xt2QwlmmkjlSsX59v9Oe2bGDW/n8ddbxdfVQe/1SXqXmQClf6mdDIsaJX+6CIRxvR3BXw4Y7i36liNxh3vWe4uNoFCCjWxSMBlZvbd0G72rC+Nt9/M394IliG4DejGxJV4FHwNnj8LkD2v07aS3YS41Hn1v0PQlZ9MDFiRj2waMNukyxOpOCZBczhiz4IwN8W+gu9d3STRdaowzaBL02ONLWgSwTOQlr5lSbb3DpDSPcqAn8BpbMXz0FtF8cP9kzj1mc26WeiAUbsQuNbBiZWRUJOMRxcXKe78vc+r4K+ojLo63KZS4CGWD7B+sE9EGFsa1slxs5Uj/chTpxMGqP2iDP0qa/MfwnC1R52xXv+8S2YswbEov13q9UtvdbT0az1uX3A2xfUZpk3FQ/KuIPWyq8AVJchDRVtLESBki9YcblwLV+lO0k3p6JpBmE88VGX+1HBmkMZzUBnLoN4A7uDGzOENxmWHqegehNg+ZTuDu8SRx88pIRMGHU6hEHgvE3M9slCSpna9GVXt4b1eK1RUAdWP4umGflCYuJ8idpyWp+dcxhaQpS7zbUrvA8O1H049NOw1D3MNR1bVjymJLI1IEcuDLJDfiORgt1ImeK13sQkgqTysAtKNiEWCKYEyTnD91SPJBLa8XuNrRNbJA0csrRJrGQOmkNSJLpdOFir6/dih+nAqciQqyeAYwBKnNNfXWYdnnmA9S/QppyLllmR+0zQpeTFLnRz3KMoEmjTc+HkgR9Meucxd+KmEjHBU9NVIMIUvsuJzMwcapMj2PazwpAOrPPeS9jTNYVvuzKpqLgIOWXVuAJDLz/GEpkRpSackE7MEMrILkLfV32C94lJxx/aqdhScGoJBUZD7+uAZYFahGvzWpyr3NwBvsBKvEne0SLpPRVUlmbKZAkrGqKkPgThr64W2NPCqtXtXyHlSdx4EuhNluVtee3+ROO/WX432UTDalTiAsSHMWt+K+Zj6GYt4Zm6PY+3rA07UvTLUdn8ZxMhmx8j7HDTqaAzHjwaRsuMzvqAtcoGMIxN5v/KF1UV2EKSAj5iTV5sio6RestmdrxL+b0gbSitVTZuZo3+RwDvEdivM5OxAi1JUZHhURYscMQl0S6xtbuLQ1wpD06xAWnTu/YMYdgBPMyvLze1GgM7lUsyXmt5SGoiQeqYNqJIjXR521zPKzBGnV6UBhH8mfaaigbFDbX4MERfCoCaTPGOgI+v32ZLN7ebDnE/JoM56Ndtbe4cWOq/19dc0aERACrtLycnvYOoqWhY4i6wR1yEfT1SdKVPUqBHJ4nlbIFrcHVMHcVVuXWbD4BPoAnJqCGtUU/Yfk93kqeM6//2CbNt/wBGa45uPxhoOtztJfebo508NApJqPU50/9rUtahgA4/TEtb/J3kAnYXkT6UOAdb4Rxm3H9gms0MgL4NwyEAsc/OqOoDQJpXuokaPlGATHw7VSOei9mfW6PUHcvL6UpviZahgGUnwZ3/cVp8naAuXwmJU7MoI4gXllvT2/tR0DckLVPhguO98BHuOacQLlkCNqAFkVChLz3HFYT6MUUJO+dPTUrcyF1+ID6jjEKCky5Q80tUbMBT9zoMITjcwv2FmgFZ0gd80XGbyFtEwOv+MJmc8AjFNBCDMWklkMYZpY2MqNCFbljER3aL19G5GLscVKpXo9hxX9goxs488farQ1alcbNommfbtWBGJeiHXwfIOl8rSL+LNDUnkHtmzOx9v1epMkdDlMstyTw7uV+W72SyEv25BkIYrIx9QTEXfyHSTXpMXDCYqESgPxqv1G2cjZBFteGwaobXomsfjyW4y0Ewzurt6ZR2eS8gbb8AEO05HXXyCtmFREj+9wvpYiC+cyISAzi/R9QTrvh/FaTU8HMYNtBhItKeRnpD2OB3ULK9NJ6og6TmdDmgYw0CeetonL0xSPapnRTluGFnJccZCEkr94xd7UaEsKuilGf37eBf5R8dZ0Jt1p96rP+Rji5zZp38YD56iPUW+N9IuXvc3iEkNaAuwkZKG4buwiKym2rWGQsPjsl4T145LeFQq4b6VrRSu/aaw1IJ1kdkpeoCsqwghHErP0aQQlq7jrmo+vqLylWTNv1WU5Bc9YlZfC3Ko6NwKLYaeUOvLAnaW9M12NKG02ffEI8gjkuxfmW+eiGTMKL9HlyCPACQmRBny+Wseqm8X2yphOhIQS79/b9nGQ+/MOsT0kTWPSh9AuWvNSKhpL7keYevYVwFH4WsNMmfngBEo/Ca6QZ+nx3+yJrt6JGuNTB8BmdtkCa2gIe5JSO/dcyhwU5xwA+tkUpQc//G1VjqxKHBjl+gmp+5+AAbNmAjwwshfuFV+DXLnlM57O+CPAkbpYeRvqPf6OX17w1BCAyfqDlbFGrXND7oJQuSm84IKojVUtvh+Nb1YDdzDxY7mHoMOShz7m9ADlBOpPoel0VaT6qefl3aj/DtTPHrVuWZ8O9QVxFCz/c5zpRhufK5PsVPl3a709aWxA8ksfhpF3wgCPIbCg5a2xEE3L4EzTVx7jbNtJjamLciv9jJ52KA46zWLStUCDIL7tSNJgDSI912QYCWa0DEwhgO++8gu8ipPTAkBIfjMcjJ7HY0EXXu5w3fvhXl2YrQnT8kEz9Z1KzFC2gWbzkoyRNP6GR9lk5eVSqb0IoZGeLkd9NLKDYPN6OMz2wj4s6/RFZK7FeIvfte79sXs5mWfBTtA2pWXhp6WGtfF/fNuN1AClDt6F/U1Ty+mSbaL3EzZxrdAW+sQFkJ1NCXqoXuEijwBRpDnEgbYVbo/+nFoKntdB4u9uJLsnCX12QWFNWaEd10PbSetCm2i7I8ZpynPIGSusLB/Nq8sfYkMl1wcEKAy18LhmvWRg2ei0xM+VLx3NMkM23GYgqDkSKngl6B3Z8GSLvGMFq1cqDcSnoXXriHoY9vIiAtkK8IJVOH
root that guests trust	d2eb7a0a96d0cd41	1:8rARpz+cwyEmlw9TR9VmdUlPqBezfe5XZlz3GFkJPM29uv2Us+On4954/HEPGapU3cg55b+YpZAALecM+xBgIRq03PSP8tRU/gs5N31otgWdFrwAs9OOIRO8zt/qY5bzMhd0hKQhvvkkc44JYmYqXBzOyjTbTxITFmsSsBa7QJ7z/hTQsNTm0YFWGv7nG5qle+CH+d9gPEtW4tHf1dHYjJP1txjDCAcVsy8+ccItmag+RpVW+36JYzWW9LsypNQo1cZ+cXrg5e9QSHunCFHTw4tfZnWw+apRvJPyReL9VyBP2cn9nR7gciwhvQlULkosFWaADfhQxPLUbiwcflRfWPQJ/unhKkjpcc5dEiCHzcAEPHl5O5H+WR2+7azU2PYiKZa11ZPdN+K4UBW538sXwR/+uRg2NbqlpynHLzi5F3xysbPj/g88LCwd3y4fQfol4YlxWLdiReZF1JWo30CFzw3KpXnVSyEpaFRWuC6v5E/mcH0kwTCb4tgKVfMIRYpRCJy3y6xH5R70ziTIhlbLSJFUAzEgW/H8VbVtaMfskwMI9JGyMm8OrSb0NoHKxPqMMfRAL4T0TsHgUo3mePYmdVVtOlC3dRdjruCj7Mwb8Lh7q1utKFGRnuW1KnmQ4M+2onTn3JbYHKgOFgov8/Am1uPsfIBM79zP8hS6xpb62e8mTj8VjJ+6Jxam8/dOpbx3CO1eOgvpuk+xePGg5744Qyq3uDc4uTl90JpiecUUSLGWtw3T0+Im9grpCmGvfNL3JiEGEsISvO4nzVARWVw6XRbsygGeoDg2MoV8OSRasLcNWVn1ZI6Hv67/4oIHap8S3Sn2aFwKnCsdZVjj+6XQjqML3hesTzJW744cmkYgDk/EY6cIYRZnuV9aSQqacQvbneySRDCvM+RsCTTeNhZM3G97OmllHK/ldkK7S/zupVYckpGaEVlZ9kAd53WmtA0HVVpBY2PPj5qfurSTWA9U+PzADCybwHkkeTzBcejtZ4c3gkF6TE0kyZpzMHpGBTDOvtuo0u3TZ8R1neevWdAjBcfBcP033K8et9vQjxKAXlQG+MEaYXhPfUXZnumt7uH9qscOT0tmCOT8Iej5QvRq2LAaLDhMc8wYbs0Swn0r+DifWVHnFS0YLyy/GcYC3+Zr4GlXtYOhsDnmD5aJ+rNoiUmqbLwdAzq0J71b9K9jJQ+dcklXC7x4ZKvChbIMNECMNXSrzneI/jyXBM/J3bZDcvyMlno5ErgX7E31eoAgAoMYXfV8OE6ZcgNXq6nPlqguyKuRuu/m+kxHf7RAHnQZYhqBwxyWC+UCu3BOVTKbBPSoQkRY/1iQE/htR+FzzPYcJwdWkfK98q1JITnVtbCqCp0g1arwQqo2R0TUoIcjywbfzo9HK6PbvnYydw3yCynEWwfOqcx9k31TppWDdzc43YhBuuWWBndt0jecnFgQHACZ7QzNVSaLSNKiHMEfzBJWRsrpP948aCLu0L3lilXpILWgZOguFh3ozUCsPabVHKxSriVyG0sVsY/ABBGCnuS3h8tgaGlzMVXzo2JEZnnYOFjPgOHMadtUE2ItRusFzk66qbTtWpvJ7k1SqdMeLaHn8vsjeVlABSxeijedDx8TkYWjl2nhhagRhz8mB2G5NNXn7e/fmtmrPQ/r1eZvcxZed6ViO7W6vZxFBewubUcpuWU1cgxpjctZuERZXuLZmE0f+XH3HMOuKWdsoGMHqVxsbF1k0RH00xyZTGi06LsL1nsevzubFn+XXLPLRAyc4PN5PIx+ou86tdwhtiG8GuiUBjdjd8mNXGemrO4AeelGMk4oFLFJuj9cKKGonrs1DkJTaKuVkYAto0PKZiokKWhn8evQ94Khuljh8TCvGhdPbNfCublKn8RinnIxH6A7ph0nJUwZj2Iy8jHgbQxVqa9u80zChTk7pDSUfZLry3bProt0GRZP6pf1ksOlTm7SEPIHboEMK6pwRJhNTpzSOHar/F8bLRyLh8BLQZyOCOW9d0H8I7zwlD8aoWUCyryyPwrEN8KMRHvYSsh6w4Q7qNy/jC/K21gK0SzvSdbmSs+670UPaJJC6/CyKCS8ZMhKBsJmw9jZt+9yMbJb1v5CQDy8rTIhB53NqhnAkJwU6Rg7oU5CfewKzhDRgOjJUS4mD3h/rQN4G+RQIfycvxcYtlejjDJBCLUlqbX2zxuipriOtvPMCRsypogJDr20vdf39fayAGe1fs1eEPEWvDUCITWN0wwFGPlScCrb1M0MpsKlU7j0x2+9+nZaLB6PsWB8L2jfHer9t1fr/8gJ5FhMmQbs/njoxa52oG5VWTzZfds7b0gbDtOg1bhWfrBBhiAPU40b2Ngk87tyaB0VGxw4i+vVExX9DWa2LFP2tB2TzSGqV9ln47CCbVBtIS3bNl5XpZpCF3v95h/iAwfunMfZkUsqrDbLBR4AvChlTzA2DUYWofrgHStPWIQZ60/2eN0atRTrivLYv7KBDXYQ/lNrvzAzLmFt0sMBgi5i0Dj/lcF8I7PvF52ldEp01airGUPNx0MdDnSGyEQ0IiuxswZWbeu8qA==
\.
COPY space.tokens (id, hash, name, role, fleets, pools, created_by, created_at, expires_at, revoked_at) FROM stdin;
rrnytgvkybaixjithqnal57h	sha256:f0810ccb84daacd3ff321c7e0ab2c0d169bbc64a774b449feb74dabcf347b136	throwaway	admin	[]	[]	\N	2027-01-01 02:28:24.726794+00	2100-01-01 00:00:00+00	\N
jmhemnjwm56zl775jksy6fm3	sha256:6714d4058012970e6c4133be790f430c52cc697ce00fac43328320c837264941	e2b	run	["example"]	[]	\N	2027-01-01 02:28:27.846217+00	2100-01-01 00:00:00+00	\N
\.
COPY space.uploads (fleet, digest, uploaded_at) FROM stdin;
\.
SELECT pg_catalog.setval('space.claims_number_seq', 1, true);
SELECT pg_catalog.setval('space.failovers_number_seq', 1, false);
SELECT pg_catalog.setval('space.mends_number_seq', 1, false);
ALTER TABLE ONLY space.applied_migrations
    ADD CONSTRAINT applied_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY space.archives
    ADD CONSTRAINT archives_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY ("time", journal, number);
ALTER TABLE ONLY space.claims
    ADD CONSTRAINT claims_number_key UNIQUE (number);
ALTER TABLE ONLY space.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY space.credential_keys
    ADD CONSTRAINT credential_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.credential_store
    ADD CONSTRAINT credential_store_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY space.credential_values
    ADD CONSTRAINT credential_values_pkey PRIMARY KEY (fleet, name, scope, holder);
ALTER TABLE ONLY space.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (node);
ALTER TABLE ONLY space.drain_items
    ADD CONSTRAINT drain_items_pkey PRIMARY KEY (node, id);
ALTER TABLE ONLY space.drains
    ADD CONSTRAINT drains_pkey PRIMARY KEY (node);
ALTER TABLE ONLY space.e2b_sandboxes
    ADD CONSTRAINT e2b_sandboxes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.e2b_watchers
    ADD CONSTRAINT e2b_watchers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.evictions
    ADD CONSTRAINT evictions_pkey PRIMARY KEY (number);
ALTER TABLE ONLY space.failovers
    ADD CONSTRAINT failovers_pkey PRIMARY KEY (number);
ALTER TABLE ONLY space.fleet_facts
    ADD CONSTRAINT fleet_facts_pkey PRIMARY KEY (fleet);
ALTER TABLE ONLY space.fleets
    ADD CONSTRAINT fleets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY space.former_nodes
    ADD CONSTRAINT former_nodes_pkey PRIMARY KEY (peer_name);
ALTER TABLE ONLY space.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY space.join_tokens
    ADD CONSTRAINT join_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY space.join_tokens
    ADD CONSTRAINT join_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (node);
ALTER TABLE ONLY space.lock_holders
    ADD CONSTRAINT lock_holders_pkey PRIMARY KEY (fleet);
ALTER TABLE ONLY space.mends
    ADD CONSTRAINT mends_pkey PRIMARY KEY (number);
ALTER TABLE ONLY space.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY space.nodes
    ADD CONSTRAINT nodes_peer_name_key UNIQUE (peer_name);
ALTER TABLE ONLY space.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY space.operator_file
    ADD CONSTRAINT operator_file_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY space.port_links
    ADD CONSTRAINT port_links_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY space.reconciliations
    ADD CONSTRAINT reconciliations_pkey PRIMARY KEY (fleet);
ALTER TABLE ONLY space.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (fleet, number);
ALTER TABLE ONLY space.server_urls
    ADD CONSTRAINT server_urls_pkey PRIMARY KEY (url);
ALTER TABLE ONLY space.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.shared_secrets
    ADD CONSTRAINT shared_secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY space.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY space.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY space.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (fleet, digest);
CREATE INDEX archives_id_idx ON space.archives USING btree (id) WHERE (moving_to IS NOT NULL);
CREATE INDEX audit_fleet_address_time_idx ON space.audit USING btree (fleet, address, "time");
CREATE INDEX claims_node_idx ON space.claims USING btree (node);
CREATE INDEX claims_pool_id_idx ON space.claims USING btree (pool_id);
CREATE INDEX e2b_watchers_sandbox_id_idx ON space.e2b_watchers USING btree (sandbox_id);
CREATE INDEX evictions_node_idx ON space.evictions USING btree (node);
CREATE INDEX failovers_id_idx ON space.failovers USING btree (id);
CREATE UNIQUE INDEX failovers_id_idx1 ON space.failovers USING btree (id) WHERE (state <> ALL (ARRAY['restored'::text, 'lost'::text]));
CREATE INDEX mends_fleet_number_idx ON space.mends USING btree (fleet, number);
CREATE INDEX port_links_sandbox_id_idx ON space.port_links USING btree (sandbox_id);
CREATE INDEX requests_expires_at_idx ON space.requests USING btree (expires_at);
CREATE INDEX resources_fleet_address_idx ON space.resources USING btree (fleet, address);
CREATE INDEX resources_fleet_idx ON space.resources USING btree (fleet);
CREATE INDEX resources_fleet_idx1 ON space.resources USING btree (fleet) WHERE (id ~~ 'pool-%'::text);
CREATE INDEX tokens_created_by_idx ON space.tokens USING btree (created_by);
ALTER TABLE ONLY space.e2b_watchers
    ADD CONSTRAINT e2b_watchers_sandbox_id_fkey FOREIGN KEY (sandbox_id) REFERENCES space.e2b_sandboxes(id) ON DELETE CASCADE;
ALTER TABLE ONLY space.mends
    ADD CONSTRAINT mends_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name) ON DELETE CASCADE;
ALTER TABLE ONLY space.reconciliations
    ADD CONSTRAINT reconciliations_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name) ON DELETE CASCADE;
ALTER TABLE ONLY space.resources
    ADD CONSTRAINT resources_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name);
ALTER TABLE ONLY space.revisions
    ADD CONSTRAINT revisions_fleet_fkey FOREIGN KEY (fleet) REFERENCES space.fleets(name);
