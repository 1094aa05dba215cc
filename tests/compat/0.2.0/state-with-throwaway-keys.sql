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
10	2027-01-01 02:25:15.028528+00
11	2027-01-01 02:25:15.028528+00
12	2027-01-01 02:25:15.028528+00
13	2027-01-01 02:25:15.028528+00
14	2027-01-01 02:25:15.028528+00
\.
COPY space.archives (id, fleet, node, sequence, status, moving_from, moving_to) FROM stdin;
sandbox-3022gg6qk83m	example	local	1	{"failure":"","format":1,"id":"sandbox-3022gg6qk83m","newest":{"key_id":"installation","name":"sandbox-3022gg6qk83m.1798770318.03c8c8f0","sent":12310,"store_id":"installation-6366c05fd4d18874","stored":11781,"taken_at":1798770318},"overdue_at":0,"sequence":1,"suspended":true}	\N	\N
sandbox-f84nsb4apeq0	example	local	1	{"failure":"","format":1,"id":"sandbox-f84nsb4apeq0","newest":{"key_id":"key-4hjznwvwzaqy","name":"sandbox-f84nsb4apeq0.1798770318.e24d0bf1","sent":12226,"store_id":"store-y4p4nmvfq3g1","stored":11698,"taken_at":1798770318},"overdue_at":0,"sequence":1,"suspended":true}	\N	\N
\.
COPY space.audit ("time", journal, number, node, fleet, sandbox_id, address, protocol, host, port, method, path, outcome, policy, rule, credential, reason, count) FROM stdin;
2027-01-01 02:25:18.069638+00	3dfefce9f7c053a4	1	local	example	claim-uquryb3q4pnkgf6rh6c5byhl	pool.spare	dns	collected.test	0			unlisted				not allowed by egress.web	1
2027-01-01 02:25:18.072439+00	3dfefce9f7c053a4	2	local	example	claim-uquryb3q4pnkgf6rh6c5byhl	pool.spare	dns	collected.test	0			unlisted				not allowed by egress.web	1
\.
COPY space.claims (id, number, fleet, pool_id, pool, node, node_id, labels, egress, fork_of, created_at, asked_at, state, cold_reason, expires_at) FROM stdin;
claim-uquryb3q4pnkgf6rh6c5byhl	1	example	pool-5dy35vq4hvvg	pool.spare	local	node-c5367680ff10c82f	{"team": "web"}	\N		2027-01-01 02:25:17.252355+00	2027-01-01 02:25:17.252355+00	running	pool_empty	2100-01-01 00:00:00+00
\.
COPY space.cluster (only_row) FROM stdin;
\.
COPY space.credential_keys (id, fleet, customer_key, envelope) FROM stdin;
373a24a353389e16	example	{"aws_kms":null,"cache_seconds":300,"file":"/var/opt/throwaway-customer.key","vault_transit":null}	{"created_at":1798770315288,"format":1,"id":"373a24a353389e16","key":"file:/var/opt/throwaway-customer.key","service":"file","version":"5f8a8916ce860b6f","wrapped":"5f8a8916ce860b6f:1:W3Y0kkjBdPbJketMKgDFBCNs2NwJZQ/zT48hDI/pRSusMVfB7fY9c1Yombshj3B1T/RrJzNFQ6YVBxt/UiaaO/8J+holFsSV4D4qBiq42Z1R9y+Ddo8tWi/EhDwq8XHrgS0i2geVQvFlrR9IJQp9AhFgJhvqj9/FjIVQMgbRO6YyRjs=","wrapped_at":1798770315288}\n
\.
COPY space.credential_store (only_row, id, generation, key_id) FROM stdin;
t	de474c92-487a-416a-8d47-ca9d7e027be4	4	3f514a7d2583a8e1
\.
COPY space.credential_values (fleet, name, scope, holder, sealed, revoked, source, author, changed_at, generation, goes_with, data_key) FROM stdin;
example	credential.plain	fleet		1:3Ui7G9SSWZWADsY+B69sg4CGGW2zuUMz15aZiinnwu8EbNpi9P4W8xXJ/oM3Tg9RAHjguXi72eAzZxwX/EC5YFTeMzcPjFHxK9bcnTLAlHyMddjuaaKx9pm19iVIrTf3TYiEEmHhENU1Dg==	f		root@example	2027-01-01 02:25:15.159997+00	1		
example	credential.wrapped	fleet		1:6hcGPlPorVqVxas/fwDQtVhJUHhjD8zDwSlJPOXtpxDcbDxvYGHE1hakEKPu7FinZpY3zmcY6ojhLKWUoM24EDhWUwiNBnofCGKEPkyYOOWiFiDb1CybAHCOouGxKSxOilM07pC6WvcPoxiM29eBdP9NltA9VgWYE0FhpBYiYQN9RkmpqZWiyUe5agp7ALux6FkWwKlITzo5BohXL90u0RUW+h8+/n/WblVzu0Pjpz+HmaTAzT+9TEjeJ4rkM8Rssy9Ps022EQ9XpiYnhmlYbTmBPOnV62EV2GINx95zlj4hc6u/x0T5fidjQZZ8HMZzu4Lto8haYMaQubShwCxIbB76Ph+SaQ==	f		root@example	2027-01-01 02:25:15.195772+00	2		373a24a353389e16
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
example	3	{"password":{"sensitive":true,"value":"﷐password:78434b687cb529dc15bb6fb3eb0c72c5﷐"},"pool":{"sensitive":false,"value":"spare"}}	[{"from":["sandbox.dev"],"limit":0,"method":"","name":"check.stays-off-github","type":"cannot_reach","url":"https://api.github.com/"}]	{"local":"node-c5367680ff10c82f"}	f
\.
COPY space.former_nodes (peer_name, id, removed_at) FROM stdin;
\.
COPY space.installation (only_row, id) FROM stdin;
t	b0cb9ad4-de9e-4725-bfb7-543a7821586a
\.
COPY space.join_tokens (id, hash, name, labels, uses, used, created_by, created_at, expires_at, revoked_at) FROM stdin;
fnhupat3ogtpcyw6i2qlnvbx	sha256:c575a7c1386270cd9ea24e39b2fa1a9bd4296deac832ec5163e0bfd1d11f3383		{}	1	1	\N	2027-01-01 02:25:18.517643+00	2027-01-01 03:25:18.517643+00	\N
\.
COPY space.leases (node, serial, periods, hand_over_failure) FROM stdin;
joined	1	{}	
\.
COPY space.lock_holders (fleet, backend_pid, user_name, host, pid, since) FROM stdin;
example	300	root	example	296	2027-01-01 02:25:18.417656+00
\.
COPY space.mends (number, fleet, revision, started_at, author, address, id, node, code, drift, action, outcome, detail) FROM stdin;
\.
COPY space.migrations (version, applied_at) FROM stdin;
1	2027-01-01 02:25:15.028528+00
2	2027-01-01 02:25:15.028528+00
3	2027-01-01 02:25:15.028528+00
4	2027-01-01 02:25:15.028528+00
5	2027-01-01 02:25:15.028528+00
6	2027-01-01 02:25:15.028528+00
7	2027-01-01 02:25:15.028528+00
8	2027-01-01 02:25:15.028528+00
9	2027-01-01 02:25:15.028528+00
10	2027-01-01 02:25:19.154297+00
\.
COPY space.nodes (name, id, url, labels, state, info, joined_at, heard_at, removed_at, protocol, peer_name, signing_request, certificate_until, token_id, token_labels) FROM stdin;
joined	node-810bc56903f5cc9c	https://127.0.0.1:7443	{"zone": "a"}	cordoned	{"accelerator":"none","capacity":null,"driver":"none","id":"node-810bc56903f5cc9c","keeps_disks_for":0,"pid":331,"reason":"SPACE_ACCEL is none","store_free":0,"version":"0.2.0"}	2027-01-01 02:25:19.154297+00	2027-01-01 02:25:19.169417+00	\N	1	33d8d071323b95ee18d70f592564c554fd58c4cb.nodes.space.internal	-----BEGIN CERTIFICATE REQUEST-----\nMIG7MGICAQAwADBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABB1tAUcILtxZlwKr\nFIdaRJosYN41xDP/4sNDgyONwTMOs935MdZc+c31OnUyWnUyTEhDes93dgCHHdhK\niJdrPWegADAKBggqhkjOPQQDAgNJADBGAiEA1/bSb7PlxzgSFJ6NIS26wDy+ECKc\nIkGTPlu03/bhXz8CIQCWXPj3uYv9zcnJv9TNLQJraIioFsbCMzSP0asAcsjRDw==\n-----END CERTIFICATE REQUEST-----\n	2027-01-31 02:25:19+00	fnhupat3ogtpcyw6i2qlnvbx	{}
\.
COPY space.operator_file (only_row, contents, author, applied_at) FROM stdin;
t	{"is_private":false,"path":"/var/opt/home/operator.yaml","proxy_user":"","secrets":{},"terms":{"credentials":{},"fleets":{},"key":null,"own_key":"","policy":{"allow":[],"deny":[{"as":"header","ca":"","credential":"","host":"paste.example.com","methods":[],"paths":[],"ports":[],"protocol":"http","range":null,"upstream":""}],"limits":{"bandwidth":null,"connections":null,"rate":null},"name":"operator"},"proxy":null,"shared":false,"store":{"folder":"/var/opt/installation","installation":"","s3":null},"vault":null},"version":1}	root@example	2027-01-01 02:25:15.274641+00
\.
COPY space.port_links (hash, token_id, sandbox_id, port, expires_at) FROM stdin;
\.
COPY space.reconciliations (fleet, due_at) FROM stdin;
\.
COPY space.requests (id, token_id, operation, fingerprint, change_id, attempt, server, status, reply, is_final, created_at, finished_at, expires_at) FROM stdin;
ugeeszu72wejqnqfy47rytgo	d2tvd5bm2lok4eb26aiilzvx	createSandbox	sha256:3fdcef3577249c84021c5027c4d63b6530439e85d1955e79e4d2663c990b6ed6	uquryb3q4pnkgf6rh6c5byhl	bac07e2e606f33e3	\N	201	1:MGIaBB7uVM8+502japXE7548lZH4cDDngOSaIzOlQ8fja+v/JsrccHFLLaxKyEZnqb9Ln5O60src8dRNwJcNrPzYAoEZqPtDTlpxhxD6J2YRuoEg7BeByw9fIbj/6PA+wynWj1HINhT1pfrNS5dTl2P/xt0wgde8jhg5iS/HLAN1oo1qeCmRSW+MyuOu+CuFSVJyR4VXPtCZQKrdMcfkYt7BVyZbHIYBgiNlhxjnbjf/UTNtziR8Y+/UD32rhtdi45MdttDjXTMj8melptR/k6EhYoUuZHaIj4NySVRcj8hBk5Euug6uPOLSoKSwRDXShUBATPom5bMWs13mFC7DwPnTFXKZB7LQVaoQPYfBecow1bJFFaSM4DHRjqTWfyuOUy+jvnMvFZTpkvozmicxPR5DJJNfM8qqUnmf/MkoDAI1LGDatDC/jgcYJeHddbiNlfgqqTk9fVE8bXkSuIon27AtAt7TXcZQNO8vP6nvIhYWwSLuCjEEcXFAhKY4W/YkLsWjFA==	t	2027-01-01 02:25:17.25162+00	2027-01-01 02:25:17.404504+00	2100-01-01 00:00:00+00
\.
COPY space.resources (id, fleet, address, attributes, uses, node, generation, status, existed, failure, lifecycle, restore, copies) FROM stdin;
credential-0q42q0gaaqqk	example	credential.plain	{"format":"Bearer {secret}","header":"Authorization","placeholder_env":"PLAIN_TOKEN"}	{}	local	1	done	t		\N		\N
egress-kdkd4289097w	example	module.code.egress.read	{"allow":[{"host":"api.github.com","methods":["GET"],"paths":["/repos/acme/app/**"],"ports":[443]},{"host":"codeload.github.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app.git/info/refs","/acme/app/info/refs"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app/archive/**","/acme/app/raw/**"],"ports":[443]},{"host":"github.com","methods":["POST"],"paths":["/acme/app.git/git-upload-pack","/acme/app/git-upload-pack"],"ports":[443]},{"host":"raw.githubusercontent.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]}]}	{}	local	1	done	t		\N		\N
egress-g2xym1a63jsq	example	module.index.egress.packages	{"allow":["packages.example.com"]}	{}	local	1	done	t		\N		\N
egress-cpqdserfjbq1	example	module.pinned.egress.docs	{"allow":["docs.example.com"]}	{}	local	1	done	t		\N		\N
key-4hjznwvwzaqy	example	key.main	{"cache":"5m","file":"/var/opt/throwaway-customer.key"}	{}	local	1	done	t		\N		\N
store-y4p4nmvfq3g1	example	store.main	{"folder":"/var/opt/objects","location":"/var/opt/objects/"}	{}	local	1	done	t		\N		\N
credential-8nyx8wqbsbzh	example	credential.wrapped	{"format":"Bearer {secret}","header":"Authorization","key":"key.main"}	{key-4hjznwvwzaqy}	local	1	done	t		\N		\N
egress-fwf7azf6x58s	example	egress.web	{"allow":[{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUO4rAO3dXkKFO5qswU9V1DKf5OFcwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyNTE0WhgPMjEy\\nNjEyMDgwMjI1MTRaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEAoj/Vbfg/zIz0LoNggNLeIAiad5fQbBXm8OcJ\\nOs+71Q4fFYJRJY5VgplA7Yl4NOZEhLgyREFVvXcdCi1anXkCl/j7V/vkp6Dz6QpK\\nbTSwnNhEk0ZBcW2Ftz3kWlZX8+iEfUBn8Reak1wSe39K8CuOkah1CkZKpwXNDjsR\\nQAnuPWud1YKE9gpX4qJnQODLZcYPmtBrhF1dviIaOiiiu4lKtkqa5Y2RRVQ/bKyc\\nkuJw+KZw66cg6c49F1jwvmmCve0CgkE0Md6lMtax6LdF2flSsnEMEniGOCB4lMKw\\nAdtjeXkYbULUfb26/xR1tEGisdoLim8vZinUPikosd7HWAsgJQIDAQABo2swaTAd\\nBgNVHQ4EFgQU5Fu9gED64H9U55rcKrkU5RJrduIwHwYDVR0jBBgwFoAU5Fu9gED6\\n4H9U55rcKrkU5RJrduIwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEADhD8eA4pp9ExuEWQFyCs8J70BXpp\\nQ+xv28Fu3X4CidSVqkbTrs3bDJ0brsCa3I/TCN01Krzy8vvygJCrYnX9U6uecqr9\\ndCrJuUEj98aGrJFr+5Gl9ZvKXkB3W8ZBc9XNc2SZHPPZmIeX8f4CJLCXq8S8DSzT\\nOWeeV0CVn/dnrqHUI3nkeXSgWmwNErzqGFSUQXnMHmXXQdWXj8DWaerak6opXRmb\\nVz5mtCxYRAr92v9LoOI98C8g8UlsLxi4n9X6wq88ia5QFgTLlAaZhBy4SuV1UDsX\\nOL9h1zGujUlqGQ6AIsWFf+mymwVaty0L5RrPaB6U25fOc2y03rZzxLbqsw==\\n-----END CERTIFICATE-----\\n","credential":"credential.plain","host":"secure.test","paths":["/plain"],"ports":[80,443],"upstream":"127.0.0.1:8443"},{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUO4rAO3dXkKFO5qswU9V1DKf5OFcwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyNTE0WhgPMjEy\\nNjEyMDgwMjI1MTRaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEAoj/Vbfg/zIz0LoNggNLeIAiad5fQbBXm8OcJ\\nOs+71Q4fFYJRJY5VgplA7Yl4NOZEhLgyREFVvXcdCi1anXkCl/j7V/vkp6Dz6QpK\\nbTSwnNhEk0ZBcW2Ftz3kWlZX8+iEfUBn8Reak1wSe39K8CuOkah1CkZKpwXNDjsR\\nQAnuPWud1YKE9gpX4qJnQODLZcYPmtBrhF1dviIaOiiiu4lKtkqa5Y2RRVQ/bKyc\\nkuJw+KZw66cg6c49F1jwvmmCve0CgkE0Md6lMtax6LdF2flSsnEMEniGOCB4lMKw\\nAdtjeXkYbULUfb26/xR1tEGisdoLim8vZinUPikosd7HWAsgJQIDAQABo2swaTAd\\nBgNVHQ4EFgQU5Fu9gED64H9U55rcKrkU5RJrduIwHwYDVR0jBBgwFoAU5Fu9gED6\\n4H9U55rcKrkU5RJrduIwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEADhD8eA4pp9ExuEWQFyCs8J70BXpp\\nQ+xv28Fu3X4CidSVqkbTrs3bDJ0brsCa3I/TCN01Krzy8vvygJCrYnX9U6uecqr9\\ndCrJuUEj98aGrJFr+5Gl9ZvKXkB3W8ZBc9XNc2SZHPPZmIeX8f4CJLCXq8S8DSzT\\nOWeeV0CVn/dnrqHUI3nkeXSgWmwNErzqGFSUQXnMHmXXQdWXj8DWaerak6opXRmb\\nVz5mtCxYRAr92v9LoOI98C8g8UlsLxi4n9X6wq88ia5QFgTLlAaZhBy4SuV1UDsX\\nOL9h1zGujUlqGQ6AIsWFf+mymwVaty0L5RrPaB6U25fOc2y03rZzxLbqsw==\\n-----END CERTIFICATE-----\\n","credential":"credential.wrapped","host":"secure.test","paths":["/wrapped"],"ports":[80,443],"upstream":"127.0.0.1:8443"}]}	{credential-0q42q0gaaqqk,credential-8nyx8wqbsbzh}	local	1	done	t		\N		\N
template-fwnnnfdn002b	example	template.bare	{"cpus":1,"disk":"16MiB","from":{"archive":"sha256:2b1f348a167d5cbf7057d262685a38910d97454e17ed93d3610e251a19f1eb3d"},"hash":"c44de1a1f7428e08","memory":"128MiB","revision":"1"}	{}	local	1	done	t		\N		\N
pool-5dy35vq4hvvg	example	pool.spare	{"cpus":1,"disk":"16MiB","egress":["egress.web"],"isolation":"any","max":4,"memory":"128MiB","template":"template.bare","template_hash":"c44de1a1f7428e08","warm":0}	{egress-fwf7azf6x58s,template-fwnnnfdn002b}	local	1	done	t		\N		\N
sandbox-z39a6e9r4p2b	example	sandbox.dev	{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"﷐password:78434b687cb529dc15bb6fb3eb0c72c5﷐"},"isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{egress-fwf7azf6x58s,egress-g2xym1a63jsq,template-fwnnnfdn002b}	local	2	done	t		\N		\N
sandbox-f84nsb4apeq0	example	sandbox.archived	{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"suspended","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{key-4hjznwvwzaqy,store-y4p4nmvfq3g1,template-fwnnnfdn002b}	local	3	done	t		\N		\N
sandbox-3022gg6qk83m	example	sandbox.defaults	{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"suspended","template":"template.bare","template_hash":"c44de1a1f7428e08"}	{template-fwnnnfdn002b}	local	3	done	t		\N		\N
\.
COPY space.revisions (fleet, number, author, started_at, finished_at, outcome, git_commit, dirty, folder, origin, plan) FROM stdin;
example	1	root@example	2027-01-01 02:25:15.302798+00	2027-01-01 02:25:17.200571+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":1,"create":14,"delete":0,"lifecycle":0,"move":0,"output":2,"replace":0,"update":0}}	{"report":{"access_changes":[{"addresses":["pool.spare","sandbox.dev"],"destinations":[{"also_ranges":[],"as":"header","ca":"sha256:bed5b62950ee","credential":"credential.plain","exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"secure.test","methods":null,"path":"/plain","ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"secure.test","place":"fleet.yaml:32","policy":"egress.web","text":"secure.test/plain"},"upstream":"127.0.0.1:8443","was_denied_by":null},{"also_ranges":[],"as":"header","ca":"sha256:bed5b62950ee","credential":"credential.wrapped","exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"secure.test","methods":null,"path":"/wrapped","ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"secure.test","place":"fleet.yaml:33","policy":"egress.web","text":"secure.test/wrapped"},"upstream":"127.0.0.1:8443","was_denied_by":null}],"direction":"gain","exposures":[],"left_without_network":false},{"addresses":["sandbox.dev"],"destinations":[{"also_ranges":[],"as":null,"ca":null,"credential":null,"exact":true,"except":[],"except_methods":[],"except_paths":[],"except_ranges":[],"host":"packages.example.com","methods":null,"path":null,"ports":[80,443],"protocol":"http","range":null,"rule":{"effect":"allow","host":"packages.example.com","place":"fleet.yaml:8","policy":"module.index.egress.packages"},"upstream":null,"was_denied_by":null}],"direction":"gain","exposures":[],"left_without_network":false}],"capacity":{"cpus":{"after":4,"before":0,"capacity":32,"other_fleets":0,"refused":false},"disk":{"after":67108864,"before":0,"capacity":42949672960,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":536870912,"before":0,"capacity":24735907840,"other_fleets":0,"refused":false}},"changes":[{"action":"create","address":"credential.plain","after":{"format":"Bearer {secret}","header":"Authorization","placeholder_env":"PLAIN_TOKEN"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"credential","reasons":[]},{"action":"create","address":"credential.wrapped","after":{"format":"Bearer {secret}","header":"Authorization","key":"key.main"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"credential","reasons":[]},{"action":"create","address":"egress.web","after":{"allow":[{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUO4rAO3dXkKFO5qswU9V1DKf5OFcwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyNTE0WhgPMjEy\\nNjEyMDgwMjI1MTRaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEAoj/Vbfg/zIz0LoNggNLeIAiad5fQbBXm8OcJ\\nOs+71Q4fFYJRJY5VgplA7Yl4NOZEhLgyREFVvXcdCi1anXkCl/j7V/vkp6Dz6QpK\\nbTSwnNhEk0ZBcW2Ftz3kWlZX8+iEfUBn8Reak1wSe39K8CuOkah1CkZKpwXNDjsR\\nQAnuPWud1YKE9gpX4qJnQODLZcYPmtBrhF1dviIaOiiiu4lKtkqa5Y2RRVQ/bKyc\\nkuJw+KZw66cg6c49F1jwvmmCve0CgkE0Md6lMtax6LdF2flSsnEMEniGOCB4lMKw\\nAdtjeXkYbULUfb26/xR1tEGisdoLim8vZinUPikosd7HWAsgJQIDAQABo2swaTAd\\nBgNVHQ4EFgQU5Fu9gED64H9U55rcKrkU5RJrduIwHwYDVR0jBBgwFoAU5Fu9gED6\\n4H9U55rcKrkU5RJrduIwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEADhD8eA4pp9ExuEWQFyCs8J70BXpp\\nQ+xv28Fu3X4CidSVqkbTrs3bDJ0brsCa3I/TCN01Krzy8vvygJCrYnX9U6uecqr9\\ndCrJuUEj98aGrJFr+5Gl9ZvKXkB3W8ZBc9XNc2SZHPPZmIeX8f4CJLCXq8S8DSzT\\nOWeeV0CVn/dnrqHUI3nkeXSgWmwNErzqGFSUQXnMHmXXQdWXj8DWaerak6opXRmb\\nVz5mtCxYRAr92v9LoOI98C8g8UlsLxi4n9X6wq88ia5QFgTLlAaZhBy4SuV1UDsX\\nOL9h1zGujUlqGQ6AIsWFf+mymwVaty0L5RrPaB6U25fOc2y03rZzxLbqsw==\\n-----END CERTIFICATE-----\\n","credential":"credential.plain","host":"secure.test","paths":["/plain"],"ports":[80,443],"upstream":"127.0.0.1:8443"},{"ca":"-----BEGIN CERTIFICATE-----\\nMIIDJzCCAg+gAwIBAgIUO4rAO3dXkKFO5qswU9V1DKf5OFcwDQYJKoZIhvcNAQEL\\nBQAwFjEUMBIGA1UEAwwLc2VjdXJlLnRlc3QwIBcNMjcwMTAxMDIyNTE0WhgPMjEy\\nNjEyMDgwMjI1MTRaMBYxFDASBgNVBAMMC3NlY3VyZS50ZXN0MIIBIjANBgkqhkiG\\n9w0BAQEFAAOCAQ8AMIIBCgKCAQEAoj/Vbfg/zIz0LoNggNLeIAiad5fQbBXm8OcJ\\nOs+71Q4fFYJRJY5VgplA7Yl4NOZEhLgyREFVvXcdCi1anXkCl/j7V/vkp6Dz6QpK\\nbTSwnNhEk0ZBcW2Ftz3kWlZX8+iEfUBn8Reak1wSe39K8CuOkah1CkZKpwXNDjsR\\nQAnuPWud1YKE9gpX4qJnQODLZcYPmtBrhF1dviIaOiiiu4lKtkqa5Y2RRVQ/bKyc\\nkuJw+KZw66cg6c49F1jwvmmCve0CgkE0Md6lMtax6LdF2flSsnEMEniGOCB4lMKw\\nAdtjeXkYbULUfb26/xR1tEGisdoLim8vZinUPikosd7HWAsgJQIDAQABo2swaTAd\\nBgNVHQ4EFgQU5Fu9gED64H9U55rcKrkU5RJrduIwHwYDVR0jBBgwFoAU5Fu9gED6\\n4H9U55rcKrkU5RJrduIwDwYDVR0TAQH/BAUwAwEB/zAWBgNVHREEDzANggtzZWN1\\ncmUudGVzdDANBgkqhkiG9w0BAQsFAAOCAQEADhD8eA4pp9ExuEWQFyCs8J70BXpp\\nQ+xv28Fu3X4CidSVqkbTrs3bDJ0brsCa3I/TCN01Krzy8vvygJCrYnX9U6uecqr9\\ndCrJuUEj98aGrJFr+5Gl9ZvKXkB3W8ZBc9XNc2SZHPPZmIeX8f4CJLCXq8S8DSzT\\nOWeeV0CVn/dnrqHUI3nkeXSgWmwNErzqGFSUQXnMHmXXQdWXj8DWaerak6opXRmb\\nVz5mtCxYRAr92v9LoOI98C8g8UlsLxi4n9X6wq88ia5QFgTLlAaZhBy4SuV1UDsX\\nOL9h1zGujUlqGQ6AIsWFf+mymwVaty0L5RrPaB6U25fOc2y03rZzxLbqsw==\\n-----END CERTIFICATE-----\\n","credential":"credential.wrapped","host":"secure.test","paths":["/wrapped"],"ports":[80,443],"upstream":"127.0.0.1:8443"}]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"key.main","after":{"cache":"5m","file":"/var/opt/throwaway-customer.key"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"key","reasons":[]},{"action":"create","address":"pool.spare","after":{"cpus":1,"disk":"16MiB","egress":["egress.web"],"isolation":"any","max":4,"memory":"128MiB","template":"template.bare","template_hash":"c44de1a1f7428e08","warm":0},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"pool","reasons":[]},{"action":"create","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"running","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.deleted[0]","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"sandbox.dev","after":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"sandbox","reasons":[]},{"action":"create","address":"store.main","after":{"folder":"/var/opt/objects","location":"/var/opt/objects/"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"store","reasons":[]},{"action":"create","address":"template.bare","after":{"cpus":1,"disk":"16MiB","from":{"archive":"sha256:2b1f348a167d5cbf7057d262685a38910d97454e17ed93d3610e251a19f1eb3d"},"hash":"c44de1a1f7428e08","memory":"128MiB","revision":"1"},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"template","reasons":[]},{"action":"create","address":"module.code.egress.read","after":{"allow":[{"host":"api.github.com","methods":["GET"],"paths":["/repos/acme/app/**"],"ports":[443]},{"host":"codeload.github.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app.git/info/refs","/acme/app/info/refs"],"ports":[443]},{"host":"github.com","methods":["GET"],"paths":["/acme/app/archive/**","/acme/app/raw/**"],"ports":[443]},{"host":"github.com","methods":["POST"],"paths":["/acme/app.git/git-upload-pack","/acme/app/git-upload-pack"],"ports":[443]},{"host":"raw.githubusercontent.com","methods":["GET"],"paths":["/acme/app/**"],"ports":[443]}]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"module.index.egress.packages","after":{"allow":["packages.example.com"]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]},{"action":"create","address":"module.pinned.egress.docs","after":{"allow":["docs.example.com"]},"before":null,"changed":[],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":null,"kind":"egress","reasons":[]}],"check_changes":[{"action":"add","after":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"before":null,"name":"check.stays-off-github","weakens":false}],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"b0cb9ad4-de9e-4725-bfb7-543a7821586a","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[{"code":"new_fleet","message":"this plan would create the fleet example, which this installation does not have."}],"operator_changes":[{"added":true,"setting":"deny","value":"paste.example.com","widens":false},{"added":true,"setting":"store.location","value":"/var/opt/installation/","widens":true}],"output_changes":[{"action":"create","after":"(sensitive)","before":null,"name":"password","sensitive":true},{"action":"create","after":"spare","before":null,"name":"pool","sensitive":false}],"protected":[],"revision":0,"storage_changes":[{"addresses":["key.main"],"after":"file:/var/opt/throwaway-customer.key","attribute":"place","before":null},{"addresses":["store.main"],"after":"/var/opt/objects/","attribute":"place","before":null}],"suggested_moves":[],"summary":{"check":1,"create":14,"delete":0,"lifecycle":0,"move":0,"output":2,"replace":0,"update":0},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":true},"text":"Fleet example (new), on the embedded stack in /var/opt/home\\nNotice: this plan would create the fleet example, which this installation does not have.\\n\\n  + credential.plain will be created\\n      format:          \\"Bearer {secret}\\"\\n      header:          Authorization\\n      placeholder_env: PLAIN_TOKEN\\n  + credential.wrapped will be created\\n      format: \\"Bearer {secret}\\"\\n      header: Authorization\\n      key:    key.main\\n  + egress.web will be created\\n      allow:\\n        {ca: sha256:bed5b62950ee, credential: credential.plain, host: secure.test, paths: [/plain], ports: [80, 443], upstream: 127.0.0.1:8443}\\n        {ca: sha256:bed5b62950ee, credential: credential.wrapped, host: secure.test, paths: [/wrapped], ports: [80, 443], upstream: 127.0.0.1:8443}\\n  + key.main will be created\\n      cache: 5m\\n      file:  /var/opt/throwaway-customer.key\\n  + pool.spare will be created\\n      cpus:          1\\n      disk:          16MiB\\n      egress:        [egress.web]\\n      isolation:     any\\n      max:           4\\n      memory:        128MiB\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n      warm:          0\\n  + sandbox.archived will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      key:           key.main\\n      memory:        128MiB\\n      state:         running\\n      store:         store.main\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.defaults will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.deleted[0] will be created\\n      cpus:          1\\n      disk:          16MiB\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + sandbox.dev will be created\\n      cpus:          1\\n      disk:          16MiB\\n      egress:        [egress.web, module.index.egress.packages]\\n      env.PASSWORD:  (sensitive)\\n      isolation:     any\\n      memory:        128MiB\\n      state:         running\\n      template:      template.bare\\n      template_hash: c44de1a1f7428e08\\n  + store.main will be created\\n      folder:   /var/opt/objects\\n      location: /var/opt/objects/\\n  + template.bare will be created\\n      cpus:         1\\n      disk:         16MiB\\n      from.archive: sha256:2b1f348a167d\\n      hash:         c44de1a1f7428e08\\n      memory:       128MiB\\n      revision:     1\\n  + module.code.egress.read will be created\\n      allow:\\n        {host: api.github.com, methods: [GET], paths: [/repos/acme/app/**], ports: [443]}\\n        {host: codeload.github.com, methods: [GET], paths: [/acme/app/**], ports: [443]}\\n        {host: github.com, methods: [GET], paths: [/acme/app.git/info/refs, /acme/app/info/refs], ports: [443]}\\n        {host: github.com, methods: [GET], paths: [/acme/app/archive/**, /acme/app/raw/**], ports: [443]}\\n        {host: github.com, methods: [POST], paths: [/acme/app.git/git-upload-pack, /acme/app/git-upload-pack], ports: [443]}\\n        {host: raw.githubusercontent.com, methods: [GET], paths: [/acme/app/**], ports: [443]}\\n  + module.index.egress.packages will be created\\n      allow: [packages.example.com]\\n  + module.pinned.egress.docs will be created\\n      allow: [docs.example.com]\\n  + output.password will be set\\n      value: (sensitive)\\n  + output.pool will be set\\n      value: spare\\n  + check.stays-off-github will be added\\n      cannot_reach: https://api.github.com/\\n      from:         [sandbox.dev]\\n\\nAccess changes\\n  + the operator's file will change for every fleet, and may allow more\\n      adds store.location: /var/opt/installation/\\n  + pool.spare, sandbox.dev gain 2 destinations, using credential.plain, credential.wrapped\\n      secure.test/plain on ports 80, 443, sent to 127.0.0.1:8443, trusting the ca sha256:bed5b62950ee, with credential.plain; by egress.web (fleet.yaml:32)\\n      secure.test/wrapped on ports 80, 443, sent to 127.0.0.1:8443, trusting the ca sha256:bed5b62950ee, with credential.wrapped; by egress.web (fleet.yaml:33)\\n  + sandbox.dev gains packages.example.com on ports 80, 443\\n      by module.index.egress.packages (fleet.yaml:8)\\n  + key.main gets a new place: (none) -> file:/var/opt/throwaway-customer.key\\n  + store.main gets a new place: (none) -> /var/opt/objects/\\n  ~ the operator's file will change for every fleet\\n      adds deny: paste.example.com\\n\\nChecks: 1 passed.\\nCapacity: 4 of 32 CPUs (+4), 512MiB of 23GiB memory (+512MiB), 64MiB of 40GiB disk (+64MiB).\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 14 to create, 0 to update, 0 to replace, 0 to delete. It also changes 2 outputs, 1 check, the operator's file. Access widens.\\n"}
example	2	root@example	2027-01-01 02:25:18.182541+00	2027-01-01 02:25:18.347268+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":0,"create":0,"delete":1,"lifecycle":0,"move":0,"output":0,"replace":0,"update":3}}	{"report":{"access_changes":[],"capacity":{"cpus":{"after":0,"before":4,"capacity":32,"claimed":1,"other_fleets":0,"refused":false},"disk":{"after":50331648,"before":67108864,"capacity":42949672960,"claimed":16777216,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":0,"before":536870912,"capacity":24735907840,"claimed":134217728,"other_fleets":0,"refused":false}},"changes":[{"action":"update","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"stopped","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"running","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-f84nsb4apeq0","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-3022gg6qk83m","kind":"sandbox","reasons":[]},{"action":"delete","address":"sandbox.deleted[0]","after":null,"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":[],"disk_kept_seconds":3153600000,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-ps17g5ttvb8c","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.dev","after":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","egress":["egress.web","module.index.egress.packages"],"env":{"PASSWORD":"(sensitive)"},"isolation":"any","memory":"128MiB","state":"running","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-z39a6e9r4p2b","kind":"sandbox","reasons":[]}],"check_changes":[],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"b0cb9ad4-de9e-4725-bfb7-543a7821586a","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[],"operator_changes":[],"output_changes":[],"protected":[],"revision":1,"storage_changes":[],"suggested_moves":[],"summary":{"check":0,"create":0,"delete":1,"lifecycle":0,"move":0,"output":0,"replace":0,"update":3},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":false},"text":"Fleet example at revision 1, on the embedded stack in /var/opt/home\\n\\n  - sandbox.deleted[0] will be deleted (its disk is kept for 36500d)\\n  ~ sandbox.archived will be updated in place\\n      state: running -> stopped\\n  ~ sandbox.defaults will be updated in place\\n      state: running -> stopped\\n  ~ sandbox.dev will be updated in place\\n      state: running -> stopped\\n\\nChecks: 1 passed.\\nCapacity: 0 of 32 CPUs (-4), 0B of 23GiB memory (-512MiB), 48MiB of 40GiB disk (-16MiB). Claimed sandboxes need 1 CPU, 128MiB memory, 16MiB disk.\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 0 to create, 3 to update, 0 to replace, 1 to delete.\\n"}
example	3	root@example	2027-01-01 02:25:18.448043+00	2027-01-01 02:25:18.474524+00	complete	\N	\N	fleet	{"command":"apply","origin":{"commit":"","commit_author":"","dirty":null,"folder":"fleet","place":"sha256:07b7f91411ddc19fd286e133499fe45457bdf87e4cfe737f262572d704497a85","subject":""},"saved_plan":false,"summary":{"check":0,"create":0,"delete":0,"lifecycle":0,"move":0,"output":0,"replace":0,"update":2}}	{"report":{"access_changes":[],"capacity":{"cpus":{"after":0,"before":0,"capacity":32,"claimed":1,"other_fleets":0,"refused":false},"disk":{"after":50331648,"before":50331648,"capacity":42949672960,"claimed":16777216,"other_fleets":0,"refused":false},"fits":true,"memory":{"after":0,"before":0,"capacity":24735907840,"claimed":134217728,"other_fleets":0,"refused":false}},"changes":[{"action":"update","address":"sandbox.archived","after":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"suspended","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","key":"key.main","memory":"128MiB","state":"stopped","store":"store.main","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-f84nsb4apeq0","kind":"sandbox","reasons":[]},{"action":"update","address":"sandbox.defaults","after":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"suspended","template":"template.bare","template_hash":"c44de1a1f7428e08"},"before":{"cpus":1,"disk":"16MiB","isolation":"any","memory":"128MiB","state":"stopped","template":"template.bare","template_hash":"c44de1a1f7428e08"},"changed":["state"],"disk_kept_seconds":null,"earlier_disk":null,"forces_replacement":[],"forces_restart":[],"id":"sandbox-3022gg6qk83m","kind":"sandbox","reasons":[]}],"check_changes":[],"checks":[{"at_fault":[],"definition":{"from":["sandbox.dev"],"limit":null,"method":null,"type":"cannot_reach","url":"https://api.github.com/"},"name":"check.stays-off-github","passed":true,"place":"fleet.yaml:57","total":null}],"commit":null,"credential_changes":[],"exposures":[],"fleet":"example","format_version":1,"has_changes":true,"installation":{"id":"b0cb9ad4-de9e-4725-bfb7-543a7821586a","name":"the embedded stack in /var/opt/home"},"lifecycle_changes":[],"limit_changes":[],"moves":[],"notices":[],"operator_changes":[],"output_changes":[],"protected":[],"revision":2,"storage_changes":[],"suggested_moves":[],"summary":{"check":0,"create":0,"delete":0,"lifecycle":0,"move":0,"output":0,"replace":0,"update":2},"targeted":false,"warnings":[{"code":"emulated","message":"node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`."}],"widens":false},"text":"Fleet example at revision 2, on the embedded stack in /var/opt/home\\n\\n  ~ sandbox.archived will be updated in place\\n      state: stopped -> suspended\\n  ~ sandbox.defaults will be updated in place\\n      state: stopped -> suspended\\n\\nChecks: 1 passed.\\nCapacity: 0 of 32 CPUs, 0B of 23GiB memory, 48MiB of 40GiB disk. Claimed sandboxes need 1 CPU, 128MiB memory, 16MiB disk.\\nWarning: node local emulates its VMs, and emulation is no security boundary. Forbid that with `isolation: kvm`.\\n\\nPlan: 0 to create, 2 to update, 0 to replace, 0 to delete.\\n"}
\.
COPY space.server_urls (url, heard_at) FROM stdin;
https://127.0.0.1:7444	2027-01-01 02:25:19.139279+00
\.
COPY space.servers (id, deaf_to, heard_at) FROM stdin;
\.
COPY space.shared_secrets (name, key_id, sealed) FROM stdin;
key of the installation's store	3f514a7d2583a8e1	1:tsVngOyQGdY4oEv4WCUTVI+8vVbgUAZJWnsYDsau/MCLDfdRkAqo5iUhkA0ED/H8t41sCJb4JgbdBTVsh9x6l0xP7pRoHlvpc3B4uweyHPHe9qqLaMDN6Z13U3k=
cluster authority	3f514a7d2583a8e1	1:LV8fSSKp+m3tZgQbTKzwnSDKdiJ1eOL/eK6IIlKhEswS+RUSOwyZDMxWyYiPP/nVzyfwMThROlwL3Ccn85PGI0+9qJ/hgxEEUjV68b5PhEFSKG+5bgHW//XoZ/XnpClFtoEgzwLMuMsjR00KMJLYxqc7fhoab4ar+mupGHJ2/SRZ+opS6Z4Zx1t6z9KnUVufIiHWJsx0+BFxE55L/xx1WYDm2HshI6vikO3OZAdWwgaU8k4XRit9kDmmHbIF52Op8aJwi5no/HKJFR40hgUPBg1oM8djNUBx1Tq0wNY5yLXben7L0etMux58FWt9jbhwNF6kxNRbTz2GXVMILQIsQA8k+BmrQMimu4Lj3McKiZkbPx0+YWAjcAEXm9vPnIol70yvANauv19KqwlAhFUGis9v7BULx3e50P9f1KFJA/vnJQ5DetKaMfCOWc1XV+GzuCO1mvo6QbUxKXmv/k3SLt18iuH5wjZSlquEsldNfdiHKuct7khXg0fRtBEdhevkC2l+a7leDs1HFC8rzjCycf5TuIGhPY9dCT3EgwTny18qjjna+rSiftNJdh24DQGelRa0+XwpuJJ1YONPEn/7ICHoHPkGOz9jD+tH7oQMV1G9E/gNj4FUGqu3AxO7asDiHGblP6D3HrlliP35FMm7iD95HfOK1hlicJtmpvyXosBIDJWOCuxnfl1DDPzeXEY+YXvr7aihxkMnI407J+o5u5sCKoEvAf+gMVBL6uMPJfB2n0Byece30fadZi8Ro14lsWISuIylFtqAYrAkmJs//QABa27WLHHbuyD90WUW4amYbJdbxGdnSxuyubzMnbJvWYwpZFrWRtjYks+8tFCYp7LAjwqFt0io8v188i3Bl/LwNLbYP+PnoeiphV04P6l9VPNrdiQFcvPnAbtPQkPjvGifNWoN4YYzxu286UWgr5+kxxzmZd3GuY1FEqTdUWzFi2Sn6T0ddFyLKHGgM/y55va8I9V7pAwKVcEjBuEEOflQeOPVYhZ0qORghhnq6dFYvzuCr9WfKN471DzF/xQqplzaMBYytc4yq0qOMkaQS20NmJGyaiW/Lb5+tbV1C6f8iMB2ACKIWuGUkaEPSr4vMHfunDoQ+314ER1VDn2V3MHPpSCuyzAUkxzr4E5Mi9m07u6ki06ljrHsGDjR9sDw8Mt/mdIwlyVmpIGxoOeCy2lyE/VdROseMOYsnquapqri2oiUw13QEDoa5GG1PpKgTgGWzSnZ4PPoloWObVv7RcgjfhQhRPV/UOjF2ZZAj3oX+oVS/wJTGU9Gs0EP7BMTBmpXXY2eCSimbTIXpHJhUrMtL/aJ8q6HYaqjJCGFKesT2bUr+zfy7zrSdR29pU/WMhC0FCKAww92WkfzxvjFGhtYlMCr4j0vtzG5SsofRMH7HAlNaSQKUOi9DBh+1fXhGglFI48oScf8VEcnvc60iJLiloAsjGj2b657TDZ72SXvPu0RaOsXnwpivRJ/MgOiuEOcvSH00Dc36DGK0hOVaaur444B7+y6swQ1lIkzanysPxPls0ohUwYXPYFnKczixVrioeVLZKouCunI59kO42VQCXS4t4AB/+en0hd5bNnvjdQlDsqlJJ4cR1TbkLzk58S4LRuoYwBcep8UxwxJXibxsgDypbLb0R2Yaf56FPC0mdZH9k8bMlrdlw2GMdosFeYSn+96LpmGsNZkv0QIqdiMarR7LKGcCMR8XTqt5rZVIggWeAjw8J2h8R5ks2CCRci8nQja8aOwZ4B6FrUpfQlt238ZHJYqB5/cDmOO8b0p3txRfc0qA9GjDmnAt9SoRU9YvA4cWVUjXnhgynh1/ulOlN2TS4S5AO90Xbgj9g+vjJdRhM3jXE/Kd+bU4T8Lq4IrN4V53sneQt3yDJ13fV4y4/IwK5jthHXrw+AH9IUYnd9yTXpVKg4kD3ix1uWFSKg46wrOt1StMNoLaj4C8uA3LN7bc05Yepe6CDpjwYg6ZGTOHviXwQO/C4o2lwAC5eDk3wjwWH+OgB5GRRazClBKSHTDzy7Tty498t8REk26zNNncnopYBJ6BwJl298xXz55Lj4cOvbAb7yR3EtIc1u8rogebwf22s/d+JXUvV9A4xXDMLC9mnwm769JT9yrOe9yyb5pGIUjkVVEvOvAmZJX/Et5ivnm5e7854zB082Z/dRAntDWfG5cdOK/ODAOuBdBUMT/PQLDIvkqZu0b7AqFDj0UJDB6eK0EGF17ngGGsWWENrNNg/X4O46Y2f2p1vVQSLXW6d5ioBW2schmB31SExd+sLO6ZUqvZEKs+a5zZhAoYlqZs13iFhXQTRTMjmfgsoR55fMWvb5qH4R+sgjI+Pv7bYo6wONbABsTBCLyNSCtPLyDknbJgp38o1Ckpo5NP9Q0WARFkYQMb09IabNUwtbS5J9rOkAVR1R8WTXkfOB3WkuWyNL/+HveSoZJB6/7AA0HBjmUoDIUgYP+dOM9h9Qcm+T8M9mb4wXf/GD3p+UqDc0CZbO5U8ng3MZVoe8A92qW9lKG0PHNMKgjOgaGxiMGeDhWPkcvvPGs/gK0gCLamyaqE7m1g5BbWuKr3irOUMkJe8whX3zGq+lEYvzAHfmYl7EpjlszFKTJ3o+65QQj/0fpljntFCTGap8bmV/T+uHQCmQ4u9zNnoArfyaY+U80hkSvVUefqHWxbSYUmBBP7ceVoAUydtdmOuRrw+CkYpT5+y6nPnnRDGSALFeVQONo4bN9/Yw4Hx/b/rbTnotoApMP3CV92ZyxrQ4HhsUADd/c6tgJZShYWfu0dWXju/yrFjSrgCah/8cvpwHcOfv8BE8ia05MDca4uw4vZGjV+cYkZS8aZHmvlU5L0iCt86jVFSHTS/zQ/PL1u1tM6M/0l0iSc5w/YTS36/khRm3oBF9Tu169lCzeu+Psx0VlTVhDUg30xJfHMYq9VrHbo/rLvPnaC592/m4ABEFe4T90cD6Qxx+ScReckMJFxaw1UvqMv/9xkFOCDWxdPtJi5UIEBgXb8NY/+rKyxVo80Da6Po+T8XQ17eMBvWo9DEM5JjGcl9xIc1VVRSuRAFlZG+eO+Bj2OcmgzX7WYG1H8YAe25n2tp7xhN/cKDOq2l1YGNtjeCk4a+SVO3PCSQchIUSY9y8w8xjkbf8xcH8tkJ/82jcJsSJKyhFRhUEsJso6MNu6+twhKWt3tojKcsVZLkyPf94gDddnTicOXz5nWWPbOdxLsxTSHvzdO27qHc/IWJmmrN4EwGHfxi0a7wDD2kzKGsThIkBUJ05YdwrJPKZxt6nXQED7lal4qZJPZbXA5fiphPGrW3BbUF4t7/9HDn4upNafsJIhdp+m4gTqyDxV5xUM/zW5joFNp+fX0kAPKFFKi8eKca6Jl8eIwR7mGQM7xHCT/mQ58VOqN6tr/eg+pGJZp74llRBA/1I8/9jRjHbmETez3ruxj4N2Nh7MClQbETXo4Efw44EBzkmAw83t6IQErrnHCZamC9b9DnX6eiOIhUASMtb/bXdI94wxmdGW9BzUJtkUX9ilbRUpuU9XsfTxSCL9S68VFNnFcgMFZmERQMnWe2T9DTs+gGXafW8AKZWUHvpilVvddwc4Yc4p6CjtiPCUN5bmiOxHCjy0QY5cFAxYiOcfQ8Lv
root that guests trust	3f514a7d2583a8e1	1:mzzk6IoeMdjg5ZTgQr1XCjvVZZphDmbJT9Gaze2IgWImHjdgafA5HS5EIfwJvHt39H/LTrzKXUwWiGVE0GE6biz4n16M0zz4rKO9MpkHJlJtoHG1C3+y46qSpcKYyVsiEZfMiQ1oAd0mfHWtE3BHR3ICLl0LYPzXnf6o8C1gn42nrnwzHERfebpWJPv0mETUZRu0ExgWdVZKNfoi+i9KY+qHfsmHBfR1uQ9d34OAnu5jGQswPMcKjH3zLga0dgmrbqTLl2r8LL1RfGwR7aFNFAAohvw+n3Kf7bXdph1HfHyBVu1iAbh3BHm/o4basohzQ+FaKW002rzrjha/uOrZOwkdoPZ4YVhFA45zwcdt3H9SH4M4tydvI4KTxYbvcXnuF8CMYmA6vfGjCrA/mfomScqzZRlJFwRLNlyijAdpScESyqGKVr4ri6+mzChUDcNNlFdErNE5pFkv3KrgrpQ6Ocs/aQSGC0xhYTKW+mCilNqhbjy8wA1ULlVWdcykkOYB5gmdC2206SmbfUwDrTiVLzvQYBL7mF4tyPhssyRXTY5uqt3bqmOPeBiQFyoEkzmf/49ks5CPM6F/0pa5ONzpT2eJK6djCgOxz5G+eSKZFo03g00LBvQmZNXSwNfgl0oCuwd64WAAymVfjYL33FF6L48pxDALkILUWQUhngiY7dENPsvPvJgI6R85k0h+nj3auZUaiJmpaz4wcdE7eEbOg+7vMizxZ/FF1i7S5rgmOMGhS/jKTN3DEjtG/26Yi0vtm/bz+YcHWlYd25hK0xAZrb2oVRb4ya5C6CVvAOE08xNtZQeUPVzUDlSrxu43cKRI9WVdf9qBaxnfhu/GPV11m6Z3z5VgnPRdwqEAW8LfEOBARvoiwvmftD1Azt79gHHwcJEliipaIY3GKC7K6C8NOdbfC/eYKtWt5UWild8lBJcwl1RgwMwDxJgD+Dos60JLUc4x/i+8kLq31rRB2WhAdjC0mNGcz5NsICwA2Xvwh3MWusOOpSmCVVWcbGHpSu8XJ64ZFcvF0+O4w2ORWBhmmHyI+gpZLOLW0Ply2Te4KuLfyzK1YFRl2/3udikS8BEspD/WDDmYTwn4z0Qjv+CRks/Ma4jTqPS/WbAvE/fIAnZUzSGNFQM39aby0uOkM2/vZuQjz6rBdE8BSH9GlzrQ7gXWnCSb7Hi0+uzSfKCXnkEFlTlbrNuwSQ4msMVFAf0kIYsyDLlPvEVpRhr72yTM8d+ofsiVIOfxgwEcO/iUNoonE/dfJCslTrncnS3UJ9gHBp9hR8PVBHRdaQ1JPM5/BLD+MCKFVuDJNyPp/AVkmsdIvn8UVvRWTEky6IdpHy1wzGsFUpltiRdPckr2k1CI5RXEuVR1LwYn8ULPkKXolBBy92N0PS//+PVqMs3lBEQT21RqLJeBeZ6nydXsPIRsKKbTNMGTBBiHLKk+SDdCdT/V8rRTjvMQadVKlAehGBMRjmY6PyF/zuVM5JH/3LIwxQ+yMPuKxpsxsxHSj0dMAp3mRe9XDIuxZQwEl+tZ9H0yQdc6ct95SRjBtUNC7vsduijpNNyB0HNh9DuGu2mPcIqHT18ApX84eZru1pbsE+VfG2JO90wJbprZW+zX7tiKxWTXNPXFwoMj8JLzsaG7zcND4ZIhmoZPIQqiY8qSej+s/PbONmCH3yp6rzdUE0EcT8nR2qMBLPJ09fRoM06bDagcn9tra/1JL24srbi/9WlUWC4NJ3e3FRr2/qvL9OydjYXeKviXVkeiYfZ9sGl2Tj4J9hV6vAB2noMzxpYfZ4AQIXvxworVXH4aNI94GghncDSn7NbdKMMqpccmVy+QMFXR/GeLlOpaxS0SsWo5hmuJtwHXoZiDyu9x1cgH7K3ungDzuh4QJ8P1GFUSlB9lOyP1/adsH1KvQ5ztMDwc5bKatblT/ZXm3WSLiIznaybGwHb4pKY/Pv3826brWzGBjoR1qm4G7pf9vI/+eb1fwEan5f2G23j9Z5ODdvsyJEiItAunq47RtqWF1BeOUmiE+pyyF/dcxYvi6bRoxy7aqksrVstPHrSUWHVcrQRs6dq0woNv9dFgWednle1isQk6nM2ARkvA0XPA0SDzCjPDHDCRqV2GOfscW+tkkGgPTSW8r1gMnjrNkGI8BiLO6SIuC6gA5P4yBNe4MC90vhaVDgvb3UQVnSkAIEPB5dmFtxb7bYZF7T+PjteImC/3jUALcNIg6AHy1dDradVSKFefK2snWxYVVGaNrGSRYUP1okAhhIcNUGLKAgi6sFt/N8xg4OUeTAANQaN2gRzl49jHePsKBqkjc/sD8KwzGHGcHfpbJGHvwe2EiNAO8DMCjWpJuC18C1gsjphHuG8y16ZNvYRrq9LnOUXosOfiku3Y3xmMmY+y3tDNgQU80CwpbcyhlHYNzeJ5UHb2BgcEGZjAT26//WU4TiTYaLUw6fIdCdLh5NFEG1Wrr2jRkXnNxXx5O7Bz0ctFWNDGjfzbiVm0H1AN9tw5wFEoepuENXGsF428Uc1nCLO/yPS12+Gb7uPsdGWQTjTWddTu1Yw3Ldjih8wl3Q==
\.
COPY space.tokens (id, hash, name, role, fleets, pools, created_by, created_at, expires_at, revoked_at) FROM stdin;
d2tvd5bm2lok4eb26aiilzvx	sha256:a9c94db2efa81e298ba26bffe3c452f2dec04dc320ab0db974bdfe9ac08a86c5	throwaway	admin	[]	[]	\N	2027-01-01 02:25:15.124435+00	2100-01-01 00:00:00+00	\N
pwosm2eo42qyyefu7ksc3aok	sha256:c43c7732d953f3ba15bc14839e423fa8a7047d425f4975f61260a51eeb077658	e2b	run	["example"]	[]	\N	2027-01-01 02:25:17.23807+00	2100-01-01 00:00:00+00	\N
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
